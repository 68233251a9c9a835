// What the model knows, and how well it predicts each relation.

import { api, type Metrics, type Schema } from "./api";
import { type Arrow, type Box, Drawing } from "./drawing";
import { useRemote } from "./remote";
import { counted, grouped, kindsName, shortened, shortName, verb } from "./words";

const MOST_KINDS = 16;
const MOST_NAMES = 3;
/** With fewer ranks than this, a figure is a rough guess. */
const FEW_RANKS = 50;

/** The busiest kinds lie inside, and the others on an ellipse around them, each near its neighbours. */
function SchemaPicture({ schema }: { schema: Schema }) {
  const kinds = [...schema.kinds].sort((a, b) => b.entities - a.entities).slice(0, MOST_KINDS);
  const links = new Map<string, { ends: [number, number]; names: string[]; isOneWay: boolean }>();
  for (const relation of schema.relations) {
    const numbers = (names: string[]) => names.map((name) => kinds.findIndex((kind) => kind.name === name)).filter((at) => at >= 0);
    for (const ends of numbers(relation.heads).flatMap((head) => numbers(relation.tails).map((tail): [number, number] => [head, tail]))) {
      const link = links.get(ends.join()) ?? { ends, names: [], isOneWay: false };
      links.set(ends.join(), { ends, names: [...link.names, shortened(verb(relation), 22)], isOneWay: link.isOneWay || !relation.symmetric });
    }
  }

  const between = [...links.values()].map(({ ends }) => ends).filter(([a, b]) => a !== b);
  const neighbours = (kind: number) => new Set(between.filter((ends) => ends.includes(kind)).flat()).size;
  const order = kinds.map((_, at) => at).sort((a, b) => neighbours(b) - neighbours(a));
  const centre = kinds.length > 5 ? 1 : 0;
  const radius = Math.max(150, 27 * kinds.length);
  const at = (kind: number): [number, number] => {
    const angle = Math.PI * (1 + (2 * (order.indexOf(kind) - centre)) / (kinds.length - centre));
    return order.indexOf(kind) < centre ? [0, 0] : [1.55 * radius * Math.cos(angle), radius * Math.sin(angle)];
  };
  const length = () => between.reduce((sum, [a, b]) => sum + (at(a)[0] - at(b)[0]) ** 2 + (at(a)[1] - at(b)[1]) ** 2, 0);
  const swap = (a: number, b: number) => ([order[a], order[b]] = [order[b]!, order[a]!]);
  for (let round = 0; round < 4; round++) {
    for (let a = centre; a < order.length; a++) {
      for (let b = a + 1; b < order.length; b++) {
        const before = length();
        swap(a, b);
        if (length() >= before) swap(a, b);
      }
    }
  }

  const boxes = kinds.map((kind, number): Box => ({ x: at(number)[0], y: at(number)[1], title: shortName(kind.name), note: counted(kind.entities, "entity", "entities") }));
  const arrows = [...links.values()].map(({ ends: [a, b], names, isOneWay }): Arrow => {
    const lines = names.length > MOST_NAMES ? [...names.slice(0, MOST_NAMES - 1), `and ${names.length - MOST_NAMES + 1} more`] : names;
    const bend = a === b ? -boxes[a]!.y : links.has([b, a].join()) ? 36 : 0;
    return { from: boxes[a]!, to: boxes[b]!, lines, bend, colour: "ink", hasHead: isOneWay };
  });
  return <Drawing name="schema" boxes={boxes} arrows={arrows}>{schema.kinds.length > MOST_KINDS && `The ${MOST_KINDS} largest of ${schema.kinds.length} kinds.`}</Drawing>;
}

export function ModelView({ schema }: { schema: Schema }) {
  const accuracy = useRemote(api.accuracy, []);
  const measured = new Map<string, Metrics>(Object.entries(accuracy.value?.relations ?? {}));
  const relations = [...schema.relations].sort((a, b) => (measured.get(b.name)?.hits10 ?? -1) - (measured.get(a.name)?.hits10 ?? -1));
  const sum = (counts: number[]) => counts.reduce((total, count) => total + count, 0);
  return (
    <>
      <h2>What the graph holds</h2>
      <p>
        {counted(sum(schema.kinds.map((kind) => kind.entities)), "entity", "entities")} of {counted(schema.kinds.length, "kind")}, joined by{" "}
        {counted(sum(relations.map((relation) => relation.edges)), "edge")} of {counted(relations.length, "relation")}.
      </p>
      <SchemaPicture schema={schema} />
      <h2>Which predictions deserve trust</h2>
      <p>Some edges were hidden from training. This is how often the model puts a hidden edge among its top 10 guesses for one end, given the other.</p>
      {accuracy.error && <p class="problem">{accuracy.error.message}</p>}
      <div class="scroll">
        <table aria-label="Accuracy by relation" aria-busy={accuracy.isLoading}>
          <thead>
            <tr><th>From</th><th>Relation</th><th>To</th><th class="number">Edges</th><th>In the top 10</th><th class="number" title="Mean reciprocal rank">MRR</th><th class="number">Tests</th></tr>
          </thead>
          <tbody>
            {relations.map((relation) => {
              const own = measured.get(relation.name);
              return (
                <tr key={relation.name}>
                  <td>{kindsName(relation.heads)}</td>
                  <th title={relation.name}>{verb(relation)}{relation.alias && <small> {relation.name}</small>}</th>
                  <td>{kindsName(relation.tails)}</td>
                  <td class="number">{grouped(relation.edges)}</td>
                  <td class="score">{own ? <><meter value={own.hits10} aria-hidden="true" /> {Math.round(100 * own.hits10)}%</> : accuracy.value && <span class="note">not measured</span>}</td>
                  <td class="number">{own?.mrr.toFixed(2)}</td>
                  <td class="number">{own && own.count < FEW_RANKS && <span class="tag">few</span>} {own && grouped(own.count)}</td>
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
    </>
  );
}
