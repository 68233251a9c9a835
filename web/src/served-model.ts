// Following the server: which model it has, and whether it still takes the token.

import { useEffect, useState } from "preact/hooks";
import { api } from "./api";
import { useRemote } from "./remote";
import { server, token } from "./server";

/** Milliseconds between two looks at the server, and the most that one may take. */
const LOOK_EVERY = 2000;

export function useServedModel() {
  const [loads, setLoads] = useState(0);
  const [refused, setRefused] = useState<{ token: string | null }>();
  const [problem, setProblem] = useState<string>();
  const [acknowledged, setAcknowledged] = useState("");

  // While the model loads, the page shows nothing that came from the last one.
  async function load(signal: AbortSignal) {
    server.version = "";
    const model = await api.model(signal);
    server.version = model.version;
    setAcknowledged((old) => old || model.version);
    return model;
  }
  const remote = useRemote(load, [loads]);
  function reload() {
    setRefused(undefined);
    setProblem(undefined);
    setLoads((old) => old + 1);
  }
  server.onOtherModel = reload;
  server.onTokenRefused = () => setRefused({ token: token.get() });

  useEffect(() => {
    function look() {
      if (document.hidden) return;
      // Another tab may have been opened with the new token.
      if (refused) return refused.token !== token.get() && reload();
      // If this fails, so will the user's next request, which says why.
      api.status(AbortSignal.timeout(LOOK_EVERY)).then((status) => setProblem(status.problem), () => {});
    }
    const timer = setInterval(look, LOOK_EVERY);
    addEventListener("hashchange", look);
    return () => {
      clearInterval(timer);
      removeEventListener("hashchange", look);
    };
  }, [refused]);

  const version = remote.value?.version;
  return { remote, reload, problem, needsToken: !!refused, wasReplaced: version !== acknowledged, dismiss: () => setAcknowledged(version!) };
}
