// Building a question row by row, from the relations that fit. No choice in a menu throws away what was entered.

import { createContext } from "preact";
import { useContext, useLayoutEffect, useRef } from "preact/hooks";
import { asking, textOf } from "./address";
import type { ModelView, Place } from "./api";
import { usePage } from "./page";
import { type Pasted, TargetFields } from "./target";
import {
  type Choice, endsOf, farPlace, type Limit, newRow, newTarget, ownPlace, type Part, type Setting, type Step, stepsIn, type Tree, whyUnused,
} from "./tree";
import { toText } from "./tree-to-text";

/** A change of the tree may come with the new text of one list. */
type OnChange<T> = (changed: T, pasted?: Pasted) => void;

/** The entity that some rows are about. */
interface Subject {
  kinds: string[];
  place: Place;
  /** Whether the rows stand outside every "not" and "or". */
  isRequired: boolean;
}

/** `focus` names the element that gets the focus once the change is drawn. */
const Shared = createContext<{ setting: Setting; focus: (selector: string) => void }>(null!);

const spliced = <T,>(items: T[], at: number, others: T[]): T[] => [...items.slice(0, at), ...others, ...items.slice(at + 1)];

export function Builder({ tree }: { tree: Tree }) {
  const { model, address, go } = usePage();
  const settingWith = (lists: typeof address.lists): Setting => ({ model, hasList: (name) => !!textOf(lists, name).trim() });
  const change: OnChange<Tree> = (tree, pasted) => {
    const lists = pasted ? { ...address.lists, [pasted.name]: pasted.text } : address.lists;
    const run = pasted?.isTyped ? `list ${pasted.name}` : undefined;
    go(asking({ query: toText(tree, settingWith(lists)), lists, built: { tree, version: model.version } }), run);
  };

  const [root, toFocus] = [useRef<HTMLDivElement>(null), useRef("")];
  // Not useEffect: one that an earlier render left waiting would look for the new row before it is there.
  useLayoutEffect(() => {
    if (toFocus.current) root.current!.querySelector<HTMLElement>(toFocus.current)?.focus();
    toFocus.current = "";
  });
  const focus = (selector: string) => void (toFocus.current = selector);

  const kinds = model.kinds.filter(({ name }) => waysFrom(model, [name]).length || tree.kinds.includes(name));
  const captions = model.kinds.filter(({ name }) => tree.kinds.includes(name)).map(({ caption }) => caption);
  const subject = { kinds: tree.kinds, place: answerPlace(tree, model), isRequired: true };
  return (
    <Shared.Provider value={{ setting: settingWith(address.lists), focus }}>
      <div class="builder" ref={root}>
        <label class="row">
          Find each
          <select aria-label="Kind of answer" value={captions.length > 1 ? "" : tree.kinds[0]}
            onChange={(event) => change({ ...tree, kinds: [event.currentTarget.value], variable: "" })}>
            {captions.length > 1 && <option value="">{captions.join(" or ")}</option>}
            {kinds.map(({ name, caption }) => <option key={name} value={name}>{caption}</option>)}
          </select>
        </label>
        <Rows parts={tree.parts} subject={subject} onChange={(parts, pasted) => change({ ...tree, parts }, pasted)} />
      </div>
    </Shared.Provider>
  );
}

/** Where the answer stands in some relation of the question. */
export function answerPlace({ parts, kinds }: Tree, model: ModelView): Place {
  const step = stepsIn(parts).find((step) => kinds.every((kind) => endsOf(model, step).own.all_kinds.includes(kind)));
  return step ? ownPlace(step) : {};
}

interface Way {
  relation: string;
  forward: boolean;
  caption: string;
}

/** The relations that can leave an entity of one of these kinds. */
function waysFrom(model: ModelView, kinds: string[]): Way[] {
  const ways: Way[] = [];
  for (const { name, head, tail, symmetric } of model.relations) {
    for (const end of symmetric ? [head] : [head, tail]) {
      if (end.kinds.some((kind) => kinds.includes(kind))) ways.push({ relation: name, forward: end === head, caption: end.way });
    }
  }
  return ways;
}

function newStep({ relation, forward }: Pick<Step, "relation" | "forward">): Step {
  return { ...newRow(), type: "step", relation, forward, known: false, target: newTarget() };
}

interface RowsProps {
  parts: Part[];
  subject: Subject;
  /** Whether they are one option of a choice, which then gets any further option itself. */
  onOption?: (option: Part[]) => void;
  onChange: OnChange<Part[]>;
}

function Rows({ parts, subject, onOption, onChange }: RowsProps) {
  const { setting, focus } = useContext(Shared);
  const list = useRef<HTMLUListElement>(null);
  const [firstWay] = waysFrom(setting.model, subject.kinds);
  function add(part: Step | Limit) {
    focus(`[data-key="${part.key}"] ${part.type === "step" ? ".way" : "select"}`);
    onChange([...parts, part]);
  }
  function addOption(step: Step, at: number) {
    const option = newStep(step);
    focus(`[data-key="${option.key}"] input`);
    if (onOption && parts.length === 1) onOption([option]);
    else onChange(spliced(parts, at, [{ ...newRow(), type: "choice", options: [[step], [option]] }]));
  }
  function replace(at: number, others: Part[], pasted?: Pasted) {
    const isGone = !others.some(({ key }) => key === parts[at]!.key);
    if (isGone) list.current!.querySelector<HTMLElement>(":scope > .add button")?.focus();
    onChange(spliced(parts, at, others), pasted);
  }
  return (
    <ul class="conditions" ref={list}>
      {parts.map((part, at) => {
        const shared = { subject, isFirst: at === 0, onChange: (others: Part[], pasted?: Pasted) => replace(at, others, pasted) };
        return (
          <li key={part.key} data-key={part.key}>
            {part.type === "step" && <StepRow {...shared} row={part} onOption={() => addOption(part, at)} />}
            {part.type === "limit" && <LimitRow {...shared} row={part} />}
            {part.type === "choice" && <ChoiceBox {...shared} row={part} />}
          </li>
        );
      })}
      <li class="add" key="add">
        <button onClick={() => add(newStep(firstWay!))} disabled={!firstWay}>+ condition</button>
        {!onOption && Object.keys(subject.place).length > 0 && (
          <button onClick={() => add({ ...newRow(), type: "limit", target: newTarget() })}>+ limit to names</button>
        )}
      </li>
    </ul>
  );
}

interface RowProps<Row> {
  row: Row;
  subject: Subject;
  isFirst: boolean;
  /** Gets what takes the row's place, which may be nothing. */
  onChange: OnChange<Part[]>;
}

function Negation({ row, words, onChange }: Pick<RowProps<Part>, "row" | "onChange"> & { words: [string, string] }) {
  return (
    <select aria-label="Join" value={String(row.negated)} onChange={(event) => onChange([{ ...row, negated: event.currentTarget.value === "true" }])}>
      <option value="false">{words[0]}</option>
      <option value="true">{words[1]}</option>
    </select>
  );
}

function Unused({ row, subject }: Pick<RowProps<Step | Limit>, "row" | "subject">) {
  const reason = whyUnused(row, subject.kinds, useContext(Shared).setting);
  return reason ? <small class="unused" role="status">{reason}</small> : null;
}

function StepRow({ row, subject, isFirst, onChange, onOption }: RowProps<Step> & { onOption: () => void }) {
  const { model } = useContext(Shared).setting;
  const { own, far } = endsOf(model, row);
  const { target } = row;
  const ways = waysFrom(model, subject.kinds);
  const isOwn = (way: Way) => way.relation === row.relation && way.caption === own.way;
  if (!ways.some(isOwn)) ways.unshift({ relation: row.relation, forward: row.forward, caption: own.way });
  const change: OnChange<Partial<Step>> = (part, pasted) => onChange([{ ...row, ...part }], pasted);
  const chooseWay = ({ relation, forward }: Way) => change({ relation, forward, target: { ...target, variable: "" } });
  const further = { kinds: far.all_kinds, place: farPlace(row), isRequired: subject.isRequired && !row.negated };
  return (
    <>
      <div class="row">
        <Negation row={row} words={isFirst ? ["that", "but not"] : ["and", "and not"]} onChange={onChange} />
        <select class="way" aria-label="Relation" value={ways.findIndex(isOwn)} onChange={(event) => chooseWay(ways[Number(event.currentTarget.value)]!)}>
          {ways.map((way, at) => <option value={at}>{way.caption}</option>)}
        </select>
        <TargetFields target={target} label={`Name of ${far.caption}`} place={further.place} allowsAny onChange={(target, pasted) => change({ target }, pasted)} />
        {target.mode === "any" && further.isRequired && (
          <label class="option" title="Answer with pairs: each answer beside each entity that it is reached through">
            <input type="checkbox" checked={target.isColumn} onChange={(event) => change({ target: { ...target, isColumn: event.currentTarget.checked } })} /> as a column
          </label>
        )}
        <label class="option" title="Use only edges that the graph has, and no predictions">
          <input type="checkbox" checked={row.known} onChange={(event) => change({ known: event.currentTarget.checked })} /> known only
        </label>
        <button class="quiet" title="Add an alternative to this condition" onClick={onOption}>or…</button>
        <button class="quiet" aria-label="Remove this condition" onClick={() => onChange([])}>×</button>
        <Unused row={row} subject={subject} />
      </div>
      {target.mode === "any" && <Rows parts={target.parts} subject={further} onChange={(parts, pasted) => change({ target: { ...target, parts } }, pasted)} />}
    </>
  );
}

function LimitRow({ row, subject, onChange }: RowProps<Limit>) {
  return (
    <div class="row">
      <Negation row={row} words={["and is one of", "and is none of"]} onChange={onChange} />
      <TargetFields target={row.target} label="Name to limit to" place={subject.place} onChange={(target, pasted) => onChange([{ ...row, target }], pasted)} />
      <button class="quiet" aria-label="Remove this limit" onClick={() => onChange([])}>×</button>
      <Unused row={row} subject={subject} />
    </div>
  );
}

/** The box shows how far an "or" reaches. */
function ChoiceBox({ row, subject, isFirst, onChange }: RowProps<Choice>) {
  const change: OnChange<Part[][]> = (all, pasted) => {
    const options = all.filter((option) => option.length);
    // The rows of a last option are simply required.
    const isNeeded = options.length > (row.negated ? 0 : 1);
    onChange(isNeeded ? [{ ...row, options }] : options.flat(), pasted);
  };
  const words: [string, string] = row.options.length > 1 ? ["any of these", "none of these"] : ["all of these", "not all of these"];
  const joined = (text: string) => `${isFirst ? "with" : "and"} ${text}`;
  return (
    <div class="choice" role="group" aria-label={words[Number(row.negated)]}>
      <Negation row={row} words={[joined(words[0]), joined(words[1])]} onChange={onChange} />
      {row.options.map((option, at) => (
        <>
          {at > 0 && <b class="or">or</b>}
          <Rows parts={option} subject={{ ...subject, isRequired: false }} onOption={(more) => change(spliced(row.options, at, [option, more]))}
            onChange={(parts, pasted) => change(spliced(row.options, at, [parts]), pasted)} />
        </>
      ))}
    </div>
  );
}
