// What a row of the builder leads to: some names, a pasted list, or any entity.

import { textOf } from "./address";
import type { NameView, Place } from "./api";
import { ListField } from "./list-field";
import { Chip, NameField } from "./name-field";
import { usePage } from "./page";
import type { Target } from "./tree";

/** The new text of a list. */
export interface Pasted {
  name: string;
  text: string;
  /** Whether it was entered in the list's own field. */
  isTyped?: boolean;
}

interface Props {
  target: Target;
  label: string;
  place: Place;
  allowsAny?: boolean;
  onChange: (target: Target, pasted?: Pasted) => void;
}

export function TargetFields({ target, label, place, allowsAny, onChange }: Props) {
  const { lists } = usePage().address;
  const { mode, names } = target;
  const listText = textOf(lists, target.list);
  // What stands between the quotes of a name, which is JSON.
  const namesAsLines: string[] = names.map(({ written }) => JSON.parse(written));

  function becomeList(lines: string[]) {
    let name = target.list || "list";
    for (let number = 2; !target.list && Object.hasOwn(lists, name); number++) name = `list${number}`;
    onChange({ ...target, mode: "list", list: name }, { name, text: lines.join("\n") });
  }
  function chooseMode(mode: Target["mode"]) {
    if (mode === "list") becomeList(listText ? [listText] : namesAsLines);
    else onChange({ ...target, mode });
  }
  function addName({ name, kind, written }: NameView) {
    onChange({ ...target, names: [...names.filter((old) => old.written !== written), { name, kind, written }] });
  }
  return (
    <>
      <select aria-label="Target" value={mode} onChange={(event) => chooseMode(event.currentTarget.value as Target["mode"])}>
        <option value="named">named</option>
        <option value="list">in a list</option>
        {allowsAny && <option value="any">any…</option>}
      </select>
      {mode === "named" && (
        <span class="names">
          {names.map((own) => <Chip name={own.name} title={own.written} onRemove={() => onChange({ ...target, names: names.filter((other) => other !== own) })} />)}
          <NameField key="field" label={label} placeholder={names.length ? "or this name" : "type a name"} place={place} onChoose={addName}
            onList={(text) => becomeList([...namesAsLines, text])} />
        </span>
      )}
      {mode === "list" && (
        <ListField label={`The list ${target.list}`} text={listText} place={place} onChange={(text) => onChange(target, { name: target.list, text, isTyped: true })} />
      )}
    </>
  );
}
