// Building a query step by step, from the relations that fit.

import { createContext } from "preact";
import { useContext, useLayoutEffect, useRef } from "preact/hooks";
import type { Lists, Place, Relation, Schema } from "./api";
import { ListField, membersOf } from "./list-field";
import { NameField } from "./name-field";
import { type Given, kindsAt, newThing, nothing, placeOf, type Step, type Thing } from "./tree";
import { kindsName, shortName, verb } from "./words";

interface Props {
  schema: Schema;
  root: Thing;
  lists: Lists;
  onChange: (root: Thing) => void;
  onLists: (lists: Lists) => void;
}

const Shared = createContext<Props>(null!);

const replaced = <T,>(items: T[], at: number, item?: T): T[] => items.flatMap((old, own) => (own !== at ? [old] : item ? [item] : []));

export function Builder(props: Props) {
  const { schema, root, onChange } = props;
  const kinds = schema.kinds.map(({ name }) => name).filter((kind) => waysFrom(schema, [kind]).length);
  return (
    <Shared.Provider value={props}>
      <div class="builder">
        <label class="row">
          Find each
          <select aria-label="Kind of answer" value={root.kinds[0]} onChange={(event) => onChange(newThing([event.currentTarget.value]))}>
            {kinds.map((kind) => <option value={kind}>{shortName(kind)}</option>)}
          </select>
        </label>
        <Conditions thing={root} onChange={onChange} />
      </div>
    </Shared.Provider>
  );
}

interface Way {
  relation: Relation;
  forward: boolean;
}

/** The relations that can leave an entity of one of these kinds. */
function waysFrom(schema: Schema, kinds: string[]): Way[] {
  const both = schema.relations.flatMap((relation) => [true, false].map((forward) => ({ relation, forward })));
  return both.filter(({ relation, forward }) => (forward || !relation.symmetric) && kindsAt(relation, forward).some((kind) => kinds.includes(kind)));
}

function wayName({ relation, forward }: Way): string {
  const other = kindsName(kindsAt(relation, !forward));
  return `${verb(relation)} ${relation.symmetric ? "↔" : forward ? "→" : "←"} ${other}`;
}

function Conditions({ thing, reachedAt, onChange }: { thing: Thing; reachedAt?: Place; onChange: (thing: Thing) => void }) {
  const { schema } = useContext(Shared);
  const [list, added] = [useRef<HTMLUListElement>(null), useRef("")];
  const ways = waysFrom(schema, thing.kinds);
  const place = reachedAt ?? (thing.steps[0] ? placeOf(thing.steps[0], true) : {});
  // Not useEffect: one that an earlier render left waiting would look for the new row before it is there.
  useLayoutEffect(() => {
    if (added.current) [...list.current!.querySelectorAll<HTMLElement>(`:scope > ${added.current} select`)].at(0)?.focus();
    added.current = "";
  });
  function addStep() {
    const [{ relation, forward }] = ways as [Way];
    added.current = `li:nth-child(${thing.steps.length + 1}) .way`;
    onChange({ ...thing, steps: [...thing.steps, { or: false, negated: false, known: false, relation: relation.name, forward, target: nothing() }] });
  }
  function addTest() {
    added.current = `li:nth-child(${thing.steps.length + thing.tests.length + 1})`;
    onChange({ ...thing, tests: [...thing.tests, { negated: false, given: nothing() }] });
  }
  const remove = (change: Partial<Thing>) => {
    list.current?.querySelector<HTMLElement>(":scope > .add button")?.focus();
    onChange({ ...thing, ...change });
  };
  return (
    <ul class="conditions" ref={list}>
      {thing.steps.map((step, at) => (
        <StepRow step={step} isFirst={at === 0} ways={ways} onChange={(next) => (next ? onChange({ ...thing, steps: replaced(thing.steps, at, next) }) : remove({ steps: replaced(thing.steps, at) }))} />
      ))}
      {thing.tests.map((test, at) => {
        const change = (part: Partial<typeof test>) => onChange({ ...thing, tests: replaced(thing.tests, at, { ...test, ...part }) });
        return (
          <li>
            <div class="row">
              <select aria-label="Limit" value={String(test.negated)} onChange={(event) => change({ negated: event.currentTarget.value === "true" })}>
                <option value="false">and is one of</option>
                <option value="true">and is none of</option>
              </select>
              <Target target={test.given} kinds={thing.kinds} place={place} onChange={(given) => change({ given: given as Given })} />
              <button class="remove" aria-label="Remove this limit" onClick={() => remove({ tests: replaced(thing.tests, at) })}>×</button>
            </div>
          </li>
        );
      })}
      <li class="add" key="add">
        <button onClick={addStep} disabled={!ways.length}>+ condition</button>
        {(reachedAt || thing.steps.length > 0) && <button onClick={addTest}>+ limit to names</button>}
      </li>
    </ul>
  );
}

function StepRow({ step, isFirst, ways, onChange }: { step: Step; isFirst: boolean; ways: Way[]; onChange: (step?: Step) => void }) {
  const { schema, root } = useContext(Shared);
  const own = { relation: schema.relations.find(({ name }) => name === step.relation)!, forward: step.forward };
  const isOwn = ({ relation, forward }: Way) => relation === own.relation && (forward === own.forward || relation.symmetric);
  const choices = ways.some(isOwn) ? ways : [own, ...ways];
  const kinds = kindsAt(own.relation, !own.forward);
  function chooseWay({ relation, forward }: Way) {
    const next = kindsAt(relation, !forward);
    const target = next.join() === kinds.join() ? step.target : step.target.type === "thing" ? newThing(next, root) : nothing();
    onChange({ ...step, relation: relation.name, forward, target });
  }
  const joins = ["and", "and not", "or", "or not"].slice(0, isFirst ? 2 : 4);
  return (
    <li>
      <div class="row">
        <select aria-label="Join" value={(step.or && !isFirst ? "or" : "and") + (step.negated ? " not" : "")}
          onChange={({ currentTarget: { value } }) => onChange({ ...step, or: value.startsWith("or"), negated: value.endsWith("not") })}>
          {joins.map((value) => <option value={value}>{isFirst ? (value === "and" ? "that" : "but not") : value}</option>)}
        </select>
        <span class="way">
          <select aria-label="Relation" value={choices.findIndex(isOwn)} onChange={(event) => chooseWay(choices[Number(event.currentTarget.value)]!)}>
            {choices.map((way, at) => <option value={at}>{wayName(way)}</option>)}
          </select>
        </span>
        <Target target={step.target} kinds={kinds} place={placeOf(step)} allowsAny onChange={(target) => onChange({ ...step, target })} />
        <label class="known" title="Use only edges that the graph has, and no predictions">
          <input type="checkbox" checked={step.known} onChange={(event) => onChange({ ...step, known: event.currentTarget.checked })} /> known only
        </label>
        <button class="remove" aria-label="Remove this condition" onClick={() => onChange()}>×</button>
      </div>
      {step.target.type === "thing" && <Conditions thing={step.target} reachedAt={placeOf(step)} onChange={(target) => onChange({ ...step, target })} />}
    </li>
  );
}

interface TargetProps {
  target: Given | Thing;
  kinds: string[];
  place: Place;
  allowsAny?: boolean;
  onChange: (target: Given | Thing) => void;
}

function Target({ target, kinds, place, allowsAny, onChange }: TargetProps) {
  const { root, lists, onLists } = useContext(Shared);
  function startList(members: string[]) {
    let name = "list";
    for (let number = 2; Object.hasOwn(lists, name); number++) name = `list${number}`;
    onLists({ ...lists, [name]: members });
    onChange({ type: "list", name });
  }
  const named = target.type === "entities" ? target.texts : [];
  const choose = (type: string) => (type === "list" ? startList(named) : onChange(type === "thing" ? newThing(kinds, root) : nothing()));
  return (
    <>
      <select aria-label="Target" value={target.type} onChange={(event) => choose(event.currentTarget.value)}>
        <option value="entities">named</option>
        <option value="list">in a list</option>
        {allowsAny && <option value="thing">any…</option>}
      </select>
      {target.type === "entities" && (
        <span class="names">
          {named.map((text, at) => (
            <span class="chip">
              {text}
              <button aria-label={`Remove ${text}`} onClick={() => onChange({ ...target, texts: replaced(named, at) })}>×</button>
            </span>
          ))}
          <NameField key="field" label={`Name of ${kindsName(kinds)}`} placeholder={named.length ? "or…" : "type a name"} place={place}
            onChoose={(match) => onChange({ ...target, texts: [...new Set([...named, match.in_query])] })}
            onPasteList={(text) => startList([...named, ...membersOf(text)])} />
        </span>
      )}
      {target.type === "list" && (
        <ListField name={target.name} members={Object.hasOwn(lists, target.name) ? lists[target.name]! : []} place={place} onChange={(members) => onLists({ ...lists, [target.name]: members })} />
      )}
    </>
  );
}
