// Proofs in words: each edge with its records, and each predicted one with the reasons that unfold from it.

import type { EdgeView, ProofView, ReasonView, StepView } from "./api";
import { EntityLink } from "./page";
import { PropertyList } from "./properties";
import { SourceLink } from "./sources";
import { Unfolding } from "./unfolding";

export function ProofList({ proofs }: { proofs: ProofView[] }) {
  return (
    <ol class="proofs" aria-label="Proofs">
      {proofs.map(({ text, parts }, at) => <li><span class="note">{text}</span><Parts parts={parts} startsOpen={at === 0} /></li>)}
    </ol>
  );
}

function Parts({ parts, startsOpen }: { parts: ProofView[]; startsOpen: boolean }) {
  return (
    <ul>
      {parts.map(({ text, edge, parts, fails }) => (
        <li class={fails && !parts.length ? "fails" : undefined}>
          {edge ? <Edge edge={edge} note={text} startsOpen={startsOpen && !edge.is_against} /> : text}
          {parts.length > 0 && <>:<Parts parts={parts} startsOpen={startsOpen} /></>}
        </li>
      ))}
    </ul>
  );
}

export function Edge({ edge, note, startsOpen = false }: { edge: EdgeView; note?: string; startsOpen?: boolean }) {
  const between = [edge.tail, edge.head].find((end) => end.is_between);
  return (
    <>
      <EntityLink entity={edge.head} /> {edge.verb} <EntityLink entity={edge.tail} />{" "}
      <span class={`tag ${edge.is_against ? "against" : edge.basis}`}>{edge.status}</span> {between && <SourceLink id={between.id} />}
      {note && <span class="note"> ({note})</span>}
      <PropertyList records={edge.records} />
      {edge.reasons.length > 0 && <Reasons label="Reasons" reasons={edge.reasons} openCount={Number(startsOpen)} />}
    </>
  );
}

export function Reasons({ label, reasons, openCount }: { label: string; reasons: ReasonView[]; openCount: number }) {
  return (
    <ul class="reasons" aria-label={label}>
      {reasons.map(({ claim, paths }, at) => (
        <li>
          {paths.length === 0 ? claim : (
            <Unfolding summary={claim} startsOpen={at < openCount}>
              <ul class="paths">{paths.map((steps) => <Path steps={steps} />)}</ul>
            </Unfolding>
          )}
        </li>
      ))}
    </ul>
  );
}

function Path({ steps }: { steps: StepView[] }) {
  const [first] = steps as [StepView];
  const recorded = steps.filter(({ edge }) => edge.records.length);
  return (
    <li>
      <EntityLink entity={first.is_forward ? first.edge.head : first.edge.tail} />
      {steps.map(({ edge, is_forward }) => {
        const verb = edge.basis === "assumed" ? `${edge.verb} (${edge.status})` : edge.verb;
        return <> <span class="arrow">{is_forward ? `–${verb}→` : `←${verb}–`}</span> <EntityLink entity={is_forward ? edge.tail : edge.head} /></>;
      })}
      {recorded.length > 0 && (
        <details>
          <summary>Sources</summary>
          <ul>{recorded.map(({ edge }) => <li><Edge edge={edge} /></li>)}</ul>
        </details>
      )}
    </li>
  );
}
