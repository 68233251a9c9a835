// The page. Names reach it only as text nodes and attributes, never as HTML.

import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { link, useAddress } from "./address";
import { api, token } from "./api";
import { AskView } from "./ask-view";
import { ModelView } from "./model-view";
import { useRemote } from "./remote";

const UNAUTHORIZED = 401;

function TokenForm({ onGiven }: { onGiven: () => void }) {
  const [text, setText] = useState("");
  function submit(event: Event) {
    event.preventDefault();
    token.set(text.trim().replace(/[^!-~]/g, "?"));
    onGiven();
  }
  return (
    <form class="row" onSubmit={submit}>
      <label>This server needs its token: <input type="password" value={text} onInput={(event) => setText(event.currentTarget.value)} /></label>
      <button>Open</button>
      {token.get() && <span class="problem" role="alert">That is not it.</span>}
    </form>
  );
}

function App() {
  const [address, go] = useAddress();
  const [attempt, setAttempt] = useState(0);
  const { value: schema, error } = useRemote(api.schema, [attempt, token.get()]);
  useEffect(() => {
    if (schema) document.title = `${schema.name} · kgask`;
  }, [schema]);
  return (
    <>
      <header>
        <h1>kgask <small>{schema?.name}</small></h1>
        <nav>
          {([["ask", "Ask"], ["model", "The model"]] as const).map(([view, title]) => (
            <a href={link({ ...address, view })} aria-current={view === address.view ? "page" : undefined}>{title}</a>
          ))}
        </nav>
      </header>
      <main>
        {error && (error.status === UNAUTHORIZED ? <TokenForm onGiven={() => setAttempt(attempt + 1)} /> : <p class="problem" role="alert">{error.message}</p>)}
        {schema && (address.view === "model" ? <ModelView schema={schema} /> : <AskView schema={schema} address={address} go={go} />)}
      </main>
    </>
  );
}

render(<App />, document.body);
