// Edges that are supposed for this question only, such as the targets of a new compound.

import { useState } from "preact/hooks";
import { asking } from "./address";
import type { NameView, Triple } from "./api";
import { Chip, NameField } from "./name-field";
import { usePage } from "./page";
import { Unfolding } from "./unfolding";
import { counted } from "./words";

export function WhatIf() {
  const { model, address: { assume }, go } = usePage();
  const [relation, setRelation] = useState(assume.at(-1)?.[1] ?? firstRelation());
  const [head, setHead] = useState<NameView>();
  const [tail, setTail] = useState<NameView>();

  /** One that starts from the kind that the examples ask for, which is what users most often have a new one of. */
  function firstRelation(): string {
    return (model.relations.find(({ head }) => head.kinds.includes(model.examples[0]?.kind ?? "")) ?? model.relations[0]!).name;
  }
  // An edge counts as soon as it has both ends. The first stays, since it often has several.
  function choose(ends: { head?: NameView; tail?: NameView }) {
    if (ends.head && ends.tail) {
      const edge: Triple = [ends.head.text, relation, ends.tail.text];
      go(asking({ assume: [...assume.filter((old) => String(old) !== String(edge)), edge] }));
    } else {
      setHead(ends.head);
      setTail(ends.tail);
    }
  }
  const caption = (name: string) => model.relations.find((relation) => relation.name === name)?.caption ?? name;
  return (
    <div class="extra">
      <Unfolding summary={assume.length ? `What if: ${counted(assume.length, "assumed edge")}` : "What if…"} startsOpen={assume.length > 0}>
        <p class="note">Suppose edges that the graph lacks, such as the targets of a new compound. Nothing is saved.</p>
        <p class="names">
          {assume.map((edge) => (
            <Chip name={`${edge[0]} ${caption(edge[1])} ${edge[2]}`} onRemove={() => go(asking({ assume: assume.filter((other) => other !== edge) }))} />
          ))}
        </p>
        <div class="row">
          {head
            ? <Chip name={head.name} onRemove={() => choose({ tail })} />
            : <NameField label="Head of an assumed edge" placeholder="old or new name" place={{ head_of: relation }} allowsNew onChoose={(head) => choose({ head, tail })} />}
          <select class="way" aria-label="Relation of an assumed edge" value={relation} onChange={(event) => setRelation(event.currentTarget.value)}>
            {model.relations.map(({ name, head }) => <option value={name}>{head.caption}: {head.way}</option>)}
          </select>
          {tail
            ? <Chip name={tail.name} onRemove={() => choose({ head })} />
            : <NameField label="Tail of an assumed edge" placeholder="old or new name" place={{ tail_of: relation }} allowsNew onChoose={(tail) => choose({ head, tail })} />}
        </div>
      </Unfolding>
    </div>
  );
}
