// Why one entity is an answer, or why not.

import { useEffect, useRef, useState } from "preact/hooks";
import { type Answer, api, type Entity, type Lists, type Place, type Proof } from "./api";
import { NameField } from "./name-field";
import { ProofGraph } from "./proof-graph";
import { PropertyList } from "./properties";
import { Reasons } from "./reasons";
import { useRemote } from "./remote";
import { SourceLink } from "./sources";
import { counted, grouped, showFactor, showScore, status, verb } from "./words";

const FIRST_PROOFS = 3;
const MOST_PROOFS = 12;

interface Props {
  query: string;
  lists: Lists;
  /** An id or a name. */
  entity: string;
  /** Whether the user picked it, so that it should come into view. */
  isPicked: boolean;
  /** Where the answer stands in the query, as far as that is known. */
  place: Place;
  onChoose: (id: string) => void;
}

function verdict({ known, rank, score }: Answer): string {
  if (known) return "A known answer: it follows from edges that the graph has.";
  return rank ? `A predicted answer, number ${grouped(rank)} among those, with a score of ${showScore(score)}.` : "No answer: a part of the question fails.";
}

export function Evidence({ query, lists, entity, isPicked, place, onChoose }: Props) {
  const [proofs, setProofs] = useState(FIRST_PROOFS);
  const section = useRef<HTMLElement>(null);
  const found = useRemote(entity ? (signal) => api.explain(query, lists, entity, proofs, "novel", signal) : undefined, [query, lists, entity, proofs]);
  const answer = found.value?.answers[0];
  useEffect(() => {
    setProofs(FIRST_PROOFS);
    if (isPicked) section.current?.scrollIntoView({ block: "nearest" });
  }, [entity]);
  return (
    <section class="evidence" aria-label="Evidence" aria-busy={found.isLoading} ref={section}>
      <div class="row why">
        Why not
        <NameField label="Why not" placeholder="another name" place={place} onChoose={(match) => onChoose(match.id)} />?
      </div>
      {found.error && <p class="problem">{found.error.message}</p>}
      {answer && (
        <>
          <Grounds answer={answer} />
          {answer.proofs.length === proofs && proofs < MOST_PROOFS && <button onClick={() => setProofs(2 * proofs)}>More proofs</button>}
        </>
      )}
    </section>
  );
}

/** For a query with columns of its own. A row comes with its proof, and no single name could stand for another row. */
export function RowEvidence({ row }: { row?: Answer }) {
  return <section class="evidence" aria-label="Evidence">{row && <Grounds answer={row} />}</section>;
}

function Grounds({ answer }: { answer: Answer }) {
  const others = answer.values?.slice(1) ?? [];
  return (
    <>
      <h2>{answer.name} <SourceLink id={answer.id} />{others.map(({ name }) => `, ${name}`)}</h2>
      <p role="status">{verdict(answer)}</p>
      <p class="note">
        {others.length ? answer.name : "It"} has {counted(answer.degree, "edge")}{answer.degree_percentile > 0 && `, more than ${answer.degree_percentile}% of its kind`}.
        {answer.lift !== undefined && ` Its predicted edges are ${showFactor(answer.lift)} times as likely as degrees alone would make them.`}
      </p>
      <PropertyList records={[answer.properties]} />
      <ProofGraph answer={answer} />
      <ol class="proofs" aria-label="Proofs">
        {answer.proofs.map((proof) => (
          <li>
            <span class="note">Score {showScore(proof.score)}</span>
            <ul>{(proof.type === "and" ? proof.children : [proof]).map((part) => <Part proof={part} />)}</ul>
          </li>
        ))}
      </ol>
    </>
  );
}

const Named = ({ entity }: { entity: Entity }) => <b title={`${entity.id}, ${counted(entity.degree, "edge")}`}>{entity.name}</b>;

function Part({ proof }: { proof: Proof }) {
  if (proof.type === "fact") return <li>{proof.text}: {proof.score ? "yes" : "no"}</li>;
  if (proof.type === "edge") {
    const between = [proof.head, proof.tail].filter((entity) => entity.variable);
    return (
      <li>
        <Named entity={proof.head} /> {verb({ name: proof.relation, alias: proof.alias })} <Named entity={proof.tail} />{" "}
        <span class={proof.known ? "tag" : "tag predicted"}>{status(proof)}</span> {between.slice(-1).map(({ id }) => <SourceLink id={id} />)}
        <PropertyList records={proof.records ?? [proof.properties]} />
        <Reasons edge={proof} />
      </li>
    );
  }
  const words = { and: "all of these", or: "any of these", not: "and this must not hold" }[proof.type];
  return (
    <li>
      {words}{proof.type !== "not" && <span class="note"> ({showScore(proof.score)})</span>}{proof.note && <span class="note"> ({proof.note})</span>}:
      <ul>{proof.children.map((child) => <Part proof={child} />)}</ul>
    </li>
  );
}
