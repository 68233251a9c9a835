import { api, type Place } from "./api";
import { useNewNames } from "./page";
import { Awaited, useRemote } from "./remote";
import { grouped } from "./words";

const MOST_SHOWN = 50;

interface Props {
  label: string;
  text: string;
  place: Place;
  onChange: (text: string) => void;
}

/** A pasted list, with those of its entries that the graph does not match. */
export function ListField({ label, text, place, onChange }: Props) {
  const typed = { ...place, text, new_names: useNewNames() };
  const report = useRemote(text.trim() ? (signal) => api.list(typed, signal) : undefined, [typed], { delay: 150 });
  return (
    <div class="list">
      <textarea aria-label={label} placeholder="Paste ids or names, on lines or with commas" rows={4} spellcheck={false} value={text}
        onInput={(event) => onChange(event.currentTarget.value)} />
      <Awaited remote={report}>
        {({ summary, unmatched }) => {
          const faults = Object.entries(unmatched);
          return (
            <div role="status">
              {summary}
              {faults.length > 0 && (
                <ul class="unmatched" aria-label="Not matched">
                  {faults.slice(0, MOST_SHOWN).map(([entry, cause]) => <li><b>{entry}</b>: {cause}</li>)}
                  {faults.length > MOST_SHOWN && <li>and {grouped(faults.length - MOST_SHOWN)} more</li>}
                </ul>
              )}
            </div>
          );
        }}
      </Awaited>
    </div>
  );
}
