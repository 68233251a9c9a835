// A list of suggestions under a text field, by mouse or by keyboard.

import type { ComponentChildren } from "preact";
import { useEffect, useId, useLayoutEffect, useState } from "preact/hooks";

/** Enter takes the first suggestion without an arrow key. */
export function useSuggestions<T>(options: T[], show: (option: T) => ComponentChildren, choose: (option: T) => void) {
  const id = useId();
  const [isOpen, setOpen] = useState(false);
  const [active, setActive] = useState(-1);
  useLayoutEffect(() => setActive(0), [JSON.stringify(options)]);
  useEffect(() => document.getElementById(`${id}-${active}`)?.scrollIntoView({ block: "nearest" }), [active]);
  const isShown = isOpen && options.length > 0;

  const take = (option: T) => {
    setOpen(false);
    choose(option);
  };
  function onKeyDown(event: KeyboardEvent) {
    const option = options[active];
    if (!isShown) return;
    if (event.key === "ArrowDown") setActive((active + 1) % options.length);
    else if (event.key === "ArrowUp") setActive((Math.max(active, 0) + options.length - 1) % options.length);
    else if (event.key === "Escape") setOpen(false);
    else if (event.key === "Enter" && option !== undefined) take(option);
    else return;
    event.preventDefault();
  }

  return {
    open: () => setOpen(true),
    field: {
      "aria-autocomplete": "list" as const,
      "aria-controls": id,
      "aria-activedescendant": isShown && active >= 0 ? `${id}-${active}` : undefined,
      autocomplete: "off",
      spellcheck: false,
      onKeyDown,
      onBlur: () => setOpen(false),
    },
    isShown,
    list: (
      <ul class="suggestions" id={id} role="listbox" tabIndex={-1} hidden={!isShown} onMouseDown={(event) => event.preventDefault()}>
        {isShown && options.map((option, at) => (
          <li id={`${id}-${at}`} role="option" aria-selected={at === active} onClick={() => take(option)}>{show(option)}</li>
        ))}
      </ul>
    ),
  };
}
