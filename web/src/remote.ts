import { useEffect, useState } from "preact/hooks";
import { Refusal } from "./api";

export interface Remote<T> {
  /** The last result, which stays while the next is on its way. */
  value?: T;
  error?: Refusal;
  isLoading: boolean;
}

/** The result of `load` for the latest `inputs`. An outdated request is dropped, which stops its work on the server. */
export function useRemote<T>(load: ((signal: AbortSignal) => Promise<T>) | undefined, inputs: unknown[], delay = 0): Remote<T> {
  const key = JSON.stringify([!!load, inputs]);
  const [state, setState] = useState<{ key?: string; value?: T; error?: Refusal }>({});
  useEffect(() => {
    if (!load) return setState({ key });
    const controller = new AbortController();
    const settle = (outcome: { value?: T; error?: Refusal }) => controller.signal.aborted || setState({ key, ...outcome });
    const start = () => load(controller.signal).then((value) => settle({ value }), (error) => settle({ error }));
    const timer = setTimeout(start, delay);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [key]);
  const isLoading = !!load && state.key !== key;
  return load ? { value: state.value, error: isLoading ? undefined : state.error, isLoading } : { isLoading };
}
