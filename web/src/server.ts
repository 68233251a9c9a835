// Calling the server: with its token, and for the replies of one model only.

export class Refusal extends Error {
  constructor(message: string, readonly status: number, readonly span?: [number, number]) {
    super(message);
  }
}

export const WRONG_REQUEST = 400;
const UNAUTHORIZED = 401;
const BUSY = 503;
const RETRIES = 2;

/** The browser keeps it for this host and port, so that an address opens in a new tab too. */
export const token = {
  get: (): string | null => localStorage.getItem("token"),
  /** A header can hold only visible ASCII, and so can a token. */
  set: (value: string): void => localStorage.setItem("token", value.trim().replace(/[^!-~]/g, "?")),
};

/** What the page is told of the server, whichever request finds it out. */
export const server = {
  /** That of the model which the page shows; empty until it shows one. */
  version: "",
  onTokenRefused: () => {},
  onOtherModel: () => {},
};

export async function call<T>(path: string, signal: AbortSignal, body?: object, retries = RETRIES): Promise<T> {
  const [brought, headers] = [token.get(), new Headers()];
  if (body) headers.set("Content-Type", "application/json");
  if (brought) headers.set("Authorization", `Bearer ${brought}`);
  const response = await fetch(`api/${path}`, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal }).catch(() => {
    throw new Refusal("The server cannot be reached. Is kgask serve still running?", 0);
  });
  if (response.status === BUSY && retries > 0) {
    await new Promise((resolve) => setTimeout(resolve, 700));
    return call(path, signal, body, retries - 1);
  }
  if (response.status === UNAUTHORIZED && brought === token.get()) server.onTokenRefused();
  const version = response.headers.get("Kgask-Model");
  if (version && server.version && version !== server.version) {
    server.onOtherModel();
    throw new Refusal("The server has another model now.", 0);
  }
  const reply = await response.json().catch(() => {
    throw new Refusal(`The server's reply cannot be read (status ${response.status}).`, 0);
  });
  if (!response.ok) throw new Refusal(reply.error, response.status, reply.span);
  return reply;
}
