// For a question with a list: whether to rank its answers by enrichment, and against which background.

import { asking } from "./address";
import { ListField } from "./list-field";
import { usePage } from "./page";
import { Unfolding } from "./unfolding";

export function Ranking() {
  const { address: { isEnrichment, background }, go } = usePage();
  return (
    <div class="extra">
      <label>
        <input type="checkbox" checked={isEnrichment} onChange={(event) => go(asking({ isEnrichment: event.currentTarget.checked }))} />{" "}
        Rank by enrichment <span class="note">Which answers does the list reach more often than chance would have it?</span>
      </label>
      {isEnrichment && (
        <Unfolding summary="Background" startsOpen={!!background}>
          <p class="note">If the list was chosen from fewer than all, such as the genes that an assay could detect, paste those here.</p>
          <ListField label="The background" text={background} place={{}} onChange={(background) => go(asking({ background }), "background")} />
        </Unfolding>
      )}
    </div>
  );
}
