//! The knowledge graph: entities, relations, kinds, and the edges of each split.

mod array;
mod biolink;
mod build;
mod captions;
mod change;
mod comparison;
mod condition;
mod edges;
mod edit;
mod fuzzy;
mod hold_out;
mod ids;
mod inputs;
mod kinds;
mod known;
mod lookup;
mod names;
mod pasted;
mod properties;
mod raw;
mod select;
mod sort;
mod write;

use std::sync::{Arc, OnceLock};

pub use array::{Array, Lists, Strings};
pub use build::GraphOptions;
pub(crate) use build::Intake;
pub use change::Change;
pub(crate) use comparison::{Comparison, Literal, flag};
pub use condition::Condition;
pub use edges::{EdgeRow, Edges, Split};
pub(crate) use edit::{Edited, Renumbering};
pub(crate) use hold_out::{FEWEST_USEFUL, Remaining, remove};
pub(crate) use ids::Pair;
pub use ids::{Directed, Direction, EntityId, RelationId, Triple};
pub use inputs::{InputFile, Role};
pub use known::Listing;
pub(crate) use lookup::closest;
pub use lookup::{Match, Matched};
pub(crate) use names::EdgelessNodes;
pub use properties::{Properties, Property, Value, Values};
pub(crate) use properties::{RawProperties, merged, stands_for_no_number};
pub use raw::{Interner, Node, RawGraph};
pub(crate) use select::{EdgeFilter, Field, plain_spelling};
use serde::{Deserialize, Serialize};

use crate::base::error::GraphFault;
use crate::base::setting::Setting;
use crate::base::words::counted;
use crate::{Error, Result};

/// The name and the value of the one property that an assumed edge has.
pub(crate) const ASSUMED: (&str, &str) = ("assumed", "yes");

/// A relation and what is known of it as a whole.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Relation {
    /// The name by which edges and queries call it.
    pub name: String,
    /// A readable second name, where the first is an abbreviation.
    pub alias: Option<String>,
    /// Whether r(a, b) and r(b, a) are one edge.
    pub symmetric: bool,
    /// Whether it was declared to lead from a term to a broader one.
    #[serde(default)]
    pub hierarchy: bool,
    /// Whether some edge that is learned from joins an entity to itself. If none does, none is predicted.
    pub self_loops: bool,
    /// Distinct edges in the training, validation and test splits.
    pub counts: [usize; 3],
    /// The lists of [`Graph::ranges`] that hold its possible tails and heads, in the order of [`Direction`].
    pub(crate) ranges: [usize; 2],
}

impl Relation {
    /// Its distinct edges in all splits.
    pub fn edges(&self) -> usize {
        self.counts.iter().sum()
    }

    /// Whether it leads from a term to a broader one: by its declaration, or by its name.
    pub fn is_hierarchy(&self) -> bool {
        self.hierarchy || ["isa", "subclassof"].contains(&plain_spelling(self.short_name()).as_str())
    }

    pub(crate) fn short_name(&self) -> &str {
        self.alias.as_deref().or_else(|| self.name.rsplit(['/', '#', ':']).next()).unwrap_or(&self.name)
    }
}

/// The kinds in a set of entities that some relations reach.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RangeKinds(pub Vec<u32>);

/// An indexed graph. Entities are numbered in the order of their ids, and relations in the order of their names.
///
/// ```
/// use kgask_core::base::progress::SILENT;
/// use kgask_core::graph::{Graph, GraphOptions, RawGraph, Split};
///
/// let mut edges = RawGraph::default();
/// edges.add_edge(Split::Train, "imatinib", "binds", "ABL1");
/// let graph = Graph::build(edges, &GraphOptions::default(), SILENT)?;
///
/// let (binds, kinase) = (graph.find_relation("binds")?, graph.find_entity("ABL1", &[])?);
/// let drugs = graph.tails(binds.backward(), kinase, Split::Train);
/// assert_eq!(graph.name(drugs[0]), "imatinib");
/// # Ok::<(), kgask_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Graph {
    pub(crate) ids: Strings,
    /// For each entity, its name and then its synonyms, one to a line. Empty where it has none.
    pub(crate) labels: Strings,
    pub(crate) kinds: Array<u32>,
    pub(crate) kind_names: Vec<String>,
    pub(crate) relations: Vec<Relation>,
    pub(crate) edges: Edges,
    /// Ascending lists of entities, and the kinds that make up each but for its strays.
    pub(crate) ranges: Lists<EntityId>,
    pub(crate) range_kinds: Vec<RangeKinds>,
    pub(crate) edge_properties: Properties,
    pub(crate) entity_properties: Properties,
    pub(crate) edgeless: EdgelessNodes,
    /// The ascending edges that a question only supposes. No file has any.
    pub(crate) assumed: Vec<Triple>,
    pub(crate) derived: lookup::Derived,
    pub(crate) intake: Intake,
}

impl Graph {
    /// The number of entities.
    pub fn entity_count(&self) -> usize {
        self.ids.len()
    }

    /// All entities.
    pub fn entities(&self) -> impl ExactSizeIterator<Item = EntityId> + Clone + use<> {
        (0..self.ids.len() as u32).map(EntityId)
    }

    /// The id as it was written in the edge file.
    pub fn id(&self, entity: EntityId) -> &str {
        self.ids.text(entity.index())
    }

    /// The entity's name, or its id if it has none.
    pub fn name(&self, entity: EntityId) -> &str {
        self.labels(entity).next().unwrap_or_else(|| self.id(entity))
    }

    /// The entity's name and synonyms.
    pub fn labels(&self, entity: EntityId) -> impl Iterator<Item = &str> {
        self.labels.text(entity.index()).lines()
    }

    /// The name of the entity's kind.
    pub fn kind(&self, entity: EntityId) -> &str {
        &self.kind_names[self.kinds[entity.index()] as usize]
    }

    /// What the node files say of the entity besides its names and kind.
    pub fn properties(&self, entity: EntityId) -> Values {
        merged(&self.entity_properties.records([entity.0, 0, 0]))
    }

    /// The other columns of each distinct row that gave this edge.
    pub fn records(&self, edge: Triple) -> Vec<Values> {
        if self.assumed.binary_search(&self.stored(edge)).is_ok() {
            return vec![Values::from([(ASSUMED.0.into(), Value::Text(ASSUMED.1.into()))])];
        }
        self.edge_properties.records(self.stored(edge).owner())
    }

    /// The split that has the edge, if any does.
    pub(crate) fn split_of(&self, Triple { head, relation, tail }: Triple) -> Option<Split> {
        let row = self.row(relation.forward(), head)?;
        Split::ALL.into_iter().find(|&split| row.only(split).binary_search(&tail).is_ok())
    }

    /// The one form of an edge, which if it is symmetric has the lesser entity as its head.
    pub(crate) fn stored(&self, edge: Triple) -> Triple {
        if self.relation(edge.relation).symmetric { edge.min(edge.mirrored()) } else { edge }
    }

    /// Each kind, by name, with its number of entities.
    pub fn kind_sizes(&self) -> impl Iterator<Item = (String, usize)> {
        let mut sizes = vec![0; self.kind_names.len()];
        self.kinds.iter().for_each(|&kind| sizes[kind as usize] += 1);
        self.kind_names.iter().cloned().zip(sizes)
    }

    /// All relations.
    pub fn relations(&self) -> impl ExactSizeIterator<Item = (RelationId, &Relation)> {
        self.relations.iter().enumerate().map(|(at, relation)| (RelationId(at as u32), relation))
    }

    /// One relation.
    pub fn relation(&self, id: RelationId) -> &Relation {
        &self.relations[id.index()]
    }

    /// Both directions of each relation, but only one of a symmetric relation.
    pub fn directions(&self) -> impl Iterator<Item = Directed> {
        let both = self.relations().flat_map(|(id, _)| [id.forward(), id.backward()]);
        both.filter(|&directed| self.canonical(directed) == directed)
    }

    /// The direction under which `directed` is stored and trained: a symmetric relation is its own inverse.
    pub fn canonical(&self, directed: Directed) -> Directed {
        if self.relation(directed.relation).symmetric { directed.relation.forward() } else { directed }
    }

    /// The rows of edges that `directed` follows, by ascending head.
    pub fn rows(&self, directed: Directed) -> impl ExactSizeIterator<Item = EdgeRow<'_>> + Clone {
        self.edges.rows(self.canonical(directed))
    }

    /// The edges that `directed` follows from `head`.
    pub fn row(&self, directed: Directed, head: EntityId) -> Option<EdgeRow<'_>> {
        self.edges.row(self.canonical(directed), head)
    }

    /// A faster [`Graph::row`] for heads that are asked for in ascending order.
    pub(crate) fn row_finder<'a>(&'a self, directed: Directed) -> impl FnMut(EntityId) -> Option<EdgeRow<'a>> {
        self.edges.finder(self.canonical(directed))
    }

    /// Where `directed` leads from `head` by the edges of the splits up to `seen`.
    pub fn tails(&self, directed: Directed, head: EntityId, seen: Split) -> &[EntityId] {
        self.row(directed, head).map_or(&[], |row| row.up_to(seen))
    }

    /// The distinct edges of one split; a symmetric one comes once.
    pub fn triples(&self, split: Split) -> impl Iterator<Item = Triple> {
        self.relations().flat_map(move |(relation, _)| {
            self.pairs(relation, split).map(move |Pair { head, tail }| Triple { head, relation, tail })
        })
    }

    /// The same for one relation.
    pub(crate) fn pairs(&self, id: RelationId, split: Split) -> impl Iterator<Item = Pair> {
        let symmetric = self.relation(id).symmetric;
        self.rows(id.forward()).flat_map(move |row| {
            let tails = row.only(split).iter().filter(move |&&tail| !symmetric || row.head <= tail);
            tails.map(move |&tail| Pair { head: row.head, tail })
        })
    }

    /// The last split whose edges the user gave to be learned from. Validation edges that kgask chose itself are such.
    pub(crate) fn given(&self) -> Split {
        if self.intake.held_out_itself { Split::Valid } else { Split::Train }
    }

    /// The number of distinct edges in one split.
    pub fn edge_count(&self, split: Split) -> usize {
        self.relations.iter().map(|relation| relation.counts[split as usize]).sum()
    }

    /// The split to measure on: the one asked for, else the test split, else the validation split.
    pub(crate) fn held_out_split(&self, asked: Option<Split>) -> Result<Split> {
        let split = asked.unwrap_or(if self.edge_count(Split::Test) > 0 { Split::Test } else { Split::Valid });
        match split {
            Split::Train => Err(Error::setting(Setting::Split, "it must be valid or test")),
            _ if self.edge_count(split) > 0 => Ok(split),
            Split::Valid => Err(GraphFault::NoHeldOutEdges { split: split.word(), option: Setting::Valid }.into()),
            Split::Test => Err(GraphFault::NoHeldOutEdges { split: split.word(), option: Setting::Test }.into()),
        }
    }

    /// A short text that differs between graphs with other edges, splits or kinds.
    pub(crate) fn fingerprint(&self) -> String {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(&self.ids.items);
        for lists in [&self.edges.heads, &self.edges.tails, &self.ranges] {
            hasher.update(bytemuck::cast_slice(&lists.starts));
            hasher.update(bytemuck::cast_slice(&lists.items));
        }
        self.relations.iter().for_each(|relation| hasher.update(relation.name.as_bytes()));
        format!(
            "one of {} with checksum {:08x}",
            counted(self.edge_count(Split::Train), "training edge"),
            hasher.finalize()
        )
    }

    /// Which of the distinct ranges `directed` reaches.
    pub(crate) fn range_index(&self, directed: Directed) -> usize {
        self.relation(directed.relation).ranges[directed.direction as usize]
    }

    /// The entities that `directed` can be predicted to reach, ascending.
    pub fn range(&self, directed: Directed) -> &[EntityId] {
        self.ranges.get(self.range_index(directed))
    }

    /// How many pairs of a head and a tail the relation can predict.
    pub(crate) fn possible_pairs(&self, id: RelationId) -> usize {
        self.range(id.backward()).len() * self.range(id.forward()).len()
    }

    /// Whether a model gives this pair a probability.
    pub(crate) fn can_predict(&self, id: RelationId, Pair { head, tail }: Pair) -> bool {
        self.excluded(id.forward(), head) != Some(tail)
            && self.range(id.backward()).binary_search(&head).is_ok()
            && self.range(id.forward()).binary_search(&tail).is_ok()
    }

    /// The names of the kinds that `directed` reaches.
    pub fn reached_kinds(&self, directed: Directed) -> Vec<String> {
        self.range_kinds[self.range_index(directed)]
            .0
            .iter()
            .map(|&kind| self.kind_names[kind as usize].clone())
            .collect()
    }

    /// Whether `directed` reaches the entities of this kind.
    pub(crate) fn reaches_kind(&self, directed: Directed, kind: u32) -> bool {
        self.range_kinds[self.range_index(directed)].0.contains(&kind)
    }

    /// Whether `entity` can stand where `directed` leads: it is in the range, or has such an edge in some split.
    pub fn fits(&self, entity: EntityId, directed: Directed) -> bool {
        self.range(directed).binary_search(&entity).is_ok() || self.row(directed.inverse(), entity).is_some()
    }

    /// The entities that fit where `end` leads, ascending.
    pub(crate) fn fitting_at(&self, end: Directed) -> &Arc<[EntityId]> {
        let by_end = self.derived.fitting.get_or_init(|| vec![OnceLock::new(); 2 * self.relations.len()]);
        by_end[end.index()].get_or_init(|| {
            let with_edges = self.rows(end.inverse()).map(|row| row.head);
            ascending(self.range(end).iter().copied().chain(with_edges).collect())
        })
    }

    /// The kinds of those, ascending.
    pub(crate) fn kinds_at(&self, end: Directed) -> &[u32] {
        let by_end = self.derived.kinds_at.get_or_init(|| vec![OnceLock::new(); 2 * self.relations.len()]);
        by_end[end.index()].get_or_init(|| {
            let mut is_there = vec![false; self.kind_names.len()];
            for entity in self.fitting_at(end).iter() {
                is_there[self.kinds[entity.index()] as usize] = true;
            }
            (0..).zip(is_there).filter(|&(_, is_there)| is_there).map(|(kind, _)| kind).collect()
        })
    }

    /// The entities that fit one of `ends` or are among `also`, ascending.
    pub(crate) fn fitting(&self, ends: &[Directed], also: &[EntityId]) -> Arc<[EntityId]> {
        match (ends, also) {
            (&[end], []) => Arc::clone(self.fitting_at(end)),
            _ => ascending(ends.iter().flat_map(|&end| &self.fitting_at(end)[..]).chain(also).copied().collect()),
        }
    }

    /// Whether some entity fits both ends.
    pub(crate) fn ends_meet(&self, first: Directed, second: Directed) -> bool {
        let kinds = |end: Directed| &self.range_kinds[self.range_index(end)].0;
        kinds(first).iter().any(|kind| kinds(second).contains(kind))
            || self.fitting_at(first).iter().any(|&entity| self.fits(entity, second))
    }

    /// Whether the relation joins some entity to itself, in any split.
    pub(crate) fn has_loops(&self, id: RelationId) -> bool {
        let by_relation = self.derived.has_loops.get_or_init(|| vec![OnceLock::new(); self.relations.len()]);
        *by_relation[id.index()]
            .get_or_init(|| self.rows(id.forward()).any(|row| row.contains(row.head, Split::EVERYTHING)))
    }

    /// The one entity in its range that `directed` is never predicted to reach from `head`.
    pub fn excluded(&self, directed: Directed, head: EntityId) -> Option<EntityId> {
        (!self.relation(directed.relation).self_loops).then_some(head)
    }

    /// The entity's edges in the splits up to `seen`, over all relations and both directions.
    pub fn degree(&self, entity: EntityId, seen: Split) -> usize {
        let degrees = self.derived.degrees[seen as usize].get_or_init(|| {
            let mut degrees = vec![0; self.entity_count()];
            for row in self.directions().flat_map(|directed| self.rows(directed)) {
                degrees[row.head.index()] += row.up_to(seen).len() as u32;
            }
            degrees
        });
        degrees[entity.index()] as usize
    }

    /// How many in a hundred of the entities of its kind have fewer edges than this one.
    pub fn degree_percentile(&self, entity: EntityId) -> u8 {
        let degree = |entity: EntityId| self.degree(entity, Split::EVERYTHING) as u32;
        let by_kind = self.derived.degrees_by_kind.get_or_init(|| {
            let mut by_kind = vec![Vec::new(); self.kind_names.len()];
            for entity in self.entities() {
                by_kind[self.kinds[entity.index()] as usize].push(degree(entity));
            }
            by_kind.iter_mut().for_each(|degrees| degrees.sort_unstable());
            by_kind
        });
        let (peers, own) = (&by_kind[self.kinds[entity.index()] as usize], degree(entity));
        (100 * peers.partition_point(|&other| other < own) / peers.len()) as u8
    }
}

/// Each of the entities once, ascending. It is quick if they come in a few ascending runs.
pub(crate) fn ascending(mut entities: Vec<EntityId>) -> Arc<[EntityId]> {
    entities.sort();
    entities.dedup();
    entities.into()
}
