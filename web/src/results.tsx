import type { Answer, Answers, Apart, Hub } from "./api";
import { SourceLink } from "./sources";
import { counted, download, grouped, showScore } from "./words";

export const MOST_ANSWERS = 1000;

interface Props {
  result: Apart;
  top: number;
  chosen?: string;
  onChoose: (answer: Answer) => void;
  onExclude: (hub: Hub) => void;
  onMore: () => void;
}

export function Results(props: Props) {
  const { result, top, onMore } = props;
  const { known, predicted } = result;
  // Excel needs the mark to take the file for UTF-8.
  const exportCsv = () => download("answers.csv", new Blob(["\ufeff", result.csv], { type: "text/csv" }));
  const shown = known.known_count > known.answers.length ? `the first ${known.answers.length} of ${grouped(known.known_count)}` : grouped(known.known_count);
  return (
    <section class="results" aria-label="Answers">
      {[...new Set([...known.warnings, ...predicted.warnings])].map((warning) => <p class="warning">{warning}</p>)}
      <h2>Predicted answers <small>need an edge that the graph lacks</small></h2>
      <Table {...props} name="Predicted answers" part={predicted} />
      <h2>Known answers <small>follow from the graph: {shown}</small></h2>
      <Table {...props} name="Known answers" part={known} />
      <p class="row">
        {top < MOST_ANSWERS && [known, predicted].some((part) => part.answers.length === top) && <button onClick={onMore}>Show more</button>}
        <button onClick={exportCsv}>Export as CSV</button>
      </p>
    </section>
  );
}

function Table({ name, part, chosen, onChoose, onExclude }: Props & { name: string; part: Answers }) {
  if (!part.answers.length) return <p class="note">None.</p>;
  const groups = [...new Set(part.answers.flatMap((answer) => answer.group ?? []))];
  return (
    <>
      <table aria-label={name}>
        <thead>
          <tr><th class="number">#</th><th>Answer</th><th>Score</th><th class="number" title="How many edges it has in the graph">Edges</th><th>Source</th></tr>
        </thead>
        <tbody>
          {part.answers.map((answer) => (
            <tr key={answer.id} class={answer.id === chosen ? "chosen" : ""} onClick={(event) => event.target instanceof HTMLAnchorElement || onChoose(answer)}>
              <td class="number">{answer.rank}</td>
              <th>
                <button class="plain" title={answer.id} aria-pressed={answer.id === chosen}>{answer.name}</button>
                {answer.group && <span class="tag">group {answer.group}</span>}
              </th>
              <td class="score"><meter class={answer.known ? "known" : ""} value={answer.score} aria-hidden="true" /> {showScore(answer.score)}</td>
              <td class="number">{grouped(answer.degree)}</td>
              <td><SourceLink id={answer.id} /></td>
            </tr>
          ))}
        </tbody>
      </table>
      {part.caution && <p class="warning">{part.caution}</p>}
      {groups.length > 0 && <p class="note">The answers of a group rest on the same predicted edge, so they stand or fall together.</p>}
      {part.more_tied > 0 && <p class="note">{counted(part.more_tied, "more answer has", "more answers have")} the same score as the last.</p>}
      {part.hubs.map((hub) => (
        <p class="note">
          {hub.answers} of these go through {hub.name}, which has {counted(hub.degree, "edge")}.{" "}
          <button onClick={() => onExclude(hub)}>Leave it out</button>
        </p>
      ))}
    </>
  );
}
