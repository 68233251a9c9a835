// In place of the builder, for a query that it cannot show: the values that the query mentions, and its translation.

import { useState } from "preact/hooks";
import { asking, askingText, questionOf, textOf } from "./address";
import { api, type Outline } from "./api";
import { ListField } from "./list-field";
import { usePage } from "./page";
import { Awaited, useRemote } from "./remote";

export function TextOnly({ outline, obstacle }: { outline: Outline; obstacle: string }) {
  const { address: { lists, parameters }, go } = usePage();
  return (
    <>
      <p class="note">{outline.is_foreign ? `This is ${obstacle}, which is edited as text.` : `The builder cannot show ${obstacle}. Edit the query as text.`}</p>
      {outline.parameters.map((name) => (
        <label key={name} class="row value">
          <code>${name}</code>
          <input value={textOf(parameters, name)} placeholder="its value"
            onInput={(event) => go(asking({ parameters: { ...parameters, [name]: event.currentTarget.value } }), `parameter ${name}`)} />
        </label>
      ))}
      {outline.lists.map((name) => (
        <div key={name} class="row value">
          <code>${name}</code>
          <ListField label={`The list ${name}`} text={textOf(lists, name)} place={{}}
            onChange={(text) => go(asking({ lists: { ...lists, [name]: text } }), `list ${name}`)} />
        </div>
      ))}
      {outline.is_foreign && <Translation />}
    </>
  );
}

function Translation() {
  const { address, go } = usePage();
  const [isOpen, setOpen] = useState(false);
  const question = questionOf(address);
  const translated = useRemote(isOpen ? (signal) => api.translation(question, signal) : undefined, [question], { delay: 150 });
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>How kgask reads it</summary>
      <Awaited remote={translated}>
        {({ query }) => <p><code>{query}</code> <button onClick={() => go(askingText(query))}>Go on from this</button></p>}
      </Awaited>
    </details>
  );
}
