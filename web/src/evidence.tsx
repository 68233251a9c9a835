// Why one entity or row is an answer, or why not.

import { useEffect, useRef } from "preact/hooks";
import type { AnswerView, Explanation, GroundsView, MemberView, SubjectView } from "./api";
import { EntityLink, usePage, Warnings } from "./page";
import { ProofList } from "./proof";
import { ProofGraph } from "./proof-graph";
import { PropertyList } from "./properties";
import { Awaited, type Remote } from "./remote";
import { SourceLink } from "./sources";

export const FIRST_PROOFS = 3;
const MOST_PROOFS = 12;

interface Props {
  chosen: string;
  /** A row that came with its grounds. Any other answer is `explained`. */
  row?: AnswerView;
  explained: Remote<Explanation>;
  /** Those that the page shows already. */
  shownWarnings: string[];
  /** How many were asked for. */
  proofs: number;
  onMoreProofs: () => void;
}

export function Evidence({ chosen, row, explained, shownWarnings, proofs, onMoreProofs }: Props) {
  const section = useRef<HTMLElement>(null);
  const isPicked = !!usePage().address.answer;
  // In a narrow window it lies below the tables.
  useEffect(() => {
    const { top } = section.current!.getBoundingClientRect();
    if (isPicked && top > 0.7 * innerHeight) section.current!.scrollIntoView({ block: "nearest" });
    section.current!.scrollTop = 0;
  }, [chosen]);
  return (
    <section class="evidence" aria-label="Evidence" ref={section}>
      {row ? <Grounds key={row.key} grounds={row.grounds!} /> : (
        <Awaited remote={explained}>
          {({ answer, warnings }) => (
            <>
              <Warnings texts={warnings.filter((text) => !shownWarnings.includes(text))} />
              <Grounds key={answer.key} grounds={answer.grounds!} />
              {answer.grounds!.proofs.length === proofs && proofs < MOST_PROOFS && <button onClick={onMoreProofs}>More proofs</button>}
            </>
          )}
        </Awaited>
      )}
    </section>
  );
}

function Grounds({ grounds: { subjects, verdict, members, proofs } }: { grounds: GroundsView }) {
  return (
    <>
      <h2>{subjects.map((subject, at) => <>{at > 0 && ", "}<EntityLink entity={subject} /></>)}</h2>
      <p role="status">{verdict}</p>
      {subjects.map((subject) => <Facts subject={subject} isNamed={subjects.length > 1} />)}
      {members.length > 0 && <p aria-label="Members">Members: <Members members={members} /></p>}
      <ProofGraph answer={subjects[0]!.id} proofs={proofs} />
      <ProofList proofs={proofs} />
    </>
  );
}

/** An entity's standing in the graph, its database and its properties. */
export function Facts({ subject, isNamed }: { subject: SubjectView; isNamed?: boolean }) {
  return (
    <>
      <p class="note">{isNamed && `${subject.name}: `}{subject.note}. <SourceLink id={subject.id} /></p>
      <PropertyList records={subject.properties.length ? [subject.properties] : []} />
    </>
  );
}

export function Members({ members }: { members: MemberView[] }) {
  return <>{members.map((member, at) => <>{at > 0 && "; "}<EntityLink entity={member} />{member.score && <span class="chance"> {member.score}</span>}</>)}</>;
}
