import type { Answer, Answers, Apart, Column, Hub } from "./api";
import { SourceLink } from "./sources";
import { counted, download, grouped, showScore } from "./words";

export const MOST_ANSWERS = 1000;

/** What tells an answer from the others: its id, or for a row all its ids. */
export const keyOf = (answer: Answer): string => (answer.values ?? [answer]).map(({ id }) => id).join("\t");

/** What a row holds in one of the columns that its query asks for. */
function cell({ values = [], counts = [] }: Answer, { value, property, count }: Column): string {
  if (count !== undefined) return grouped(counts[count]!);
  const entity = values[value!]!;
  if (property === undefined) return entity.name;
  const builtIn: Record<string, string> = { id: entity.id, name: entity.name, kind: entity.kind };
  return [entity.properties?.[property] ?? builtIn[property.replace(/^:/, "")] ?? ""].flat().join(", ");
}

interface Props {
  result: Apart;
  top: number;
  chosen?: string;
  onChoose: (answer: Answer) => void;
  onExclude?: (hub: Hub) => void;
  onMore: () => void;
  onAsk: (query: string) => void;
}

export function Results(props: Props) {
  const { result, top, onMore, onAsk } = props;
  const { known, predicted } = result;
  const narrower = known.with_narrower_terms;
  // Excel needs the mark to take the file for UTF-8.
  const exportCsv = () => download("answers.csv", new Blob(["\ufeff", result.csv], { type: "text/csv" }));
  const shown = known.known_count > known.answers.length ? `the first ${known.answers.length} of ${grouped(known.known_count)}` : grouped(known.known_count);
  return (
    <section class="results" aria-label="Answers">
      {[...new Set([...known.warnings, ...predicted.warnings])].map((warning) => <p class="warning">{warning}</p>)}
      {narrower && <p><button onClick={() => onAsk(narrower)}>Include the narrower terms</button></p>}
      {known.totals ? (
        <>
          <h2>Counts <small>of the known answers</small></h2>
          {known.columns!.map(({ name, count }) => <p role="status">{name}: {grouped(known.totals![count!]!)}</p>)}
        </>
      ) : (
        <>
          <h2>Predicted answers <small>need an edge that the graph lacks</small></h2>
          <Table {...props} name="Predicted answers" part={predicted} />
          <h2>Known answers <small>follow from the graph: {shown}</small></h2>
          <Table {...props} name="Known answers" part={known} />
        </>
      )}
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
          <tr>
            <th class="number">#</th>
            {part.columns?.map((column) => <th>{column.name}</th>) ?? <th>Answer</th>}
            <th>Score</th>
            {!part.columns && <><th class="number" title="How many edges it has in the graph">Edges</th><th>Source</th></>}
          </tr>
        </thead>
        <tbody>
          {part.answers.map((answer) => (
            <tr key={keyOf(answer)} class={keyOf(answer) === chosen ? "chosen" : ""} onClick={(event) => event.target instanceof HTMLAnchorElement || onChoose(answer)}>
              <td class="number">{answer.rank}</td>
              <th>
                <button class="plain" title={answer.id} aria-pressed={keyOf(answer) === chosen}>{(part.columns && cell(answer, part.columns[0]!)) ?? answer.name}</button>
                {answer.group && <span class="tag">group {answer.group}</span>}
              </th>
              {part.columns?.slice(1).map((column) => <td>{cell(answer, column)}</td>)}
              <td class="score"><meter class={answer.known ? "known" : ""} value={answer.score} aria-hidden="true" /> {showScore(answer.score)}</td>
              {!part.columns && <><td class="number">{grouped(answer.degree)}</td><td><SourceLink id={answer.id} /></td></>}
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
          {onExclude && <button onClick={() => onExclude(hub)}>Leave it out</button>}
        </p>
      ))}
    </>
  );
}
