// The server's JSON, and calling it. api/openapi.json describes these types, and a test holds those of answers to it.

export type Lists = Record<string, string[]>;

type Value = string | number;
export type Properties = Record<string, Value | Value[]>;

export interface Entity { id: string; name: string; kind: string; degree: number; degree_percentile: number; variable?: string; properties?: Properties }
export interface Reason { pattern: string; clause?: string; weight: number; count: number; peers?: number; paths: Edge[][] }
export interface Edge {
  type: "edge"; score: number; known: boolean; no_data: boolean; relation: string; alias?: string; head: Entity; tail: Entity;
  properties?: Properties; records?: Properties[];
  by_degree?: number; reasons?: Reason[]; base_logit?: number; other_weight?: number; nearest?: Edge[];
}
export interface Operator { type: "and" | "or" | "not"; score: number; children: Proof[]; note?: string }
export interface Fact { type: "fact"; score: number; text: string }
export type Proof = Edge | Operator | Fact;
export interface Answer extends Entity {
  rank: number; score: number; known: boolean; all_proofs?: number; lift?: number; group?: number; proofs: Proof[];
  values?: Entity[]; counts?: number[]; enrichment?: object;
}
export interface Column { name: string; value?: number; property?: string; count?: number }
export interface Hub extends Entity { answers: number; exclude: string }
export interface Answers {
  answers: Answer[]; exact: boolean; complete_above?: number; calibrated: boolean; known_count: number; more_tied: number;
  hubs: Hub[]; caution?: string; warnings: string[]; with_narrower_terms?: string;
  columns?: Column[]; totals?: number[]; test?: object;
}
export interface Apart { known: Answers; predicted: Answers; csv: string }

export interface Relation { name: string; alias: string | null; heads: string[]; tails: string[]; edges: number; symmetric: boolean }
export interface Schema {
  name: string;
  relations: Relation[];
  kinds: { name: string; entities: number }[];
  training: { calibrated: boolean };
  examples: { title: string; kind: string; query: string }[];
}
export interface Metrics { mrr: number; hits10: number; count: number }
export interface Match { id: string; name: string; kind: string; degree: number; matched: string; in_query: string }
export interface Matched { text: string; entity: Match | null; error: string | null }

export type Operand = { type: "variable" | "list"; name: string } | { type: "entities"; texts: string[] };
export type Condition =
  | { type: "atom"; relation: string; head: Operand; tail: Operand; known: boolean }
  | { type: "test"; variable: string; other: Operand }
  | { type: "and" | "or"; parts: Condition[] }
  | { type: "not"; part: Condition }
  | { type: "other"; text: string };
export interface Outline { answer: string; condition: Condition }

/** The end of a relation at which an entity must fit. */
export interface Place { head_of?: string; tail_of?: string }

export class Refusal extends Error {
  constructor(message: string, readonly status: number, readonly span?: [number, number]) {
    super(message);
  }
}

const BUSY = 503;
const RETRIES = 2;

export const token = {
  get: (): string | null => sessionStorage.getItem("token"),
  set: (value: string): void => sessionStorage.setItem("token", value),
};

async function call<T>(path: string, signal: AbortSignal, body?: object, retries = RETRIES): Promise<T> {
  const headers: Record<string, string> = body ? { "Content-Type": "application/json" } : {};
  if (token.get()) headers.Authorization = `Bearer ${token.get()}`;
  const response = await fetch(`api/${path}`, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal }).catch(() => {
    throw new Refusal("The server cannot be reached. Is kgask serve still running?", 0);
  });
  if (response.status === BUSY && retries > 0) {
    await new Promise((resolve) => setTimeout(resolve, 700));
    return call(path, signal, body, retries - 1);
  }
  const reply = await response.json();
  if (!response.ok) throw new Refusal(reply.error, response.status, reply.span);
  return reply;
}

export const api = {
  schema: (signal: AbortSignal) => call<Schema>("schema", signal),
  accuracy: (signal: AbortSignal) => call<{ relations: Record<string, Metrics> }>("accuracy", signal),
  ask: (query: string, lists: Lists, top: number, signal: AbortSignal) => call<Apart>("ask-apart", signal, { query, lists, top }),
  explain: (query: string, lists: Lists, entity: string, proofs: number, filter: string, signal: AbortSignal) =>
    call<Answers>("explain", signal, { query, lists, entity, proofs, filter }),
  search: (text: string, place: Place & { kind?: string }, signal: AbortSignal) =>
    call<{ matches: Match[] }>(`search?${new URLSearchParams({ text, ...place })}`, signal),
  match: (texts: string[], place: Place, signal: AbortSignal) => call<{ members: Matched[] }>("match", signal, { texts, ...place }),
  complete: (query: string, signal: AbortSignal) => call<{ start: number; options: string[] }>("complete", signal, { query }),
  outline: (query: string, signal: AbortSignal) => call<Outline>("outline", signal, { query }),
};

/** The server counts bytes of UTF-8, and JavaScript units of UTF-16. */
export function indexAtByte(text: string, byte: number): number {
  return new TextDecoder().decode(new TextEncoder().encode(text).slice(0, byte)).length;
}
