import { useState } from "preact/hooks";
import { api, type Place } from "./api";
import { useRemote } from "./remote";
import { counted, grouped } from "./words";

const MOST_SHOWN = 50;

/** One member to a line, or a row of a spreadsheet. Commas part members only in a single line that has no space in them. */
export function membersOf(text: string): string[] {
  const isRow = /^\s*[^\s,;]+(\s*[,;]\s*[^\s,;]+)+[\s,;]*$/.test(text) && !text.trim().includes("\n") && !/\d,\d+-/.test(text);
  const members = text.split(isRow ? /[,;]/ : /[\r\n\t]/).map((member) => member.trim().replace(/^"(.*)"$/, "$1"));
  return [...new Set(members.filter(Boolean))];
}

interface Props {
  name: string;
  members: string[];
  place: Place;
  onChange: (members: string[]) => void;
}

/** A pasted list, with those of its members that the graph does not match. */
export function ListField({ name, members, place, onChange }: Props) {
  const [typed, setTyped] = useState("");
  const text = membersOf(typed).join("\n") === members.join("\n") ? typed : members.join("\n");
  const matched = useRemote(members.length ? (signal) => api.match(members, place, signal) : undefined, [members, place], 150);
  const unmatched = matched.value?.members.filter((member) => member.error) ?? [];
  function onInput(value: string) {
    setTyped(value);
    onChange(membersOf(value));
  }
  return (
    <div class="list">
      <textarea aria-label={`The list ${name}`} placeholder="Paste ids or names, one to a line" rows={4} spellcheck={false} value={text} onInput={(event) => onInput(event.currentTarget.value)} />
      <div role="status">
        {matched.error?.message}
        {matched.value && `${grouped(matched.value.members.length - unmatched.length)} of ${counted(matched.value.members.length, "entry", "entries")} matched.`}
        {unmatched.length > 0 && (
          <ul class="unmatched" aria-label="Not matched">
            {unmatched.slice(0, MOST_SHOWN).map(({ text, error }) => <li><b>{text}</b>: {error}</li>)}
            {unmatched.length > MOST_SHOWN && <li>and {grouped(unmatched.length - MOST_SHOWN)} more</li>}
          </ul>
        )}
      </div>
    </div>
  );
}
