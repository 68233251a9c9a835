// The other columns of an edge's or an entity's rows, one row to a line.

import type { Properties } from "./api";
import { counted } from "./words";

const SHOWN_AT_ONCE = 3;

const Row = ({ record }: { record: Properties }) => (
  <li class="note">
    {Object.entries(record).map(([name, value], at) => (
      <>{at > 0 && "; "}<i>{name}:</i> {[value].flat().join(", ")}</>
    ))}
  </li>
);

export function PropertyList({ records }: { records: (Properties | undefined)[] }) {
  const rows = records.flatMap((record) => (record ? [<Row record={record} />] : []));
  if (rows.length === 0) return null;
  return (
    <ul class="properties" aria-label="Properties">
      {rows.slice(0, SHOWN_AT_ONCE)}
      {rows.length > SHOWN_AT_ONCE && (
        <li>
          <details>
            <summary>{counted(rows.length - SHOWN_AT_ONCE, "more record")}</summary>
            <ul>{rows.slice(SHOWN_AT_ONCE)}</ul>
          </details>
        </li>
      )}
    </ul>
  );
}
