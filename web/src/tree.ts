// The builder's view of a question: a tree from the answer outward. Not every query is one.

import type { EndView, ModelView, Named, Place, RelationView } from "./api";

export interface Tree {
  /** One kind, unless a query that was typed allows several. */
  kinds: string[];
  /** Empty for a name that is made from the kind. */
  variable: string;
  /** What must all hold for an answer. */
  parts: Part[];
}

export type Part = Step | Limit | Choice;

interface Row {
  /** It tells the row from its neighbours while they come and go. */
  key: number;
  negated: boolean;
}

/** An edge to the target. */
export interface Step extends Row {
  type: "step";
  relation: string;
  /** Whether the target is the relation's tail. */
  forward: boolean;
  known: boolean;
  target: Target;
}

/** Being one of the target's entities. */
export interface Limit extends Row {
  type: "limit";
  target: Target;
}

/** Any of the options, in each of which all parts must hold. */
export interface Choice extends Row {
  type: "choice";
  options: Part[][];
}

/** It keeps what was entered for every mode, so that trying another loses nothing. */
export interface Target {
  mode: "named" | "list" | "any";
  names: Named[];
  /** The name of its list; empty until it has had one. */
  list: string;
  /** For "any": its variable as in a tree, whether answers show it too, and what must hold for it. */
  variable: string;
  isColumn: boolean;
  parts: Part[];
}

export const newRow = (): Row => ({ key: Math.random(), negated: false });
export const newTarget = (): Target => ({ mode: "named", names: [], list: "", variable: "", isColumn: false, parts: [] });

export const relationOf = (model: ModelView, step: Step): RelationView => model.relations.find(({ name }) => name === step.relation)!;

/** The end of the step's relation at which it starts, and the one at which its target stands. */
export function endsOf(model: ModelView, step: Step): { own: EndView; far: EndView } {
  const { head, tail } = relationOf(model, step);
  return step.forward ? { own: head, far: tail } : { own: tail, far: head };
}

export const ownPlace = ({ relation, forward }: Step): Place => (forward ? { head_of: relation } : { tail_of: relation });
export const farPlace = (step: Step): Place => ownPlace({ ...step, forward: !step.forward });

/** The steps among the parts, with those in choices but not those that lead on from a target. */
export function stepsIn(parts: Part[]): Step[] {
  return parts.flatMap((part) => (part.type === "choice" ? stepsIn(part.options.flat()) : part.type === "step" ? [part] : []));
}

/** What decides whether a row can be used. */
export interface Setting {
  model: ModelView;
  /** Whether the list of this name has any text. */
  hasList: (name: string) => boolean;
}

/** Why the query leaves out this row about an entity of one of these kinds; nothing if it does not. */
export function whyUnused(row: Step | Limit, kinds: string[], { model, hasList }: Setting): string | undefined {
  let targetKinds = kinds;
  if (row.type === "step") {
    const { own, far } = endsOf(model, row);
    if (!own.all_kinds.some((kind) => kinds.includes(kind))) return `Not used: this relation is for each ${own.caption}.`;
    targetKinds = far.all_kinds;
  }
  const { mode, names, list } = row.target;
  if (mode === "list" && !hasList(list)) return "Not used until the list has entries.";
  if (mode !== "named") return undefined;
  if (!names.length) return "Not used until a name is chosen.";
  const misfit = names.find(({ kind }) => kind && !targetKinds.includes(kind));
  return misfit && `Not used: ${misfit.name} does not fit here.`;
}

/** The parts without the rows that are not used, and without the options that this leaves empty. */
export function usedParts(parts: Part[], kinds: string[], setting: Setting): Part[] {
  const used: Part[] = [];
  for (const part of parts) {
    if (part.type === "choice") {
      const options = part.options.map((option) => usedParts(option, kinds, setting)).filter((option) => option.length);
      if (options.length) used.push({ ...part, options });
    } else if (!whyUnused(part, kinds, setting)) {
      const leadsOn = part.type === "step" && part.target.mode === "any";
      const further = leadsOn ? usedParts(part.target.parts, endsOf(setting.model, part).far.all_kinds, setting) : [];
      used.push({ ...part, target: { ...part.target, parts: further } });
    }
  }
  return used;
}

/** The kinds that an entity can have if it meets the parts, or nothing if they do not say. */
function forcedKinds(parts: Part[], model: ModelView): string[] | undefined {
  let forced: string[] | undefined;
  for (const part of parts) {
    if (part.negated || part.type === "limit") continue;
    const each = part.type === "step" ? [endsOf(model, part).own.all_kinds] : part.options.map((option) => forcedKinds(option, model));
    if (each.includes(undefined)) continue;
    const own = [...new Set(each.flat() as string[])];
    forced = forced?.filter((kind) => own.includes(kind)) ?? own;
  }
  return forced;
}

/** The kinds of the answers to a query that has these parts, and says nothing else of kinds. */
export function answerKinds(parts: Part[], model: ModelView): string[] {
  return forcedKinds(parts, model) ?? [...new Set(stepsIn(parts).flatMap((step) => endsOf(model, step).own.all_kinds))];
}
