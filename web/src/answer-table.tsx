// The known answers, or the predicted ones.

import { askingText } from "./address";
import type { AnswerView, ListView } from "./api";
import { usePage } from "./page";
import { SourceLink } from "./sources";

interface Props {
  list: ListView;
  chosenKey: string;
  /** The chosen answer with its rank, which may lie beyond the list. */
  explained?: AnswerView;
  onChoose: (key: string) => void;
}

/** The arrow keys move between rows, so that Tab can pass a whole table. */
function moveFocus(event: KeyboardEvent) {
  const row = (event.target as HTMLElement).closest("tr");
  const next = event.key === "ArrowDown" ? row?.nextElementSibling : event.key === "ArrowUp" ? row?.previousElementSibling : null;
  if (!next) return;
  event.preventDefault();
  next.querySelector("button")?.focus();
}

export function AnswerTable({ list, chosenKey, explained, onChoose }: Props) {
  const { go } = usePage();
  const { title, headings, naming_columns } = list;
  const isBeyond = explained?.known === list.known && explained.rank > 0 && list.rows.every(({ key }) => key !== explained.key);
  const rows = isBeyond ? [...list.rows, explained] : list.rows;
  const tabStop = rows.find(({ key }) => key === chosenKey) ?? rows[0];
  const sort = (column: number) => (column >= naming_columns ? "number" : undefined);
  return (
    <>
      <h2>{title} <small>{list.subtitle}</small></h2>
      {headings.length > 0 && !rows.length && <p class="note">None.</p>}
      {rows.length > 0 && (
        <div class="scroll">
          <table aria-label={title} class={naming_columns === 1 && headings.length === 5 ? "four-numbers" : undefined}>
            <thead>
              <tr><th class="number">#</th>{headings.map((heading, at) => <th class={sort(at)}>{heading}</th>)}</tr>
            </thead>
            <tbody onKeyDown={moveFocus}>
              {rows.map((row) => (
                <tr key={row.key} class={`${row.key === chosenKey ? "chosen" : ""} ${isBeyond && row === explained ? "beyond" : ""}`}
                  onClick={(event) => event.target instanceof HTMLAnchorElement || onChoose(row.key)}>
                  <td class="number">{row.rank}</td>
                  <th>
                    <button class="plain" title={row.id} tabIndex={row === tabStop ? 0 : -1} aria-pressed={row.key === chosenKey}>{row.cells[0] || "–"}</button>
                    {row.tag && <> <span class="tag">{row.tag}</span></>} {naming_columns === 1 && <SourceLink id={row.id} tabIndex={-1} />}
                  </th>
                  {row.cells.map((cell, at) => at > 0 && (
                    <td class={sort(at)}>
                      {at === naming_columns && row.score !== undefined && <meter class={row.known ? "known" : ""} value={row.score} aria-hidden="true" />}
                      <span class="figure">{cell}</span>
                    </td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
      {list.remarks.map(({ text, is_caution, without_hub }) => (
        <p class={is_caution ? "warning" : headings.length ? "note" : undefined}>{text} {without_hub && <button onClick={() => go(askingText(without_hub))}>Leave it out</button>}</p>
      ))}
    </>
  );
}
