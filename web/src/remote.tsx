// Values that come from the server, and what the page shows while they are on their way.

import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type Refusal, WRONG_REQUEST } from "./server";

export interface Remote<T> {
  /** The result for the present inputs, and never for others. */
  value?: T;
  /** The last result, whatever its inputs were. */
  last?: T;
  error?: Refusal;
  isLoading: boolean;
  retry: () => void;
}

interface Options {
  /** Milliseconds to wait for the next key. */
  delay?: number;
  /** How much is asked for. Less of the same is still true, so it stays until more has come. */
  extent?: number;
}

interface Settled<T> {
  request?: string;
  subject?: string;
  value?: T;
  error?: Refusal;
}

/** The result of `load` for the latest `inputs`. An outdated request is dropped, which stops its work on the server. */
export function useRemote<T>(load: ((signal: AbortSignal) => Promise<T>) | undefined, inputs: unknown[], { delay, extent }: Options = {}): Remote<T> {
  const [attempt, setAttempt] = useState(0);
  const [settled, setSettled] = useState<Settled<T>>({});
  const subject = JSON.stringify([!!load, inputs]);
  const request = `${attempt} ${extent} ${subject}`;
  useEffect(() => {
    if (!load) return setSettled({});
    const controller = new AbortController();
    async function start() {
      const outcome = await load!(controller.signal).then((value) => ({ subject, value, error: undefined }), (error) => ({ error }));
      if (!controller.signal.aborted) setSettled((old) => ({ ...old, request, ...outcome }));
    }
    const timer = setTimeout(start, delay);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [request]);

  const retry = () => setAttempt(attempt + 1);
  if (!load) return { isLoading: false, retry };
  const isLoading = settled.request !== request;
  const value = settled.subject === subject ? settled.value : undefined;
  return { value, last: settled.value, error: isLoading ? undefined : settled.error, isLoading, retry };
}

/** After this, a request may have stalled. */
const PATIENCE = 4000;

/** That a request is under way or has failed, with a way to make it again. */
export function Progress({ remote }: { remote: Remote<unknown> }) {
  const { error, isLoading, retry } = remote;
  const [isSlow, setSlow] = useState(false);
  useEffect(() => {
    setSlow(false);
    const timer = isLoading ? setTimeout(() => setSlow(true), PATIENCE) : undefined;
    return () => clearTimeout(timer);
  }, [isLoading]);
  const again = <button onClick={retry}>Try again</button>;
  // A fault with a place in the query is shown at that place.
  if (error && !error.span) return <p class="problem" role="alert">{error.message} {error.status !== WRONG_REQUEST && again}</p>;
  if (!isLoading) return null;
  return isSlow ? <p class="note" role="status">The server has not answered yet. {again}</p> : <p class="note waiting" role="status">Asking…</p>;
}

/** The last result keeps its room until the next has come, so that the page does not jump. It is soon hidden. */
export function Awaited<T>({ remote, children }: { remote: Remote<T>; children: (value: T) => ComponentChildren }) {
  const isOutdated = remote.value === undefined;
  const shown = isOutdated && remote.isLoading ? remote.last : remote.value;
  return (
    <div class="awaited">
      <Progress remote={remote} />
      {shown !== undefined && <div class={isOutdated ? "outdated" : undefined} inert={isOutdated}>{children(shown)}</div>}
    </div>
  );
}
