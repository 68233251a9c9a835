// What the model knows, and how well it predicts each relation.

import { api, type Judged, type ModelView, type RelationView } from "./api";
import { Drawing } from "./drawing";
import type { Arrow, Diagram } from "./layout";
import { usePage } from "./page";
import { Progress, useRemote } from "./remote";
import { counted, grouped } from "./words";

const MOST_KINDS = 16;
const MOST_NAMES = 4;

/** The kinds with most relations, so many of them, and one arrow for all relations from one to another. */
function schemaDiagram(model: ModelView, count: number): Diagram {
  const relationCount = (kind: string) => model.relations.filter(({ head, tail }) => [...head.kinds, ...tail.kinds].includes(kind)).length;
  const kinds = [...model.kinds].sort((a, b) => relationCount(b.name) - relationCount(a.name)).slice(0, count);
  const arrows: Arrow[] = [];
  for (const { name: from } of kinds) {
    for (const { name: to } of kinds) {
      const own = model.relations.filter(({ head, tail }) => head.kinds.includes(from) && tail.kinds.includes(to));
      const label = own.map(({ caption }) => caption);
      if (label.length > MOST_NAMES) label.splice(MOST_NAMES - 1, Infinity, `and ${label.length - MOST_NAMES + 1} more`);
      if (own.length) arrows.push({ from, to, label, look: { colour: "ink" }, hasHead: own.some(({ symmetric }) => !symmetric) });
    }
  }
  const boxes = kinds.map(({ name, caption, entities }) => ({ id: name, title: caption, note: counted(entities, "entity", "entities") }));
  return { boxes, arrows, caption: kinds.length < model.kinds.length ? `Drawn: the ${kinds.length} of ${model.kinds.length} kinds with most relations.` : undefined };
}

export function AboutModel() {
  const { model } = usePage();
  const accuracy = useRemote(api.accuracy, []);
  const tests = new Map(Object.entries(accuracy.value?.relations ?? {}));
  const relations = [...model.relations].sort((a, b) => (tests.get(b.name)?.hits10 ?? -1) - (tests.get(a.name)?.hits10 ?? -1));
  const sum = (counts: number[]) => counts.reduce((total, count) => total + count, 0);
  return (
    <>
      <h2>What the graph holds</h2>
      <p>
        {counted(sum(model.kinds.map((kind) => kind.entities)), "entity", "entities")} of {counted(model.kinds.length, "kind")}, joined by{" "}
        {counted(sum(relations.map((relation) => relation.edges)), "edge")} of {counted(relations.length, "relation")}.
      </p>
      <Drawing name="schema" versions={[schemaDiagram(model, MOST_KINDS)]} />
      <h2>Which predictions deserve trust</h2>
      <p>
        Some edges were hidden from training. This is how often the model's vectors put a hidden edge among their top 10 guesses for one end, given the
        other. Each edge is tested from both ends. Where a relation has many hidden edges, a random sample of them is tested. Brackets hold 95% intervals.
        “By degree alone” is how often the top 10 would hold the edge if the best-connected candidates always came first.
      </p>
      <Progress remote={accuracy} />
      <table class="accuracy" aria-label="Accuracy by relation">
        <thead>
          <tr>
            <th>From</th><th>Relation</th><th>To</th><th class="number">Edges</th><th class="number">In the top 10</th>
            <th class="number">By degree alone</th>
            <th class="number" title="Mean reciprocal rank">MRR</th><th class="number">Tested edges</th>
          </tr>
        </thead>
        <tbody>{relations.map((relation) => <Row key={relation.name} relation={relation} test={tests.get(relation.name)} isMeasured={!!accuracy.value} />)}</tbody>
      </table>
    </>
  );
}

function Interval({ ends, show }: { ends?: [number, number]; show: (value: number) => string }) {
  return ends ? <span class="note">({ends.map(show).join("–")})</span> : null;
}

/** A narrow window has no headings, and shows each cell's `data-heading` in it. */
function Row({ relation, test, isMeasured }: { relation: RelationView; test?: Judged; isMeasured: boolean }) {
  return (
    <tr>
      <td>{relation.head.caption}</td>
      <th>{relation.caption}{relation.caption !== relation.name.replaceAll("_", " ") && <small> {relation.name}</small>}</th>
      <td>{relation.tail.caption}</td>
      <td class="number" data-heading="Edges">{grouped(relation.edges)}</td>
      <td class="number" data-heading="In the top 10">
        {test ? <><meter class="known" value={test.hits10} aria-hidden="true" /><span class="figure">{Math.round(100 * test.hits10)}%</span></> : isMeasured && "not measured"}{" "}
        <Interval ends={test?.intervals.hits10} show={(value) => (100 * value).toFixed(0)} />
      </td>
      <td class="number" data-heading="By degree alone">{test?.by_degree && `${Math.round(100 * test.by_degree.hits10)}%`}</td>
      <td class="number" data-heading="MRR">
        {test?.mrr.toFixed(2)} <Interval ends={test?.intervals.mrr} show={(value) => value.toFixed(2)} />
      </td>
      <td class="number" data-heading="Tested edges">
        {test?.few_edges && <span class="tag">few</span>} {test && grouped(test.count)}
        {test && test.count < test.held_out && <span class="note"> of {grouped(test.held_out)}</span>}
      </td>
    </tr>
  );
}
