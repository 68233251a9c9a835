// Proofs, or the paths between two entities, as one diagram.

import type { ConnectionView, EdgeView, ProofView } from "./api";
import { Drawing } from "./drawing";
import type { Arrow, Box, Diagram, Look } from "./layout";

const DASHED = "6 4";
const LOOKS = {
  known: { colour: "ink", meaning: "A known edge" },
  assumed: { colour: "accent", dashes: "2 3", meaning: "An edge that was assumed for this question" },
  predicted: { colour: "predicted", dashes: DASHED, meaning: "A predicted edge, with the chance that it is true" },
  absent: { colour: "faint", dashes: "1 5", meaning: "An edge that is needed, but is not there" },
  against: { colour: "against", dashes: DASHED, meaning: "An edge that would count against the answer" },
  knownAgainst: { colour: "against", meaning: "A known edge that counts against the answer" },
  reason: { colour: "faint", isThin: true, meaning: "A known edge that is a reason for a prediction" },
} satisfies Record<string, Look>;

function lookOf({ basis, is_against }: EdgeView, isReason: boolean): Look {
  if (is_against) return basis === "known" || basis === "assumed" ? LOOKS.knownAgainst : LOOKS.against;
  return isReason && basis === "known" ? LOOKS.reason : LOOKS[basis];
}

/** The first of the main entities lies at the top, and a second at the bottom. An edge that is among the `reasons` too is drawn once, as one of the `edges`. */
function diagram(mainIds: string[], edges: EdgeView[], reasons: EdgeView[], caption?: string): Diagram {
  const [boxes, arrows] = [new Map<string, Box>(), new Map<string, Arrow>()];
  for (const [at, edge] of [...edges, ...reasons].entries()) {
    for (const { id, name, note } of [edge.head, edge.tail]) boxes.set(id, { id, title: name, note, isMain: mainIds.includes(id) });
    const key = JSON.stringify([edge.head.id, edge.verb, edge.tail.id, edge.is_against]);
    const label = edge.status === "known" ? [edge.verb] : [edge.verb, edge.status];
    if (!arrows.has(key)) arrows.set(key, { from: edge.head.id, to: edge.tail.id, label, look: lookOf(edge, at >= edges.length), hasHead: true });
  }
  const isTop = (box: Box) => Number(box.id === mainIds[0]);
  return { boxes: [...boxes.values()].sort((a, b) => isTop(b) - isTop(a)), arrows: [...arrows.values()], bottom: mainIds[1], caption };
}

const edgesOf = ({ edge, parts }: ProofView): EdgeView[] => (edge ? [edge] : parts.flatMap(edgesOf));

export function ProofGraph({ answer, proofs }: { answer: string; proofs: ProofView[] }) {
  const best = proofs.slice(0, 1).flatMap(edgesOf);
  if (!best.length) return null;
  const weighty = best.filter((edge) => !edge.is_against).map((edge) => edge.reasons.filter((reason) => reason.has_weight));
  const reasons = (count: number) => weighty.flatMap((own) => own.slice(0, count)).flatMap(({ paths }) => paths[0] ?? []).map(({ edge }) => edge);
  function version(proofCount: number, reasonCount: number): Diagram {
    const caption = proofCount < proofs.length ? `Drawn: the best ${proofCount} of ${proofs.length} proofs.` : undefined;
    return diagram([answer], proofs.slice(0, proofCount).flatMap(edgesOf), reasons(reasonCount), caption);
  }
  // Beside further proofs, a second reason for each predicted edge would crowd the drawing.
  const fewer = proofs.map((_, dropped) => version(proofs.length - dropped, 1));
  return <Drawing name="proof" versions={[...(proofs.length > 1 ? [] : [version(1, 2)]), ...fewer, version(1, 0)]} />;
}

const DRAWN_TYPES = 5;

export function ConnectionGraph({ connection: { start, end, edges, types } }: { connection: ConnectionView }) {
  const versions: Diagram[] = [];
  for (let count = DRAWN_TYPES; count > 0; count--) {
    const drawn = types.slice(0, count);
    const steps = drawn.flatMap(({ paths }) => paths[0] ?? []).map(({ edge }) => edge);
    const caption = drawn.length > 1 ? `Drawn: the strongest path of each of the first ${drawn.length} types.` : "Drawn: the strongest path of the first type.";
    versions.push(diagram([start.id, end.id], [...edges, ...steps], [], drawn.length ? caption : undefined));
  }
  return <Drawing name="connection" versions={versions} />;
}
