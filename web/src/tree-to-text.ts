// From the builder's tree to a query. The server has already quoted each name.

import type { ModelView } from "./api";
import { answerKinds, endsOf, type Part, relationOf, type Setting, type Step, stepsIn, type Target, type Tree, usedParts } from "./tree";

const together = (conditions: string[]): string => (conditions.length > 1 ? `(${conditions.join(", ")})` : conditions[0]!);
const anyOf = (conditions: string[]): string => (conditions.length > 1 ? `(${conditions.join(" or ")})` : conditions[0]!);

function given({ mode, list, names }: Target): string {
  if (mode === "list") return `$${list}`;
  const written = names.map((name) => name.written).join(", ");
  return names.length === 1 ? written : `{${written}}`;
}

function chosenVariables(parts: Part[]): string[] {
  return stepsIn(parts).flatMap(({ target }) => [target.variable, ...chosenVariables(target.parts)]);
}

class Writer {
  /** The variables that answers show, besides the first. */
  readonly columns: string[] = [];

  constructor(private model: ModelView, private taken: string[]) {}

  kind(name?: string) {
    return this.model.kinds.find((kind) => kind.name === name);
  }

  variable(chosen: string, kinds: string[]): string {
    if (chosen) return `?${chosen}`;
    const stem = this.kind(kinds[0])?.variable ?? "x";
    let name = stem;
    for (let number = 2; this.taken.includes(name); number++) name = stem + number;
    this.taken.push(name);
    return `?${name}`;
  }

  /** `isRequired` holds outside every `not` and `or`. Only there does each answer have a value for a variable. */
  conditions(parts: Part[], subject: string, isRequired: boolean): string[] {
    const conditions: string[] = [];
    for (const part of parts) {
      if (part.type === "limit") {
        const isOne = part.target.mode === "named" && part.target.names.length === 1;
        conditions.push(`${subject} ${part.negated ? (isOne ? "!=" : "not in") : "in"} ${given(part.target)}`);
        continue;
      }
      const own = part.type === "step"
        ? this.step(part, subject, isRequired && !part.negated)
        : [anyOf(part.options.map((option) => together(this.conditions(option, subject, false))))];
      conditions.push(...(part.negated ? [`not ${together(own)}`] : own));
    }
    return conditions;
  }

  private step(step: Step, subject: string, isRequired: boolean): string[] {
    const { target } = step;
    const object = target.mode === "any" ? this.variable(target.variable, endsOf(this.model, step).far.kinds) : given(target);
    if (target.mode === "any" && target.isColumn && isRequired) this.columns.push(object);
    const ends = step.forward ? [subject, object] : [object, subject];
    const atom = `${step.known ? "known " : ""}${relationOf(this.model, step).written}(${ends.join(", ")})`;
    return [atom, ...this.conditions(target.parts, object, isRequired)];
  }
}

/** Empty until some step is used. */
export function toText(tree: Tree, setting: Setting): string {
  const parts = usedParts(tree.parts, tree.kinds, setting);
  if (!stepsIn(parts).length) return "";
  const writer = new Writer(setting.model, [tree.variable, ...chosenVariables(parts)]);
  const answer = writer.variable(tree.variable, tree.kinds);
  const conditions = writer.conditions(parts, answer, true);
  // A relation can have several kinds at one end.
  if (answerKinds(parts, setting.model).some((kind) => !tree.kinds.includes(kind))) {
    conditions.push(anyOf(tree.kinds.map((kind) => answer + writer.kind(kind)!.test)));
  }
  return `${[answer, ...writer.columns].join(", ")} : ${conditions.join(", ")}`;
}
