//! From edges as they were read to an indexed graph that does not depend on the order of rows.

use super::lookup::{Derived, closest};
use super::sort::sort_distinct;
use super::{Edges, Graph, InputFile, RawGraph, Relation, Split, Triple, hold_out, kinds, names};
use crate::base::error::GraphFault;
use crate::base::progress::Observer;
use crate::base::setting::Setting;
use crate::base::words::{counted, grouped};
use crate::{Error, Result};

/// How to make a graph of the edges.
#[derive(Clone, Debug, Default)]
pub struct GraphOptions {
    /// Relations to treat as symmetric, besides those with every training edge stored both ways.
    pub symmetric: Vec<String>,
    /// The seed by which validation edges are held out if none are given. `None` holds out nothing.
    pub hold_out: Option<u64>,
}

/// What was read, and what indexing took out of it. A graph that comes from a model's file has none of this.
#[derive(Clone, Default)]
pub(crate) struct Intake {
    /// Rows that repeat an earlier row of their split.
    pub duplicates: usize,
    /// For each relation, the pairs of rows that were merged because it is symmetric.
    pub merged: Vec<usize>,
    /// For each split, the edges that an earlier split has too.
    pub repeats: [usize; 3],
    /// Whether the validation edges were taken from those that were given for training.
    pub held_out_itself: bool,
    /// The files that were read.
    pub inputs: Vec<InputFile>,
}

impl Graph {
    /// Indexes `raw`. An edge that stands in several splits stays in the first.
    pub fn build(raw: RawGraph, options: &GraphOptions, observer: &dyn Observer) -> Result<Self> {
        Self::build_holding_out(raw, options, observer, &mut |_, _| true)
    }

    /// The same, where `allows` says whether the edges between two entities may be held out. It gets their texts, and
    /// the share of all edges that is wanted.
    pub(crate) fn build_holding_out(
        mut raw: RawGraph,
        options: &GraphOptions,
        observer: &dyn Observer,
        allows: &mut dyn FnMut(&[[&str; 3]], f64) -> bool,
    ) -> Result<Self> {
        let mut splits = std::mem::take(&mut raw.splits);
        if splits[Split::Train as usize].is_empty() {
            return Err(GraphFault::Empty.into());
        }
        let ((ids, entity_places), (names, relation_places)) = (raw.entities.sorted(), raw.relations.sorted());
        let rewrite = |triples: &mut Vec<Triple>, map: &dyn Fn(Triple) -> Triple| {
            triples.iter_mut().for_each(|triple| *triple = map(*triple));
            sort_distinct(triples, ids.len(), names.len());
        };
        let mut intake =
            Intake { duplicates: splits.iter().map(Vec::len).sum(), merged: vec![0; names.len()], ..Intake::default() };
        intake.inputs = raw.inputs.clone();
        for triples in &mut splits {
            rewrite(triples, &|triple| triple.renumbered(&entity_places, &relation_places));
        }

        intake.duplicates -= splits.iter().map(Vec::len).sum::<usize>();

        let mut symmetric = symmetric_relations(&splits[0], &names, &options.symmetric)?;
        symmetric
            .iter_mut()
            .zip(&names)
            .for_each(|(symmetric, name)| *symmetric |= raw.symmetric.iter().any(|it| it == name));
        let one_way = |triple: Triple| {
            if symmetric[triple.relation.index()] { triple.min(triple.mirrored()) } else { triple }
        };
        let mut edge_properties = std::mem::take(&mut raw.edge_properties);
        edge_properties
            .hand_over(|it| Some(one_way(Triple::owning(it).renumbered(&entity_places, &relation_places)).owner()));
        let edge_properties = edge_properties.finish()?;
        if symmetric.contains(&true) {
            for triples in &mut splits {
                triples.iter().for_each(|triple| intake.merged[triple.relation.index()] += 1);
                rewrite(triples, &one_way);
                triples.iter().for_each(|triple| intake.merged[triple.relation.index()] -= 1);
            }
        }
        let wants_hold_out = splits[Split::Valid as usize].is_empty();
        intake.repeats = drop_repeats(&mut splits);
        if let Some(seed) = options.hold_out.filter(|_| wants_hold_out) {
            let texts = |edge: &Triple| [ids[edge.head.index()], names[edge.relation.index()], ids[edge.tail.index()]];
            let allows = |edges: &[Triple], share| allows(&edges.iter().map(texts).collect::<Vec<_>>(), share);
            splits[Split::Valid as usize] =
                hold_out::for_validation(&mut splits[Split::Train as usize], ids.len(), names.len(), seed, allows);
            intake.held_out_itself = !splits[Split::Valid as usize].is_empty();
        }

        let mut relations: Vec<Relation> = (names.iter().zip(&symmetric))
            .map(|(&name, &symmetric)| Relation {
                name: name.into(),
                alias: raw.aliases.get(name).cloned(),
                symmetric,
                hierarchy: raw.hierarchies.iter().any(|it| it == name),
                self_loops: false,
                counts: [0; 3],
                ranges: [0; 2],
            })
            .collect();
        for (split, triples) in Split::ALL.into_iter().zip(&splits) {
            for triple in triples {
                let relation = &mut relations[triple.relation.index()];
                relation.counts[split as usize] += 1;
                let is_given = split == Split::Train || split == Split::Valid && intake.held_out_itself;
                relation.self_loops |= is_given && triple.head == triple.tail;
            }
        }
        let nodes: Vec<_> = ids.iter().map(|&id| raw.nodes.get(id)).collect();
        check_nodes(&raw, &ids, nodes.iter().position(Option::is_none), nodes.iter().flatten().count(), observer)?;
        let mut entity_of_node = vec![None; raw.nodes.len()];
        for (entity, node) in (0..).zip(&nodes) {
            if let Some(node) = node {
                entity_of_node[node.owner()[0] as usize] = Some([entity, 0, 0]);
            }
        }
        raw.node_properties.hand_over(|[node, ..]| entity_of_node[node as usize]);
        let mut graph = Self {
            edge_properties,
            entity_properties: std::mem::take(&mut raw.node_properties).finish()?,
            edgeless: names::edgeless_nodes(&raw.nodes, &ids, &nodes),
            ids: ids.iter().collect(),
            labels: nodes
                .iter()
                .map(|node| node.map(|node| node.labels().collect::<Vec<_>>().join("\n")).unwrap_or_default())
                .collect(),
            edges: Edges::new(&splits, &symmetric, ids.len()),
            relations,
            kinds: Vec::new().into(),
            kind_names: Vec::new(),
            ranges: Default::default(),
            range_kinds: Vec::new(),
            assumed: Vec::new(),
            derived: Derived::default(),
            intake,
        };
        let declared: Vec<Option<&str>> = nodes.iter().map(|node| node.and_then(|node| node.kind.as_deref())).collect();
        kinds::assign(&mut graph, &declared);
        graph.report(observer);
        Ok(graph)
    }

    fn report(&self, observer: &dyn Observer) {
        let [train, valid, test] = Split::ALL.map(|split| grouped(self.edge_count(split)));
        let sizes =
            [(self.entity_count(), "entity"), (self.kind_names.len(), "kind"), (self.relations.len(), "relation")];
        let [entities, kinds, relations] = sizes.map(|(count, noun)| counted(count, noun));
        observer.note(format!("{entities} of {kinds}, {relations}; edges: {train} for training, {valid} for validation, {test} for testing"));
        let symmetric: Vec<&str> =
            self.relations.iter().filter(|relation| relation.symmetric).map(|relation| &relation.name[..]).collect();
        if !symmetric.is_empty() {
            observer.note(format!("symmetric, so answered both ways: {}", symmetric.join(", ")));
        }
    }
}

fn symmetric_relations(train: &[Triple], names: &[&str], declared: &[String]) -> Result<Vec<bool>> {
    let mut symmetric = vec![false; names.len()];
    for edges in train.chunk_by(|a, b| a.relation == b.relation) {
        let mirrored = edges.iter().all(|edge| edges.binary_search(&edge.mirrored()).is_ok());
        symmetric[edges[0].relation.index()] = mirrored && edges.iter().any(|edge| edge.head != edge.tail);
    }
    for name in declared {
        let at = names.binary_search(&name.as_str()).map_err(|_| {
            Error::setting(
                Setting::Symmetric,
                format!("no relation is called {name:?}{}", closest(name, names.iter().copied())),
            )
        })?;
        symmetric[at] = true;
    }
    Ok(symmetric)
}

/// An edge that the model has seen cannot measure it.
fn drop_repeats(splits: &mut [Vec<Triple>; 3]) -> [usize; 3] {
    std::array::from_fn(|split| {
        let (earlier, [own, ..]) = splits.split_at_mut(split) else { unreachable!("the split exists") };
        let before = own.len();
        earlier.iter().for_each(|seen| hold_out::remove(own, seen));
        before - own.len()
    })
}

fn check_nodes(
    raw: &RawGraph,
    ids: &[&str],
    missing: Option<usize>,
    matched: usize,
    observer: &dyn Observer,
) -> Result<()> {
    let (Some(missing), Some(example)) = (missing.map(|at| ids[at]), raw.nodes.keys().min()) else { return Ok(()) };
    if matched == 0 {
        return Err(GraphFault::NodesUnmatched { node_id: example.to_string(), edge_id: missing.into() }.into());
    }
    observer.note(format!("found no name or kind for {}, such as {missing:?}", counted(ids.len() - matched, "entity")));
    Ok(())
}
