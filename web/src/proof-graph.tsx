// An answer's proofs as one graph: the answer at the top, and each other entity as far down as it is from that.

import type { Answer, Edge, Entity, Proof } from "./api";
import { type Arrow, type Box, boxWidth, Drawing } from "./drawing";
import { counted, shortened, shortName, showScore, verb } from "./words";

const ROW = 128;
const GAP = 16;
/** Room for an edge's label, beside the next one. */
const NARROWEST = 124;
/** More would crowd the drawing. The list below it has them all. */
const DRAWN_REASONS = 2;

function edgesOf(proof: Proof, negated = false): { edge: Edge; negated: boolean }[] {
  if (proof.type === "edge") return [{ edge: proof, negated }];
  return proof.type === "fact" ? [] : proof.children.flatMap((child) => edgesOf(child, negated !== (proof.type === "not")));
}

/** At most two short lines, so that the labels of neighbouring edges do not meet. */
function wrapped(text: string): string[] {
  const [, first = "", rest = ""] = /^(.{1,13}(?= |$)|\S*) ?(.*)$/su.exec(text) ?? [];
  return [first, rest].filter(Boolean).map((line) => shortened(line, 14));
}

function layOut(answer: Answer, edges: Edge[]): Map<string, Box> {
  const boxes = new Map<string, Box>();
  const ends = edges.flatMap(({ head, tail }) => [[head, tail], [tail, head]] as const);
  let row: Entity[] = [answer];
  for (let depth = 0; row.length; depth++) {
    const own = row.map((entity) => ({ title: entity.name, note: `${shortName(entity.kind)} · ${counted(entity.degree, "edge")}` }));
    const widths = own.map((box) => Math.max(boxWidth(box), NARROWEST) + GAP);
    const above = ends.filter(([from, to]) => boxes.has(from.id) && row.some(({ id }) => id === to.id)).map(([from]) => boxes.get(from.id)!.x);
    let x = above.reduce((sum, x) => sum + x / above.length, 0) - widths.reduce((sum, width) => sum + width) / 2;
    row.forEach((entity, at) => {
      boxes.set(entity.id, { ...own[at]!, x: x + widths[at]! / 2, y: ROW * depth, isMain: depth === 0 });
      x += widths[at]!;
    });
    const unplaced = ends.filter(([, to]) => !boxes.has(to.id));
    const next = row.flatMap(({ id }) => unplaced.filter(([from]) => from.id === id).map(([, to]) => to));
    // A part of a query need not touch its answer.
    row = [...new Map((next.length ? next : unplaced.slice(0, 1).map(([, to]) => to)).map((entity) => [entity.id, entity])).values()];
  }
  return boxes;
}

export function ProofGraph({ answer }: { answer: Answer }) {
  const carrying = answer.proofs.slice(0, 1).flatMap((proof) => edgesOf(proof)).filter(({ negated }) => !negated);
  const reasons = carrying.flatMap(({ edge }) => edge.reasons ?? []).filter(({ weight }) => weight > 0).sort((a, b) => b.weight - a.weight);
  const inReasons = reasons.slice(0, DRAWN_REASONS).flatMap(({ paths }) => paths[0] ?? []).map((edge) => ({ edge, negated: false, isReason: true }));
  const inProofs = answer.proofs.flatMap((proof) => edgesOf(proof)).map((it) => ({ ...it, isReason: false }));
  const key = ({ edge, negated }: { edge: Edge; negated: boolean }) => JSON.stringify([edge.head.id, edge.relation, edge.tail.id, negated]);
  // An edge that is in a proof too is drawn as that.
  const edges = [...new Map([...inProofs, ...inReasons, ...inProofs].map((it) => [key(it), it])).values()];
  if (!edges.length) return null;
  const boxes = layOut(answer, edges.map(({ edge }) => edge));
  const pair = ({ head, tail }: Edge) => JSON.stringify([head.id, tail.id].sort());
  const count = ({ id }: Entity) => edges.filter(({ edge }) => edge.head.id === id || edge.tail.id === id).length;

  const arrows = edges.map(({ edge, negated, isReason }): Arrow => {
    const [from, to] = [boxes.get(edge.head.id)!, boxes.get(edge.tail.id)!];
    const parallel = edges.filter((other) => pair(other.edge) === pair(edge));
    const offset = parallel.findIndex((other) => other.edge === edge) - (parallel.length - 1) / 2;
    const bend = (from.y === to.y ? 56 + 36 * offset : 100 * offset) * (edge.head.id < edge.tail.id ? 1 : -1);
    const name = wrapped(`${negated ? "not: " : ""}${verb({ name: edge.relation, alias: edge.alias })}`);
    const truth = edge.known ? (negated ? ["but it does"] : []) : [edge.no_data ? `no data, ${showScore(edge.score)}` : `p = ${showScore(edge.score)}`.replace(/= ([<>])/, "$1")];
    // Labels crowd where many edges meet.
    const labelAt = parallel.length > 1 ? 0.5 : 0.5 + 0.14 * Math.sign(count(edge.head) - count(edge.tail));
    const colour = negated ? "against" : isReason ? "faint" : edge.known ? "ink" : "predicted";
    return { from, to, bend, labelAt, colour, hasHead: true, isDashed: !edge.known, lines: [...name, ...truth] };
  });
  return (
    <Drawing name="proof" boxes={[...boxes.values()]} arrows={arrows}>
      Solid: known. Dashed: predicted, with its probability.{edges.some(({ negated }) => negated) && " Red: must not hold."}
      {edges.some(({ isReason }) => isReason) && " Grey: known paths that are reasons for a prediction."}
    </Drawing>
  );
}
