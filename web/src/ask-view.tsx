import { useEffect, useState } from "preact/hooks";
import { type Address, type Go, usedLists } from "./address";
import { api, type Hub, type Schema } from "./api";
import { Builder } from "./builder";
import { Editor } from "./editor";
import { Evidence, RowEvidence } from "./evidence";
import { useRemote } from "./remote";
import { keyOf, MOST_ANSWERS, Results } from "./results";
import { fromOutline, newThing, placeOf, type Thing, toText } from "./tree";

const FIRST_ANSWERS = 10;

export function AskView({ schema, address, go }: { schema: Schema; address: Address; go: Go }) {
  const { query, lists } = address;
  const isEmpty = !query.trim();
  const [top, setTop] = useState(FIRST_ANSWERS);
  useEffect(() => setTop(FIRST_ANSWERS), [query]);

  // The builder may hold steps that are not filled in, and so not in the text. They stay until the text is changed.
  const blank = () => newThing([schema.examples[0]?.kind ?? schema.relations[0]!.heads[0]!]);
  const [built, setBuilt] = useState({ root: blank(), text: "" });
  const isBuilt = built.text === query;
  const outline = useRemote(isBuilt || isEmpty ? undefined : (signal) => api.outline(query, signal).then((it) => ({ text: query, root: fromOutline(it, schema) })), [query], 60);
  useEffect(() => {
    const read = isEmpty && !isBuilt ? { text: query, root: blank() } : outline.value;
    if (read?.root && read.text === query) setBuilt({ text: query, root: read.root });
  }, [outline.value, query]);
  const isBeyondBuilder = !isBuilt && outline.value && !outline.value.root;
  function build(root: Thing) {
    setBuilt({ root, text: toText(root) });
    go({ query: toText(root), answer: "" });
  }

  const used = usedLists(query, lists);
  const asked = useRemote(isEmpty ? undefined : (signal) => api.ask(query, used, top, signal).then((result) => ({ query, lists: used, top, result })), [query, used, top], 150);
  const shown = asked.value;
  const answers = shown ? [...shown.result.predicted.answers, ...shown.result.known.answers] : [];
  const chosen = address.answer || (answers[0] ? keyOf(answers[0]) : "");
  // Only a query that is one variable and its conditions takes one more condition at its end.
  const [, answer, body] = (!shown?.result.known.columns && !/\b(order by|skip|limit)\b/i.test(query) && /^(\s*\?\w+\s*:\s*)(.*)$/s.exec(query)) || [];
  function exclude(hub: Hub) {
    go({ query: `${answer}${/\bor\b/i.test(body!) ? `(${body})` : body}, ${hub.exclude}`, answer: "" }, true);
  }

  return (
    <>
      <section class={isEmpty ? "examples" : "examples small"} aria-label="Examples">
        {isEmpty && schema.examples.length > 0 && <h2>Start from an example, or build a question below</h2>}
        {schema.examples.map(({ title, query }) => <button onClick={() => go({ query, answer: "" }, true)}>{title}</button>)}
      </section>
      <section class="question" aria-label="Question">
        {isBeyondBuilder ? (
          <p class="note">This query has a form that the builder cannot show, such as a cycle, a path or Cypher. Edit it as text.</p>
        ) : (
          <div inert={!isBuilt && !isEmpty}>
            <Builder schema={schema} root={built.root} lists={lists} onChange={build} onLists={(lists) => go({ lists })} />
          </div>
        )}
        <Editor text={query} error={asked.error} onChange={(query) => go({ query, answer: "" })} />
      </section>
      <p class="hypotheses">
        Predictions are hypotheses from the patterns in this graph. They are not findings, and not clinical advice.
        {!schema.training.calibrated && " This model is not calibrated: its scores rank answers, but are no probabilities."}
      </p>
      {asked.isLoading && !shown && <p class="note" role="status">Asking…</p>}
      {shown && (
        <div class="columns" aria-busy={asked.isLoading}>
          <Results result={shown.result} top={shown.top} chosen={chosen} onChoose={(answer) => go({ answer: keyOf(answer) })} onExclude={body ? exclude : undefined}
            onMore={() => setTop(Math.min(MOST_ANSWERS, 5 * top))} onAsk={(query) => go({ query, answer: "" }, true)} />
          {shown.result.known.columns ? (
            <RowEvidence row={answers.find((row) => keyOf(row) === chosen)} />
          ) : (
            <Evidence query={shown.query} lists={shown.lists} entity={chosen} isPicked={!!address.answer} onChoose={(answer) => go({ answer })}
              place={isBuilt && built.root.steps[0] ? placeOf(built.root.steps[0], true) : {}} />
          )}
        </div>
      )}
    </>
  );
}
