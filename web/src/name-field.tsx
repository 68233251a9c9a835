import { useState } from "preact/hooks";
import { api, type Match, type Place } from "./api";
import { useRemote } from "./remote";
import { useSuggestions } from "./suggestions";
import { counted, shortName } from "./words";

interface Props {
  label: string;
  placeholder: string;
  place: Place & { kind?: string };
  onChoose: (match: Match) => void;
  /** Gets a pasted text of several lines. */
  onPasteList?: (text: string) => void;
}

/** Completes the names of the entities that fit a place. */
export function NameField({ label, placeholder, place, onChoose, onPasteList }: Props) {
  const [text, setText] = useState("");
  const found = useRemote(text.trim() ? (signal) => api.search(text, place, signal) : undefined, [text, place], 40);
  const show = (match: Match) => (
    <>
      {match.name}{" "}
      <small>{match.matched !== match.name && `${match.matched} · `}{shortName(match.kind)} · {counted(match.degree, "edge")}</small>
    </>
  );
  const choose = (match: Match) => {
    setText("");
    onChoose(match);
  };
  const suggestions = useSuggestions(found.value?.matches ?? [], show, choose);
  function onPaste(event: ClipboardEvent) {
    const pasted = event.clipboardData?.getData("text") ?? "";
    if (onPasteList && /[\n\t]/.test(pasted.trim())) {
      event.preventDefault();
      onPasteList(pasted);
    }
  }
  const problem = found.error?.message ?? (found.value?.matches.length === 0 && !found.isLoading ? "No name like this fits here." : "");
  return (
    <span class="field">
      <input
        {...suggestions.field}
        role="combobox"
        aria-expanded={suggestions.isShown}
        aria-label={label}
        placeholder={placeholder}
        value={text}
        onInput={(event) => (setText(event.currentTarget.value), suggestions.open())}
        onFocus={suggestions.open}
        onPaste={onPaste}
      />
      {suggestions.list}
      <small class="problem" role="status">{problem}</small>
    </span>
  );
}
