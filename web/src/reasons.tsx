// Why an edge is predicted: the known paths between its ends, or else the known edges that are most like it.

import type { Edge, Entity, Reason } from "./api";
import { counted, grouped, showFactor, verb } from "./words";

function chain(start: Entity, path: Edge[]): string {
  let [here, text] = [start, start.name];
  for (const edge of path) {
    const [name, isForward] = [verb({ name: edge.relation, alias: edge.alias }), edge.head.id === here.id];
    here = isForward ? edge.tail : edge.head;
    text += isForward ? ` –${name}→ ${here.name}` : ` ←${name}– ${here.name}`;
  }
  return text;
}

function heading({ clause, pattern, weight, count, peers }: Reason): string {
  const paths = peers === undefined ? counted(count, "path") : `in ${grouped(count)} of ${counted(peers, "case")}`;
  if (weight === 0) return `With no weight: ${clause ?? pattern} (${paths})`;
  return `Because ${clause ?? `of ${pattern}`} (${paths}, odds × ${showFactor(Math.exp(weight))})`;
}

export function Reasons({ edge }: { edge: Edge }) {
  const { reasons, nearest = [] } = edge;
  if (!reasons) return null;
  return (
    <ul class="reasons" aria-label="Reasons">
      {reasons.every(({ weight }) => weight === 0) && (
        <li>
          It rests on the vectors alone.{nearest.length > 0 && " The nearest known edges:"}
          <ul>{nearest.map((like) => <li class="note">{chain(like.head, [like])}</li>)}</ul>
        </li>
      )}
      {reasons.map((reason, at) => (
        <li>
          <details open={at === 0}>
            <summary>{heading(reason)}</summary>
            <ul>{reason.paths.map((path) => <li class="note">{chain(edge.head, path)}</li>)}</ul>
          </details>
        </li>
      ))}
    </ul>
  );
}
