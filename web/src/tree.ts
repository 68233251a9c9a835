// The builder's view of a query: a tree from the answer outward. Not every query is one.

import type { Condition, Operand, Outline, Place, Relation, Schema } from "./api";

/** Entities that are named, or a pasted list. */
export type Given = { type: "entities"; texts: string[] } | { type: "list"; name: string };

/** A variable and what must hold for it. */
export interface Thing {
  type: "thing";
  variable: string;
  kinds: string[];
  steps: Step[];
  tests: { negated: boolean; given: Given }[];
}

export interface Step {
  /** Whether this is an alternative to the step before, and no further demand. */
  or: boolean;
  negated: boolean;
  known: boolean;
  relation: string;
  /** Whether the thing is the relation's head. */
  forward: boolean;
  target: Given | Thing;
}

export const nothing = (): Given => ({ type: "entities", texts: [] });

/** Where a step's target stands, or with `own`, where the thing itself does. */
export function placeOf({ relation, forward }: Pick<Step, "relation" | "forward">, own = false): Place {
  return forward === own ? { head_of: relation } : { tail_of: relation };
}

export const kindsAt = (relation: Relation, isHead: boolean): string[] => (isHead ? relation.heads : relation.tails);

function variablesOf(thing: Thing): string[] {
  return [thing.variable, ...thing.steps.flatMap(({ target }) => (target.type === "thing" ? variablesOf(target) : []))];
}

export function newThing(kinds: string[], root?: Thing): Thing {
  const word = (kinds[0] ?? "").split(/[:/#]/).pop()!.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "_");
  const [stem, taken] = [word && word.length <= 20 ? word : "x", root ? variablesOf(root) : []];
  let variable = stem;
  for (let number = 2; taken.includes(variable); number++) variable = stem + number;
  return { type: "thing", variable, kinds, steps: [], tests: [] };
}

const isFilled = (target: Given | Thing): boolean => target.type !== "entities" || target.texts.length > 0;

function writeTarget(target: Given | Thing): string {
  if (target.type !== "entities") return target.type === "list" ? `$${target.name}` : `?${target.variable}`;
  const quoted = target.texts.map((text) => JSON.stringify(text)).join(", ");
  return target.texts.length === 1 ? quoted : `{${quoted}}`;
}

function writeRelation(name: string): string {
  return /^[A-Za-z_][\w>./-]*$/.test(name) && !/^(and|or|not|known|in)$/i.test(name) ? name : JSON.stringify(name);
}

/** The parts of the thing's conjunction. A step that is not filled in yet is left out. */
function writeParts(thing: Thing): string[] {
  const groups: string[][][] = [];
  for (const step of thing.steps) {
    if (!step.or || !groups.length) groups.push([]);
    if (!isFilled(step.target)) continue;
    const ends = [`?${thing.variable}`, writeTarget(step.target)];
    const atom = `${step.known ? "known " : ""}${writeRelation(step.relation)}(${(step.forward ? ends : ends.reverse()).join(", ")})`;
    const parts = [atom, ...(step.target.type === "thing" ? writeParts(step.target) : [])];
    groups.at(-1)!.push(step.negated ? [`not ${together(parts)}`] : parts);
  }
  const tests = thing.tests.filter((test) => isFilled(test.given)).map(({ negated, given }) => {
    const isOne = given.type === "entities" && given.texts.length === 1;
    return `?${thing.variable} ${negated ? (isOne ? "!=" : "not in") : "in"} ${writeTarget(given)}`;
  });
  return [...groups.flatMap((group) => (group.length > 1 ? [`(${group.map(together).join(" or ")})`] : group.flat())), ...tests];
}

const together = (parts: string[]): string => (parts.length > 1 ? `(${parts.join(", ")})` : parts.join(""));

export function toText(root: Thing): string {
  const parts = writeParts(root);
  return parts.length ? `?${root.variable} : ${parts.join(", ")}` : "";
}

class NoTree extends Error {}

function mentions(condition: Condition): string[] {
  if (condition.type === "other") throw new NoTree();
  const of = (operand: Operand) => (operand.type === "variable" ? [operand.name] : []);
  if (condition.type === "atom") return [...of(condition.head), ...of(condition.tail)];
  if (condition.type === "test") return [condition.variable, ...of(condition.other)];
  return condition.type === "not" ? mentions(condition.part) : condition.parts.flatMap(mentions);
}

const conjuncts = (condition: Condition): Condition[] => (condition.type === "and" ? condition.parts.flatMap(conjuncts) : [condition]);

/** The tree that means the same as the query, if there is one. */
export function fromOutline({ answer, condition }: Outline, schema: Schema): Thing | undefined {
  const seen = new Set<string>();
  const require = (holds: unknown) => {
    if (!holds) throw new NoTree();
  };
  const given = (operand: Operand): Given => {
    require(operand.type !== "variable");
    return operand as Given;
  };

  /** Takes the parts about `variable`, and all that hang on them, out of `pool`. */
  function take(variable: string, pool: Condition[]): Pick<Thing, "steps" | "tests"> {
    const own = pool.filter((part) => mentions(part).includes(variable));
    pool.splice(0, pool.length, ...pool.filter((part) => !own.includes(part)));
    const [steps, tests]: [Step[], Thing["tests"]] = [[], []];
    for (const part of own) {
      const inner = part.type === "not" ? part.part : part;
      if (inner.type === "test") tests.push({ negated: inner !== part, given: given(inner.other) });
      else if (part.type === "or") steps.push(...part.parts.map((one, at) => ({ ...onlyStep(variable, one), or: at > 0 })));
      else if (part.type === "atom") steps.push(stepOf(variable, part, pool));
      else {
        const step = onlyStep(variable, inner);
        require(!step.negated);
        steps.push({ ...step, negated: true });
      }
    }
    return { steps, tests };
  }

  function onlyStep(variable: string, whole: Condition): Step {
    const pool = conjuncts(whole);
    const { steps, tests } = take(variable, pool);
    require(steps.length === 1 && !tests.length && !pool.length);
    return steps[0]!;
  }

  function stepOf(variable: string, atom: Condition & { type: "atom" }, pool: Condition[]): Step {
    const forward = atom.head.type === "variable" && atom.head.name === variable;
    const [other, relation] = [forward ? atom.tail : atom.head, schema.relations.find(({ name }) => name === atom.relation)];
    require(relation);
    const target = other.type === "variable" ? thing(other.name, kindsAt(relation!, !forward), pool) : given(other);
    return { or: false, negated: false, known: atom.known, relation: atom.relation, forward, target };
  }

  function thing(variable: string, kinds: string[], pool: Condition[]): Thing {
    require(!seen.has(variable));
    seen.add(variable);
    return { type: "thing", variable, kinds, ...take(variable, pool) };
  }

  try {
    const pool = conjuncts(condition);
    const root = thing(answer, [], pool);
    const first = root.steps[0];
    require(first && !pool.length);
    return { ...root, kinds: kindsAt(schema.relations.find(({ name }) => name === first!.relation)!, first!.forward) };
  } catch (error) {
    if (error instanceof NoTree) return undefined;
    throw error;
  }
}
