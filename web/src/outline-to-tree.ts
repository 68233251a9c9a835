// From the server's outline of a query to the builder's tree, if there is one that means the same.

import type { Condition, ModelView, Operand, Outline } from "./api";
import { answerKinds, endsOf, newRow, newTarget, type Part, type Step, stepsIn, type Target, type Tree, whyUnused } from "./tree";

/** Its message names what the builder cannot show. */
class NoTree extends Error {}

const APART = "a condition that does not lead on from the answer";

function mentions(condition: Condition): string[] {
  const variables = (...operands: Operand[]) => operands.flatMap((operand) => (operand.type === "variable" ? [operand.name] : []));
  switch (condition.type) {
    case "other": throw new NoTree(condition.form);
    case "atom": return variables(condition.head, condition.tail);
    case "test": return [condition.variable, ...variables(condition.other)];
    case "kind": return [condition.variable];
    case "not": return mentions(condition.part);
    default: return condition.parts.flatMap(mentions);
  }
}

const conjuncts = (condition: Condition): Condition[] => (condition.type === "and" ? condition.parts.flatMap(conjuncts) : [condition]);

function given(operand: Operand): Target {
  if (operand.type === "variable") throw new NoTree("a comparison of two variables");
  return operand.type === "list" ? { ...newTarget(), mode: "list", list: operand.name } : { ...newTarget(), names: operand.named };
}

class Reader {
  private reached: string[];

  constructor(private outline: Outline) {
    this.reached = [outline.answer];
  }

  /** The parts about `variable` that the conditions amount to, with none left over. */
  all(variable: string, conditions: Condition[], isRequired = false): Part[] {
    const pool = new Set(conditions);
    const parts = this.take(variable, pool, isRequired);
    if (pool.size) throw new NoTree(APART);
    return parts;
  }

  /** Takes the conditions about `variable`, and all that hang on them, out of the pool. */
  private take(variable: string, pool: Set<Condition>, isRequired: boolean): Part[] {
    const own = [...pool].filter((condition) => mentions(condition).includes(variable));
    for (const condition of own) pool.delete(condition);
    return own.map((condition) => (condition.type === "atom" ? this.step(variable, condition, pool, isRequired) : this.closed(variable, condition)));
  }

  /** A part on which no condition outside it can hang. */
  private closed(variable: string, condition: Condition): Part {
    if (condition.type === "test") return { ...newRow(), type: "limit", target: given(condition.other) };
    if (condition.type === "or") return { ...newRow(), type: "choice", options: condition.parts.map((option) => this.all(variable, conjuncts(option))) };
    if (condition.type !== "not") throw new NoTree("a condition on a kind other than the answer's");
    const parts = this.all(variable, conjuncts(condition.part));
    if (parts.length === 1 && !parts[0]!.negated) return { ...parts[0]!, negated: true };
    return { ...newRow(), type: "choice", negated: true, options: [parts] };
  }

  private step(variable: string, atom: Condition & { type: "atom" }, pool: Set<Condition>, isRequired: boolean): Step {
    const forward = atom.head.type === "variable" && atom.head.name === variable;
    const other = forward ? atom.tail : atom.head;
    const target = other.type === "variable" ? this.any(other.name, pool, isRequired) : given(other);
    return { ...newRow(), type: "step", relation: atom.relation, forward, known: atom.known, target };
  }

  private any(variable: string, pool: Set<Condition>, isRequired: boolean): Target {
    if (this.reached.includes(variable)) throw new NoTree("a variable that is reached in two ways, as in a cycle");
    this.reached.push(variable);
    const isColumn = this.outline.other_answers.includes(variable);
    if (isColumn && !isRequired) throw new NoTree('a column from within "or" or "not"');
    return { ...newTarget(), mode: "any", variable, isColumn, parts: this.take(variable, pool, isRequired) };
  }
}

/** The builder would mark such a row as not used, though the query has it. */
function checkFit(parts: Part[], kinds: string[], model: ModelView): void {
  for (const part of parts) {
    if (part.type === "choice") checkFit(part.options.flat(), kinds, model);
    else if (whyUnused(part, kinds, { model, hasList: () => true })) throw new NoTree("a condition whose kinds do not fit");
    else if (part.type === "step") checkFit(part.target.parts, endsOf(model, part).far.all_kinds, model);
  }
}

/** The tree, or else what the query has that no tree can show. */
export function toTree(outline: Outline, model: ModelView): Tree | string {
  const conditions = conjuncts(outline.condition);
  const kindTest = conditions.find((condition) => condition.type === "kind" && condition.variable === outline.answer);
  try {
    const parts = new Reader(outline).all(outline.answer, conditions.filter((condition) => condition !== kindTest), true);
    if (!stepsIn(parts).length) throw new NoTree("a question with no relation");
    const kinds = kindTest?.type === "kind" ? [kindTest.kind] : answerKinds(parts, model);
    checkFit(parts, kinds, model);
    return { kinds, variable: outline.answer, parts };
  } catch (error) {
    if (error instanceof NoTree) return error.message;
    throw error;
  }
}
