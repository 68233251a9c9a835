// The other columns of an edge's or an entity's rows, one row to a line.

import type { PropertyView } from "./api";
import { Citations } from "./sources";
import { counted } from "./words";

const SHOWN_AT_ONCE = 3;

const Row = ({ record }: { record: PropertyView[] }) => (
  <li class="note">
    {record.map(({ name, values }, at) => <>{at > 0 && "; "}<i>{name}:</i> <Citations property={name} text={values.join(", ")} /></>)}
  </li>
);

export function PropertyList({ records }: { records: PropertyView[][] }) {
  const rows = records.map((record) => <Row record={record} />);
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
