// The answers to one question, beside the grounds of the chosen one.

import { useState } from "preact/hooks";
import { askingText, MOST_ANSWERS } from "./address";
import { AnswerTable } from "./answer-table";
import { api, type Place, type Question, type Results } from "./api";
import { Evidence, FIRST_PROOFS } from "./evidence";
import { download } from "./files";
import { NameField } from "./name-field";
import { usePage, Warnings } from "./page";
import { Awaited, useRemote } from "./remote";
import { counted, grouped } from "./words";

interface Props {
  question: Question;
  results: Results;
  /** Where the answer stands in the query, as far as that is known. */
  place: Place;
}

export function Answers({ question, results, place }: Props) {
  const { address, go } = usePage();
  const { lists, can_explain, with_narrower_terms } = results;
  const rows = lists.flatMap((list) => list.rows);
  const chosen = address.answer || (rows[0]?.key ?? "");
  const choose = (answer: string) => go({ answer }, "answer");

  const subject = JSON.stringify([question, chosen]);
  const [more, setMore] = useState({ subject, proofs: FIRST_PROOFS });
  const proofs = more.subject === subject ? more.proofs : FIRST_PROOFS;
  const explained = useRemote(can_explain && chosen ? (signal) => api.why(question, chosen, proofs, signal) : undefined, [subject], { extent: proofs });
  const answer = can_explain ? explained.value?.answer : rows.find((row) => row.key === chosen);

  return (
    <div class="columns">
      <section class="results" aria-label="Answers">
        {question.assume.length > 0 && <p class="warning">These answers suppose {counted(question.assume.length, "edge")} that you added under "What if".</p>}
        <Warnings texts={results.warnings} />
        {with_narrower_terms && <p><button onClick={() => go(askingText(with_narrower_terms))}>Include the narrower terms</button></p>}
        <div class="row tools">
          {can_explain && <span class="row why">Why not <NameField label="Why not" placeholder="another name" place={place} onChoose={({ id }) => choose(id)} /></span>}
          <Exporter key={JSON.stringify(question)} question={question} />
        </div>
        {lists.map((list) => <AnswerTable list={list} chosenKey={answer?.key ?? chosen} explained={can_explain ? answer : undefined} onChoose={choose} />)}
        {results.has_more && (address.top < MOST_ANSWERS
          ? <p><button onClick={() => go({ top: Math.min(MOST_ANSWERS, 5 * address.top) }, "answer")}>Show more</button></p>
          : <p class="note">The page shows {grouped(MOST_ANSWERS)} answers of each sort at most. The export has the others.</p>)}
      </section>
      {(can_explain ? chosen : answer) && (
        <Evidence chosen={chosen} row={can_explain ? undefined : answer} explained={explained} shownWarnings={results.warnings} proofs={proofs}
          onMoreProofs={() => setMore({ subject, proofs: 2 * proofs })} />
      )}
    </div>
  );
}

/** Asks the question again for all its answers, and says what the file holds. */
function Exporter({ question }: { question: Question }) {
  const [clicks, setClicks] = useState(0);
  async function save(signal: AbortSignal) {
    const { csv, ...account } = await api.export(question, signal);
    // Excel needs the mark to take the file for UTF-8.
    download("answers.csv", new Blob(["\ufeff", csv], { type: "text/csv" }));
    return account;
  }
  const saved = useRemote(clicks ? save : undefined, [clicks]);
  return (
    <>
      <button onClick={() => setClicks(clicks + 1)}>Export as CSV</button>
      {clicks > 0 && <Awaited remote={saved}>{({ summary, warnings }) => <div role="status"><p class="note">{summary}</p><Warnings texts={warnings} /></div>}</Awaited>}
    </>
  );
}
