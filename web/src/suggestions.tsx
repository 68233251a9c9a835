// A list of suggestions under a text field, by mouse or by keyboard.

import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";

/** The room between the list and the window's side. */
const MARGIN = 8;

/** Enter takes the first suggestion without an arrow key. */
export function useSuggestions<T>(options: T[], show: (option: T) => ComponentChildren, choose: (option: T) => void) {
  const [id, list] = [useId(), useRef<HTMLUListElement>(null)];
  const [isOpen, setOpen] = useState(false);
  // A pick holds only among the options that it was made from.
  const [pick, setPick] = useState<{ at: number; among: string }>();
  const among = JSON.stringify(options);
  const isShown = isOpen && options.length > 0;
  const isPicked = isShown && pick?.among === among;
  const active = isPicked ? pick.at : 0;

  useLayoutEffect(() => {
    const element = list.current;
    if (!element || !isShown) return;
    element.style.left = "0";
    const overflow = element.getBoundingClientRect().right + MARGIN - document.documentElement.clientWidth;
    element.style.left = `${-Math.max(0, overflow)}px`;
    if (isPicked) element.children[active]?.scrollIntoView({ block: "nearest" });
  });

  function open() {
    setOpen(true);
    setPick(undefined);
  }
  function take(option: T) {
    setOpen(false);
    choose(option);
  }
  function onKeyDown(event: KeyboardEvent) {
    if (!isShown || event.isComposing) return;
    if (event.key === "ArrowDown") setPick({ at: (active + 1) % options.length, among });
    else if (event.key === "ArrowUp") setPick({ at: (active + options.length - 1) % options.length, among });
    else if (event.key === "Escape") setOpen(false);
    else if (event.key === "Enter") take(options[active]!);
    else return;
    event.preventDefault();
  }

  return {
    open,
    field: {
      "aria-autocomplete": "list" as const,
      "aria-controls": id,
      "aria-activedescendant": isShown ? `${id}-${active}` : undefined,
      autocomplete: "off",
      spellcheck: false,
      onKeyDown,
      onBlur: () => setOpen(false),
    },
    isShown,
    isPicked,
    list: (
      <ul class="suggestions" id={id} ref={list} role="listbox" tabIndex={-1} hidden={!isShown} onMouseDown={(event) => event.preventDefault()}>
        {isShown && options.map((option, at) => (
          <li id={`${id}-${at}`} role="option" aria-selected={at === active} onClick={() => take(option)}>{show(option)}</li>
        ))}
      </ul>
    ),
  };
}
