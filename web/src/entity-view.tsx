// One entity's own view, or how it connects to another.

import { useState } from "preact/hooks";
import { askingText } from "./address";
import { api, type ConnectionView, type DescriptionView } from "./api";
import { Facts, Members } from "./evidence";
import { Chip, NameField } from "./name-field";
import { EntityLink, Link, usePage, Warnings } from "./page";
import { Edge, Reasons } from "./proof";
import { ConnectionGraph } from "./proof-graph";
import { Awaited, useRemote } from "./remote";

const FIRST_TYPES = 10;
const MOST_TYPES = 250;
const SHARED_RELATIONS = 3;

export function LookUpView() {
  const { address: { entity, other }, go } = usePage();
  const [top, setTop] = useState(FIRST_TYPES);
  const described = useRemote(entity && !other ? (signal) => api.entity(entity, signal) : undefined, [entity]);
  const connected = useRemote(entity && other ? (signal) => api.connection(entity, other, top, signal) : undefined, [entity, other], { extent: top });
  const startName = described.value?.subject.name ?? connected.value?.start.name ?? entity;
  return (
    <>
      <section class="question row" aria-label="Look up">
        Look up
        {entity
          ? <Chip name={startName} title={entity} onRemove={() => go({ entity: other, other: "" })} />
          : <NameField label="Look up" placeholder="any name or id" place={{}} onChoose={({ id }) => go({ entity: id })} />}
        {entity && "and how it connects to"}
        {entity && (other
          ? <Chip name={connected.value?.end.name ?? other} title={other} onRemove={() => go({ other: "" })} />
          : <NameField label="Connect to" placeholder="another name" place={{}} onChoose={({ id }) => go({ other: id })} />)}
      </section>
      {!entity && <p class="note">See what the graph holds about one entity, its likeliest missing edges, and the paths to any other.</p>}
      <Awaited remote={described}>{(description) => <Description description={description} />}</Awaited>
      <Awaited remote={connected}>{(connection) => <Connection connection={connection} onMore={top < MOST_TYPES ? () => setTop(5 * top) : undefined} />}</Awaited>
    </>
  );
}

function Description({ description: { subject, synonyms, relations, similar, warnings } }: { description: DescriptionView }) {
  return (
    <>
      <h2 class="name">{subject.name} <small>{subject.id !== subject.name && subject.id}</small></h2>
      <Facts subject={subject} />
      {synonyms.length > 0 && <p class="note">Also called: {synonyms.join("; ")}</p>}
      <Warnings texts={warnings} />
      <div class="columns wide-first">
        <section aria-label="Edges">
          <h2>Its edges <small>and the likeliest that the graph lacks, which are hypotheses</small></h2>
          {relations.map(({ way, count, known, has_more, predicted, query }) => (
            <div class="entry" role="group" aria-label={way}>
              <h3>{way} <small>{count} · <Link to={{ ...askingText(query), assume: [] }}>all, with proofs</Link></small></h3>
              {known.length > 0 && <p><span class="tag">known</span> <Members members={known} />{has_more && "; …"}</p>}
              {predicted.length > 0 && <p><span class="tag predicted">predicted</span> <Members members={predicted} /></p>}
            </div>
          ))}
        </section>
        <section aria-label="Most like it">
          <h2>Most like it <small>by the cosine of their vectors, with the neighbours that both have</small></h2>
          {!similar.length && <p class="note">It is the only one of its kind.</p>}
          {similar.map(({ entity, cosine, shared }) => (
            <div class="entry">
              <h3><EntityLink entity={entity} /> <small>{cosine} · <Link to={{ other: entity.id }}>how they connect</Link></small></h3>
              {shared.slice(0, SHARED_RELATIONS).map((text) => <p class="note">{text}</p>)}
            </div>
          ))}
        </section>
      </div>
    </>
  );
}

function Connection({ connection, onMore }: { connection: ConnectionView; onMore?: () => void }) {
  const { start, end, edges, summary, types, has_more, warnings } = connection;
  return (
    <div class="columns">
      <section class="proofs" aria-label="Connection">
        <h2>From <EntityLink entity={start} /> to <EntityLink entity={end} /></h2>
        <Warnings texts={warnings} />
        {edges.length ? <ul aria-label="Edges">{edges.map((edge) => <li><Edge edge={edge} /></li>)}</ul> : <p>No edge joins them.</p>}
        <p>{summary}</p>
        <Reasons label="Types of path" reasons={types} openCount={3} />
        {has_more && onMore && <button onClick={onMore}>Show more</button>}
      </section>
      {edges.length + types.length > 0 && <div class="evidence"><ConnectionGraph connection={connection} /></div>}
    </div>
  );
}
