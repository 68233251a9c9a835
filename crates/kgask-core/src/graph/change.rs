//! Which entities and edges of a graph the rows of a change mean.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::{Directed, EntityId, Graph, Interner, RawGraph, RelationId, Split, Triple};
use crate::base::error::{GraphFault, train_from_this_model};
use crate::base::words::{counted, some};
use crate::{Error, Result};

/// Edges to add and to remove, as they were read. The nodes of `add` give names, kinds and properties.
#[derive(Default)]
#[allow(missing_docs)]
pub struct Change {
    pub add: RawGraph,
    pub remove: RawGraph,
}

/// A change in the graph's own numbers. New entities are numbered after the graph's, in the order of `new_ids`.
pub(super) struct Resolved {
    pub new_ids: Interner,
    /// The kind of each new entity.
    pub new_kinds: Vec<String>,
    /// Each row to add as it was read, with the edge that it means.
    pub rows: HashMap<Triple, Triple>,
    /// Ascending, in their stored form.
    pub added: Vec<Triple>,
    /// Ascending, in their stored form. The graph has every one of these edges.
    pub removed: Vec<Triple>,
    pub warnings: Vec<String>,
}

struct Resolver<'a> {
    graph: &'a Graph,
    new_ids: Interner,
    /// For each new entity, the ends of relations at which it stands.
    new_ends: Vec<Vec<Directed>>,
    /// Texts that found an entity by a synonym, or in another letter case.
    loosely_matched: Vec<String>,
    strays: Vec<String>,
}

impl Change {
    /// A change that adds these heads, relations and tails.
    pub fn adding(triples: &[[String; 3]]) -> Result<Self> {
        let mut change = Self::default();
        for row @ [head, relation, tail] in triples {
            if row.iter().any(|text| text.trim().is_empty() || text.contains(char::is_control)) {
                return Err(GraphFault::NoEdge(row.clone()).into());
            }
            change.add.add_edge(Split::Train, head.trim(), relation.trim(), tail.trim());
        }
        Ok(change)
    }

    pub(super) fn resolve(&self, graph: &Graph) -> Result<Resolved> {
        let (new_ids, new_ends, loosely_matched, strays) = Default::default();
        let mut resolver = Resolver { graph, new_ids, new_ends, loosely_matched, strays };
        let (mut rows, mut removed, mut absent) = (HashMap::new(), Vec::new(), Vec::new());
        for row in self.add.distinct_rows() {
            rows.insert(row, resolver.edge_to_add(&self.add, row)?);
        }
        for row in self.remove.distinct_rows() {
            match resolver.edge_to_remove(&self.remove, row)? {
                Some(edge) => removed.push(edge),
                None => absent.push(show_row(&self.remove, row)),
            }
        }
        let mut added: Vec<Triple> = rows.values().copied().collect();
        for edges in [&mut added, &mut removed] {
            edges.sort_unstable();
            edges.dedup();
        }

        let new_kinds = resolver.new_kinds(&self.add);
        let mut warnings = resolver.lookalikes(&self.add, &new_kinds);
        if !absent.is_empty() {
            warnings.push(format!("the graph lacks {} to remove: {}", counted(absent.len(), "edge"), some(&absent)));
        }
        for (mut texts, lead) in [
            (resolver.loosely_matched, "took these for entities that the graph has"),
            (resolver.strays, "these are not of the kind that their relation usually has"),
        ] {
            texts.sort_unstable();
            texts.dedup();
            if !texts.is_empty() {
                warnings.push(format!("{lead}: {}", some(&texts)));
            }
        }
        Ok(Resolved { new_ids: resolver.new_ids, new_kinds, rows, added, removed, warnings })
    }
}

fn show_row(raw: &RawGraph, row: Triple) -> String {
    let [head, relation, tail] = raw.texts(row);
    format!("{head} -{relation}-> {tail}")
}

impl Resolver<'_> {
    fn edge_to_add(&mut self, raw: &RawGraph, row: Triple) -> Result<Triple> {
        let [head, name, tail] = raw.texts(row);
        let in_row = |cause: String| Error::Name(format!("cannot add {}: {cause}", show_row(raw, row)));
        let relation = self.graph.find_relation(name).map_err(|unknown| {
            in_row(format!("{unknown}\nA new relation needs training; {}", train_from_this_model()))
        })?;
        let mut entity = |text: &str, end: Directed| match self.existing(raw, text, end) {
            Ok(Some(entity)) => self.check_kind(entity, end).map(|()| entity).map_err(&in_row),
            Ok(None) => Ok(self.new_entity(text, end)),
            Err(ambiguous) => Err(in_row(ambiguous.to_string())),
        };
        let (head, tail) = (entity(head, relation.backward())?, entity(tail, relation.forward())?);
        Ok(self.graph.stored(Triple { head, relation, tail }))
    }

    /// `None` if the graph lacks it.
    fn edge_to_remove(&mut self, raw: &RawGraph, row: Triple) -> Result<Option<Triple>> {
        let [head, name, tail] = raw.texts(row);
        let in_row = |cause: Error| Error::Name(format!("cannot remove {}: {cause}", show_row(raw, row)));
        let relation: RelationId = self.graph.find_relation(name).map_err(in_row)?;
        let head = self.existing(raw, head, relation.backward()).map_err(in_row)?;
        let tail = self.existing(raw, tail, relation.forward()).map_err(in_row)?;
        let edge = head.zip(tail).map(|(head, tail)| self.graph.stored(Triple { head, relation, tail }));
        Ok(edge.filter(|&edge| self.graph.split_of(edge).is_some()))
    }

    /// The entity that a text at this end means, unless it is new.
    fn existing(&mut self, raw: &RawGraph, text: &str, end: Directed) -> Result<Option<EntityId>> {
        let graph = self.graph;
        if let Some(entity) = graph.entity_with_id(text) {
            return Ok(Some(entity));
        }
        // A text to which the node file gives a name is an id, and so is not looked up among the names.
        if raw.nodes.get(text).is_some_and(|node| node.is_listed || node.name.is_some()) {
            return Ok(None);
        }
        // A new compound may well be called what some gene has among its synonyms, but hardly by that gene's name.
        if !graph.is_name_at(text, end) {
            return Ok(graph.entities_named(text).next());
        }
        let found = graph.match_entity(text, &[end])?;
        if let Some(entity) = found.filter(|&entity| graph.name(entity) != text) {
            self.loosely_matched.push(format!("{text:?} for {:?}", graph.name(entity)));
        }
        Ok(found)
    }

    fn check_kind(&mut self, entity: EntityId, end: Directed) -> Result<(), String> {
        let graph = self.graph;
        let suits = |end: Directed| graph.fits(entity, end) || graph.reaches_kind(end, graph.kinds[entity.index()]);
        if suits(end) {
            return Ok(());
        }
        let (name, kind) = (graph.name(entity), graph.kind(entity));
        if suits(end.inverse()) {
            let [heads, tails] = [end.relation.backward(), end.relation.forward()].map(|it| graph.reached_kinds(it));
            let (heads, tails) = (heads.join(" or "), tails.join(" or "));
            return Err(format!(
                "it leads from {heads} to {tails}, and {name:?} is of kind {kind}; swap the head and the tail"
            ));
        }
        self.strays.push(format!("{name:?} ({kind}, in {})", graph.relation(end.relation).name));
        Ok(())
    }

    fn new_entity(&mut self, id: &str, end: Directed) -> EntityId {
        let number = self.new_ids.intern(id) as usize;
        self.new_ends.resize(self.new_ids.count(), Vec::new());
        self.new_ends[number].push(end);
        EntityId((self.graph.entity_count() + number) as u32)
    }

    /// The declared kind, in the graph's spelling; else the one that is usual at most of the entity's ends.
    fn new_kinds(&self, raw: &RawGraph) -> Vec<String> {
        let graph = self.graph;
        let (mut usual_at, mut kinds) = (HashMap::new(), Vec::new());
        for (number, ends) in (0..).zip(&self.new_ends) {
            let declared = raw.nodes.get(self.new_ids.text(number)).and_then(|node| node.kind.as_deref());
            kinds.push(match declared {
                Some(kind) => graph.find_kind(kind).map_or(kind, |known| &graph.kind_names[known]).into(),
                None => {
                    let votes = ends.iter().map(|&end| {
                        let members = graph.rows(end.inverse()).map(|row| graph.kinds[row.head.index()]);
                        *usual_at.entry(end).or_insert_with(|| commonest(members))
                    });
                    graph.kind_names[commonest(votes) as usize].clone()
                }
            });
        }
        kinds
    }

    /// A warning for each new entity whose name is close to that of one of its kind, so that a typo does not pass.
    fn lookalikes(&self, raw: &RawGraph, kinds: &[String]) -> Vec<String> {
        /// Each look goes through a whole kind. So many new entities were not typed by hand.
        const MOST_LOOKS: usize = 200;
        const MOST_WARNINGS: usize = 10;
        let (graph, mut warnings, mut by_spelling) = (self.graph, Vec::new(), HashMap::new());
        for (number, kind) in (0..).zip(kinds).take(MOST_LOOKS) {
            let id = self.new_ids.text(number);
            let spelling = id.split_whitespace().collect::<String>().to_lowercase();
            if let Some(twin) = by_spelling.insert(spelling, id).filter(|_| warnings.len() < MOST_WARNINGS) {
                warnings
                    .push(format!("{twin:?} and {id:?} differ only in case or spaces, and are taken as two entities"));
            }
            let name = raw.nodes.get(id).and_then(|node| node.name.as_deref()).unwrap_or(id);
            let Ok(kind) = graph.find_kind(kind) else { continue };
            if let Some(other) = nearly_called(graph, name, kind).filter(|_| warnings.len() < MOST_WARNINGS) {
                let (other_name, other_id) = (graph.name(other), graph.id(other));
                warnings.push(format!(
                    "{name:?} is taken as new, though the graph has {other_name:?}; if you mean that, write {other_id:?}"
                ));
            }
        }
        warnings
    }
}

fn commonest(kinds: impl Iterator<Item = u32>) -> u32 {
    let mut counts = BTreeMap::new();
    for kind in kinds {
        *counts.entry(kind).or_insert(0_usize) += 1;
    }
    counts.into_iter().max_by_key(|&(_, count)| count).map_or(0, |(kind, _)| kind)
}

/// The entity of a kind with the name or synonym that takes the fewest edits to reach, if those are few.
fn nearly_called(graph: &Graph, name: &str, kind: usize) -> Option<EntityId> {
    let (name, mut nearest) = (name.to_lowercase(), None);
    let mut most_edits = (name.chars().count() / 4).min(2);
    for &entity in graph.members(kind).iter() {
        for label in graph.labels(entity) {
            if label.len().abs_diff(name.len()) <= most_edits {
                let edits = strsim::osa_distance(&name, &label.to_lowercase());
                if edits < most_edits || edits == most_edits && nearest.is_none() {
                    (nearest, most_edits) = (Some(entity), edits);
                }
            }
        }
    }
    nearest
}
