// Choosing an entity by typing its name.

import { useLayoutEffect, useState } from "preact/hooks";
import { api, type NameView, type Place } from "./api";
import { useNewNames } from "./page";
import { useRemote } from "./remote";
import { useSuggestions } from "./suggestions";

interface Props {
  label: string;
  placeholder: string;
  place: Place;
  /** Whether a name that the graph lacks can be chosen too. */
  allowsNew?: boolean;
  onChoose: (name: NameView) => void;
  /** Gets a text that holds several names. */
  onList?: (text: string) => void;
}

/** What the user did with the text. It takes effect once the server has said what this very text names. */
type Act = "enter" | "leave" | "paste";

let isMouseDown = false;
addEventListener("mousedown", () => (isMouseDown = true), true);
for (const type of ["mouseup", "keydown"]) addEventListener(type, () => (isMouseDown = false), true);

/** Taking a name moves what is beside it, so a click that has begun must find its target first. A menu hides the release. */
function afterRelease(then: () => void): void {
  const LONGEST_PRESS = 1000;
  if (!isMouseDown) return then();
  function run() {
    clearTimeout(timer);
    removeEventListener("mouseup", run, true);
    then();
  }
  const timer = setTimeout(run, LONGEST_PRESS);
  addEventListener("mouseup", run, true);
}

export function NameField({ label, placeholder, place, allowsNew, onChoose, onList }: Props) {
  const [{ text, act }, setInput] = useState<{ text: string; act?: Act }>({ text: "" });
  const typed = { ...place, text, new_names: useNewNames(), allows_new: allowsNew };
  const found = useRemote(text.trim() ? (signal) => api.names(typed, signal) : undefined, [typed], { delay: 40 });
  function choose(name: NameView) {
    setInput({ text: "" });
    onChoose(name);
  }
  const show = (name: NameView) => <>{name.name} <small>{name.note}</small></>;
  const suggestions = useSuggestions(found.error ? [] : (found.last?.suggestions ?? []), show, choose);

  useLayoutEffect(() => {
    if (!act || found.isLoading) return;
    setInput({ text });
    if (!found.value) return;
    const { exact, is_list, suggestions: [likest] } = found.value;
    if (is_list && onList) onList(text);
    else if (act === "leave" && exact) choose(exact);
    else if (act === "enter" && likest && !is_list) choose(exact ?? likest);
  }, [act, found.isLoading]);

  function onKeyDown(event: KeyboardEvent) {
    // Unless one was picked with the arrow keys, the suggestions that are showing may be for fewer letters.
    if (event.key !== "Enter" || event.isComposing || suggestions.isPicked) return suggestions.field.onKeyDown(event);
    if (found.error) found.retry();
    setInput((old) => ({ ...old, act: "enter" }));
  }
  function onBlur() {
    suggestions.field.onBlur();
    // Going to another window is no choice.
    if (document.hasFocus()) afterRelease(() => setInput((old) => ({ ...old, act: old.act === "enter" ? "enter" : "leave" })));
  }
  // A field of one line would run the lines together.
  function onPaste(event: ClipboardEvent) {
    const pasted = event.clipboardData?.getData("text") ?? "";
    if (!onList || !/[\n\r\t]/.test(pasted.trim())) return;
    event.preventDefault();
    onList(pasted);
  }
  function onInput(event: InputEvent) {
    setInput({ text: (event.target as HTMLInputElement).value, act: event.inputType === "insertFromPaste" ? "paste" : undefined });
    suggestions.open();
  }
  const isHopeless = found.value?.suggestions.length === 0 && !found.value.is_list;
  const problem = found.error ? `${found.error.message} Enter tries again.` : isHopeless ? "No name like this fits here." : "Not used: choose a suggestion.";
  return (
    <span class="field">
      <input {...suggestions.field} role="combobox" aria-expanded={suggestions.isShown} aria-label={label} placeholder={placeholder} value={text}
        onInput={onInput} onFocus={suggestions.open} onBlur={onBlur} onKeyDown={onKeyDown} onPaste={onPaste} />
      {suggestions.list}
      {text.trim() && <small class={found.error || isHopeless ? "problem" : "problem unless-focused"} role="status">{problem}</small>}
    </span>
  );
}

/** A name that was chosen. */
export function Chip({ name, title, onRemove }: { name: string; title?: string; onRemove: () => void }) {
  return (
    <span class="chip" title={title}>
      {name}
      <button class="quiet" aria-label={`Remove ${name}`} onClick={onRemove}>×</button>
    </span>
  );
}
