// The page. Names reach it only as text nodes and attributes, never as HTML.

import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type Address, useAddress, VIEWS } from "./address";
import { AskView } from "./ask-view";
import { LookUpView } from "./entity-view";
import { AboutModel } from "./model-view";
import { Link, Page } from "./page";
import { Progress } from "./remote";
import { useServedModel } from "./served-model";
import { token } from "./server";

function TokenForm({ onGiven }: { onGiven: () => void }) {
  const [text, setText] = useState("");
  function submit(event: Event) {
    event.preventDefault();
    token.set(text.split("#token=").at(-1)!);
    onGiven();
  }
  return (
    <form onSubmit={submit}>
      <p class="row">
        <label>This server needs its token: <input type="password" autofocus value={text} onInput={(event) => setText(event.currentTarget.value)} /></label>
        <button>Open</button>
      </p>
      {token.get() && <p class="problem" role="alert">The server does not take the last token. It makes a new one each time that it starts.</p>}
      <p class="note">Paste the address that <code>kgask serve</code> printed, or the value of KGASK_TOKEN. Your question is kept.</p>
    </form>
  );
}

const VIEW_PARTS = { ask: AskView, entity: LookUpView, model: AboutModel };

function App() {
  const [address, go] = useAddress();
  const served = useServedModel();
  const model = served.needsToken ? undefined : served.remote.value;
  useEffect(() => {
    if (model) document.title = `${model.name} · kgask`;
  }, [model]);
  if (!model) {
    return (
      <>
        <header><h1>kgask</h1></header>
        <main>{served.needsToken ? <TokenForm onGiven={served.reload} /> : <Progress remote={served.remote} />}</main>
      </>
    );
  }
  const View = VIEW_PARTS[address.view];
  return (
    <Page.Provider value={{ model, address, go }}>
      <header>
        <h1>kgask <small>{model.name}</small></h1>
        <nav>
          {Object.entries(VIEWS).map(([view, title]) => <Link to={{ view: view as Address["view"] }} isCurrent={view === address.view}>{title}</Link>)}
        </nav>
      </header>
      <div class="notices">
        {served.problem && <p class="warning" role="alert">The model's file has changed, but cannot be read. The page still shows the old model. {served.problem}</p>}
        {served.wasReplaced && (
          <p class="warning" role="alert">The model was replaced. All that the page shows is from the new one. <button onClick={served.dismiss}>Close</button></p>
        )}
      </div>
      <main><View /></main>
    </Page.Provider>
  );
}

render(<App />, document.body);
