import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

/** A summary that opens. After its start, only the user opens and closes it. */
export function Unfolding({ summary, startsOpen, children }: { summary: string; startsOpen: boolean; children: ComponentChildren }) {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {children}
    </details>
  );
}
