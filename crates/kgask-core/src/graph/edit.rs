//! A graph with a few edges added and removed, made in one pass and with no sorting.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::change::Resolved;
use super::edges::Entry;
use super::{
    Change, EntityId, Graph, Intake, Node, Properties, RawGraph, RawProperties, Split, Strings, Triple, hold_out, kinds,
};
use crate::Result;
use crate::base::error::GraphFault;

/// How the entities of one graph are numbered in another. Their order is the same in both.
#[derive(Default)]
pub(crate) struct Renumbering(Vec<EntityId>);

impl Renumbering {
    const ABSENT: EntityId = EntityId(u32::MAX);

    #[inline]
    pub fn of(&self, entity: EntityId) -> Option<EntityId> {
        self.0.get(entity.index()).copied().filter(|&place| place != Self::ABSENT)
    }

    /// For an entity that both graphs have.
    #[inline]
    pub fn of_kept(&self, entity: EntityId) -> EntityId {
        self.0[entity.index()]
    }

    pub fn of_edge(&self, edge: Triple) -> Option<Triple> {
        Some(Triple { head: self.of(edge.head)?, tail: self.of(edge.tail)?, ..edge })
    }

    /// The same, but without the entities that do not become one of the ascending `kept`.
    pub fn only_to(&self, kept: &[EntityId]) -> Self {
        let mut kept = kept.iter().peekable();
        let mut places = self.0.clone();
        for place in places.iter_mut().filter(|place| **place != Self::ABSENT) {
            while kept.next_if(|&&other| other < *place).is_some() {}
            if kept.peek() != Some(&&*place) {
                *place = Self::ABSENT;
            }
        }
        Self(places)
    }
}

/// A changed graph, and how it differs from the old one.
pub(crate) struct Edited {
    pub graph: Graph,
    pub to_new: Renumbering,
    pub to_old: Renumbering,
    /// For each row of its edges, the index of the old graph's row.
    pub old_rows: Vec<Option<u32>>,
    /// The edges that are now to be learned, in the new numbers.
    pub added: Vec<Triple>,
    /// How many of those were held out before.
    pub were_held_out: usize,
    /// The edges that it no longer has, in the old numbers.
    pub removed: Vec<Triple>,
    /// How many edges to add had been learned already.
    pub already_there: usize,
    /// What looks like a mistake in the change.
    pub warnings: Vec<String>,
}

impl Graph {
    /// This graph with the change, for a model that has learned the splits up to `learned`.
    ///
    /// Added edges join the training split, so an edge that was held out can test the model no longer. An entity that
    /// is left with no edge goes. An edge that is both removed and added stays, with only its new properties.
    pub(crate) fn edited(&self, change: &Change, learned: Split) -> Result<Edited> {
        let resolved = change.resolve(self)?;
        let (mut added, mut removed, mut moving) = (Vec::new(), resolved.removed.clone(), Vec::new());
        hold_out::remove(&mut removed, &resolved.added);
        for &edge in &resolved.added {
            match self.split_of(edge) {
                Some(split) if split <= learned => continue,
                Some(_) => moving.push(edge),
                None => {}
            }
            added.push(edge);
        }
        let leaving = [&removed[..], &moving].concat();

        let mut relations = self.relations.clone();
        for edge in &added {
            relations[edge.relation.index()].counts[Split::Train as usize] += 1;
        }
        for &edge in &leaving {
            relations[edge.relation.index()].counts[self.split_of(edge).expect("the graph has it") as usize] -= 1;
        }
        for (new, old) in relations.iter().zip(&self.relations) {
            if (new.counts[0] == 0) != (old.counts[0] == 0) || new.edges() == 0 {
                let (relation, gains) = (new.name.clone(), new.counts[0] > 0);
                return Err(GraphFault::RelationComesOrGoes { relation, gains }.into());
            }
        }

        let order = self.entities_after(&resolved, &added, &leaving);
        let mut places = vec![Renumbering::ABSENT; self.entity_count() + resolved.new_ids.count()];
        for (place, entity) in (0..).zip(&order) {
            places[entity.index()] = EntityId(place);
        }
        let to_new = Renumbering(places);
        let renumbered = |edge: Triple| to_new.of_edge(edge).map(|edge| self.stored(edge));
        let mut added: Vec<Triple> = added.into_iter().filter_map(renumbered).collect();
        added.sort_unstable();
        let (edges, old_rows) = self.edges.edited(&to_new, &self.entries(&leaving), &self.entries(&added));

        let source = Source { old: self, resolved: &resolved, raw: &change.add, order: &order };
        let (ids, kind_of): (Strings, Vec<&str>) = (source.ids(), source.kinds());
        let mut kind_names = kind_of.clone();
        kind_names.dedup();
        kind_names.sort_unstable();
        kind_names.dedup();
        let kinds: Vec<u32> =
            kind_of.iter().map(|kind| kind_names.partition_point(|other| other < kind) as u32).collect();
        let nodes = source.nodes();
        let mut graph = Self {
            labels: source.labels(&nodes),
            edge_properties: source.edge_properties(&to_new)?,
            entity_properties: source.entity_properties(&nodes, &to_new)?,
            edgeless: super::names::renumbered(&self.edgeless, &to_new, &resolved.new_ids),
            ids,
            kinds: kinds.into(),
            kind_names: kind_names.into_iter().map(String::from).collect(),
            relations,
            edges,
            ranges: Default::default(),
            range_kinds: Vec::new(),
            assumed: self.assumed.iter().copied().filter_map(renumbered).collect(),
            derived: Default::default(),
            intake: Intake { held_out_itself: learned > Split::Train, ..Intake::default() },
        };
        kinds::assign_ranges(&mut graph);
        let old_number =
            |&entity: &EntityId| if entity.index() < self.entity_count() { entity } else { Renumbering::ABSENT };
        Ok(Edited {
            graph,
            to_old: Renumbering(order.iter().map(old_number).collect()),
            to_new,
            old_rows,
            already_there: resolved.added.len() - added.len(),
            were_held_out: moving.len(),
            added,
            removed,
            warnings: resolved.warnings,
        })
    }

    /// Where the edges stand in the index, from both their ends, ascending.
    pub(crate) fn entries(&self, edges: &[Triple]) -> Vec<Entry> {
        let mut entries = Vec::new();
        for &Triple { head, relation, tail } in edges {
            entries.push(Entry { directed: relation.forward(), head, tail });
            entries.push(Entry { directed: self.canonical(relation.backward()), head: tail, tail: head });
        }
        entries.sort_unstable();
        entries.dedup();
        entries
    }

    /// The entities that have an edge afterwards, new ones among them, in the order of their ids.
    fn entities_after(&self, resolved: &Resolved, added: &[Triple], leaving: &[Triple]) -> Vec<EntityId> {
        let mut losses: HashMap<EntityId, usize> = HashMap::new();
        for entry in self.entries(leaving) {
            *losses.entry(entry.head).or_default() += 1;
        }
        for edge in added {
            losses.remove(&edge.head);
            losses.remove(&edge.tail);
        }
        let is_gone =
            |entity: EntityId| losses.get(&entity).is_some_and(|&lost| lost == self.degree(entity, Split::EVERYTHING));
        let numbered = (0..resolved.new_ids.count() as u32).map(|number| (resolved.new_ids.text(number), number));
        let mut new = numbered.collect::<BTreeMap<&str, u32>>().into_iter().peekable();
        let after_old = |(_, number): (&str, u32)| EntityId(self.entity_count() as u32 + number);
        let mut order = Vec::with_capacity(self.entity_count() + new.len());
        for entity in self.entities().filter(|&entity| !is_gone(entity)) {
            while let Some(earlier) = new.next_if(|&(id, _)| id < self.id(entity)) {
                order.push(after_old(earlier));
            }
            order.push(entity);
        }
        order.extend(new.map(after_old));
        order
    }
}

/// What the new graph's ids, names, kinds and properties come from.
struct Source<'a> {
    old: &'a Graph,
    resolved: &'a Resolved,
    raw: &'a RawGraph,
    /// For each of its entities, the number that the resolved change has for it.
    order: &'a [EntityId],
}

impl<'a> Source<'a> {
    /// Its place among the new entities, if it is one.
    fn new_number(&self, entity: EntityId) -> Option<u32> {
        entity.0.checked_sub(self.old.entity_count() as u32)
    }

    fn id(&self, entity: EntityId) -> &'a str {
        self.new_number(entity).map_or_else(|| self.old.id(entity), |number| self.resolved.new_ids.text(number))
    }

    fn ids(&self) -> Strings {
        self.order.iter().map(|&entity| self.id(entity)).collect()
    }

    fn kinds(&self) -> Vec<&'a str> {
        let kind = |&entity: &EntityId| match self.new_number(entity) {
            Some(number) => &self.resolved.new_kinds[number as usize],
            None => self.old.kind(entity),
        };
        self.order.iter().map(kind).collect()
    }

    /// What the change's files say of each entity.
    fn nodes(&self) -> Vec<Option<&'a Node>> {
        self.order.iter().map(|&entity| self.raw.nodes.get(self.id(entity))).collect()
    }

    /// An entity keeps its name, and a further one becomes a synonym.
    fn labels(&self, nodes: &[Option<&Node>]) -> Strings {
        let labels = |(&entity, node): (&EntityId, &Option<&Node>)| {
            let old = if self.new_number(entity).is_some() { "" } else { self.old.labels.text(entity.index()) };
            let mut lines = std::borrow::Cow::Borrowed(old.as_bytes());
            for label in node.iter().flat_map(|node| node.labels()).filter(|label| old.lines().all(|own| own != *label))
            {
                let separator = if lines.is_empty() { "" } else { "\n" };
                lines.to_mut().extend(separator.bytes().chain(label.bytes()));
            }
            lines
        };
        self.order.iter().zip(nodes).map(labels).collect()
    }

    fn keeps_numbers(&self) -> bool {
        self.order.iter().copied().eq(self.old.entities())
    }

    fn edge_properties(&self, to_new: &Renumbering) -> Result<Properties> {
        let Resolved { rows, removed, .. } = self.resolved;
        if self.keeps_numbers() && removed.is_empty() && self.raw.edge_properties.is_empty() {
            return Ok(self.old.edge_properties.clone());
        }
        let owner = |edge: Triple| Some(self.old.stored(to_new.of_edge(edge)?).owner());
        let mut all = RawProperties::default();
        all.add_stored(&self.old.edge_properties, |old| {
            Some(Triple::owning(old)).filter(|edge| removed.binary_search(edge).is_err()).and_then(owner)
        })?;
        all.add_raw(&self.raw.edge_properties, |row| owner(*rows.get(&Triple::owning(row))?))?;
        all.hand_over(Some);
        all.finish()
    }

    fn entity_properties(&self, nodes: &[Option<&Node>], to_new: &Renumbering) -> Result<Properties> {
        if self.keeps_numbers() && self.raw.node_properties.is_empty() {
            return Ok(self.old.entity_properties.clone());
        }
        let owners: HashMap<_, _> =
            (0..).zip(nodes).filter_map(|(entity, node)| Some((node.as_ref()?.owner(), [entity, 0, 0]))).collect();
        let mut all = RawProperties::default();
        all.add_stored(&self.old.entity_properties, |[entity, ..]| Some([to_new.of(EntityId(entity))?.0, 0, 0]))?;
        all.add_raw(&self.raw.node_properties, |node| owners.get(&node).copied())?;
        all.hand_over(Some);
        all.finish()
    }
}
