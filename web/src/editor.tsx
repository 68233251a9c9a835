// The query as text, with completion, and with its fault marked where it is.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { api, indexAtByte, type Refusal } from "./api";
import { useRemote } from "./remote";
import { useSuggestions } from "./suggestions";

interface Props {
  text: string;
  error?: Refusal;
  onChange: (text: string) => void;
}

export function Editor({ text, error, onChange }: Props) {
  const [area, nextCursor] = [useRef<HTMLTextAreaElement>(null), useRef<number | null>(null)];
  const [typed, setTyped] = useState("");
  const completions = useRemote(typed ? (signal) => api.complete(typed, signal).then((found) => ({ ...found, typed })) : undefined, [typed], 60);
  const current = completions.value?.typed === typed ? completions.value : undefined;
  const start = indexAtByte(typed, current?.start ?? 0);
  function complete(option: string) {
    // The closing quote may be there already.
    const rest = text.slice(typed.length + Number(option.endsWith('"') && text[typed.length] === '"'));
    nextCursor.current = start + option.length;
    setTyped("");
    onChange(text.slice(0, start) + option + rest);
  }
  const options = typed.length > start ? (current?.options ?? []).filter((option) => option !== typed.slice(start)) : [];
  const suggestions = useSuggestions(options, (option) => <code>{option}</code>, complete);
  useLayoutEffect(() => {
    if (nextCursor.current !== null) area.current?.setSelectionRange(nextCursor.current, nextCursor.current);
    nextCursor.current = null;
  });
  function onInput({ value, selectionStart }: HTMLTextAreaElement) {
    setTyped(value.slice(0, selectionStart));
    suggestions.open();
    onChange(value);
  }
  const [from, to] = error?.span?.map((byte) => indexAtByte(text, byte)) ?? [text.length, text.length];
  return (
    <div class="editor">
      <label for="query">The same as text</label>
      <div class="field">
        {/* This copy gives the field its height, and shows the mark through it. */}
        <div class="backdrop" aria-hidden="true">
          {text.slice(0, from)}
          {error?.span && <mark>{text.slice(from, to)}</mark>}
          {text.slice(to)}{"\n"}
        </div>
        <textarea {...suggestions.field} id="query" ref={area} value={text} autocapitalize="off" placeholder='?x : relation(?x, "name")'
          aria-invalid={!!error?.span} aria-describedby="fault" onInput={(event) => onInput(event.currentTarget)}
          onClick={() => setTyped("")} onKeyUp={(event) => /^(ArrowLeft|ArrowRight|Home|End)$/.test(event.key) && setTyped("")} />
        {suggestions.list}
      </div>
      <p id="fault" class="problem" role="alert">{error?.message}</p>
    </div>
  );
}
