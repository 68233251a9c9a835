// The question, as rows and as text, and its answers.

import { useMemo, useRef } from "preact/hooks";
import { askingText, questionOf } from "./address";
import { api, type Outline } from "./api";
import { answerPlace, Builder } from "./builder";
import { Editor } from "./editor";
import { toTree } from "./outline-to-tree";
import { usePage } from "./page";
import { Ranking } from "./ranking";
import { Awaited, Progress, useRemote } from "./remote";
import { Answers } from "./results";
import { TextOnly } from "./text-only";
import type { Tree } from "./tree";
import { WhatIf } from "./what-if";

/** The builder's tree, or else the outline of a query that has none and why not. */
type Form = { tree: Tree; outline?: undefined } | { tree?: undefined; outline: Outline; obstacle: string };

/** While a text is being read, or cannot be, the last form stays but is not current. */
function useForm() {
  const { model, address: { query, built } } = usePage();
  const blank: Tree = { kinds: [model.examples[0]?.kind ?? model.relations[0]!.head.kinds[0]!], variable: "", parts: [] };
  const tree = built?.version === model.version ? built.tree : query.trim() ? undefined : blank;
  const remote = useRemote(tree ? undefined : (signal) => api.outline(query, signal), [query], { delay: 60 });
  const read = useMemo((): Form | undefined => {
    const outline = remote.value;
    if (!outline) return undefined;
    const outcome = toTree(outline, model);
    return typeof outcome === "string" ? { outline, obstacle: outcome } : { tree: outcome };
  }, [remote.value]);
  const current = tree ? { tree } : read;
  const last = useRef<Form>({ tree: blank });
  if (current) last.current = current;
  return { form: last.current, isCurrent: !!current, remote };
}

export function AskView() {
  const { model, address, go } = usePage();
  const { query, top } = address;
  const isEmpty = !query.trim();
  const { form, isCurrent, remote: reading } = useForm();
  const question = questionOf(address);
  const asked = useRemote(
    isEmpty ? undefined : async (signal) => ({ question, results: await api.answers(question, top, signal) }),
    [question],
    { delay: 150, extent: top },
  );
  function retry() {
    asked.retry();
    if (!isCurrent) reading.retry();
  }
  const isFirstScreen = isEmpty && !form.tree?.parts.length && !address.assume.length;

  return (
    <>
      <section class={isFirstScreen ? "examples" : "examples small"} aria-label="Examples">
        {isFirstScreen && model.examples.length > 0 && <h2>Start from an example, or build a question below</h2>}
        {model.examples.map(({ title, query }) => <button onClick={() => go(askingText(query))}>{title}</button>)}
      </section>
      <section class="question" aria-label="Question">
        <div inert={!isCurrent}>{form.tree ? <Builder tree={form.tree} /> : <TextOnly outline={form.outline} obstacle={form.obstacle} />}</div>
        {reading.error && asked.value && <Progress remote={reading} />}
        <Editor text={query} error={asked.error?.span && asked.error} onChange={(query) => go(askingText(query), "text")} />
        {Object.keys(question.lists).length > 0 && <Ranking />}
        {!isFirstScreen && <WhatIf />}
      </section>
      <p class="hypotheses">
        Predictions are hypotheses from the patterns in this graph. They are not findings, and not clinical advice.
        {!model.calibrated && " This model is not calibrated: its scores rank answers, but are no probabilities."}
      </p>
      <Awaited remote={{ ...asked, retry }}>
        {(shown) => <Answers {...shown} place={form.tree && isCurrent ? answerPlace(form.tree, model) : {}} />}
      </Awaited>
    </>
  );
}
