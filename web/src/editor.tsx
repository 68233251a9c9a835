// The query as text, with completion, and with its fault marked where it is.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { api, indexAtByte } from "./api";
import { useRemote } from "./remote";
import type { Refusal } from "./server";
import { useSuggestions } from "./suggestions";

interface Props {
  text: string;
  /** A refusal with a place in the text. */
  error?: Refusal;
  onChange: (text: string) => void;
}

export function Editor({ text, error, onChange }: Props) {
  const [area, nextCursor] = [useRef<HTMLTextAreaElement>(null), useRef<number | null>(null)];
  const [typed, setTyped] = useState("");
  // The Back button changes the text with no key pressed.
  const isTyping = typed !== "" && text.startsWith(typed);
  const found = useRemote(isTyping ? (signal) => api.complete(typed, text.slice(typed.length), signal) : undefined, [text, typed], { delay: 60 }).value;
  const [start, end] = [indexAtByte(text, found?.start ?? 0), indexAtByte(text, found?.end ?? 0)];
  function complete(option: string) {
    nextCursor.current = start + option.length;
    setTyped("");
    onChange(text.slice(0, start) + option + text.slice(end));
  }
  const options = typed.length > start ? (found?.options ?? []).filter((option) => option !== text.slice(start, end)) : [];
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
      <label for="query">The same as text, where Cypher and SPARQL work too</label>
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
