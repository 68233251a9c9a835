//! Names that would lead to the wrong entity: a name in place of an id, and the name of a node that has no edge.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::{EntityId, Graph, Interner, Node, RawGraph, Renumbering, Triple};
use crate::base::error::GraphFault;
use crate::base::progress::Observer;
use crate::base::words::{counted, some};
use crate::{Error, Result};

/// A node with no edge, whose name an entity of its kind has too, as a synonym or in another letter case.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Edgeless {
    id: String,
    name: String,
    /// The entities that must not be found by that name.
    lookalikes: Vec<u32>,
}

/// By their names in lower case.
pub(crate) type EdgelessNodes = BTreeMap<String, Vec<Edgeless>>;

impl RawGraph {
    /// Where an edge has a node's name in place of its id, puts in the id.
    pub(crate) fn resolve_names(&mut self, observer: &dyn Observer) -> Result<()> {
        if self.nodes.is_empty() {
            return Ok(());
        }
        let all = (0..self.entities.count() as u32).map(|number| self.entities.text(number));
        let strangers: HashSet<&str> =
            all.filter(|&id| self.nodes.get(id).is_none_or(|node| node.name.is_none() && !node.is_listed)).collect();
        let (mut owners, mut near) = (BTreeMap::<&str, Vec<&str>>::new(), Vec::new());
        for (id, node) in &self.nodes {
            if let Some(name) = node.name.as_deref().filter(|name| name != id && strangers.contains(name)) {
                owners.entry(name).or_default().push(id);
            }
            near.extend(node.synonyms.iter().filter(|it| *it != id && strangers.contains(it.as_str())).cloned());
        }
        near.retain(|synonym| !owners.contains_key(synonym.as_str()));
        near.sort_unstable();
        near.dedup();
        if !near.is_empty() {
            let (count, examples) = (counted(near.len(), "id"), some(&near));
            observer.warn(format!(
                "{count} in edges, such as {examples}, are only synonyms in the node file, and become entities of their own; \
                 if they mean those nodes, write the nodes' ids or names"
            ));
        }
        if let Some((name, ids)) = owners.iter_mut().find(|(_, ids)| ids.len() > 1) {
            ids.sort_unstable();
            let ids = ids.iter().map(ToString::to_string).collect();
            return Err(GraphFault::SharedName { name: name.to_string(), ids }.into());
        }
        let Some((name, ids)) = owners.first_key_value() else { return Ok(()) };
        observer.note(format!(
            "took {} in edges for their ids, such as {name:?} for {:?}",
            counted(owners.len(), "name"),
            ids[0]
        ));

        let mut entities = Interner::default();
        let ids = (0..self.entities.count() as u32).map(|number| self.entities.text(number));
        let numbers: Vec<u32> = ids.map(|id| entities.intern(owners.get(id).map_or(id, |ids| ids[0]))).collect();
        let relations: Vec<u32> = (0..self.relations.count() as u32).collect();
        drop((strangers, owners));
        self.entities = entities;
        for triple in self.splits.iter_mut().flatten() {
            *triple = triple.renumbered(&numbers, &relations);
        }
        self.edge_properties.hand_over(|owner| Some(Triple::owning(owner).renumbered(&numbers, &relations).owner()));
        Ok(())
    }
}

/// The nodes that are not among the sorted `ids`, and whose names would find another entity. `own` has each entity's node.
pub(super) fn edgeless_nodes(all: &HashMap<String, Node>, ids: &[&str], own: &[Option<&Node>]) -> EdgelessNodes {
    let mut by_name: HashMap<String, Vec<(&Node, Edgeless)>> = HashMap::new();
    for (id, node) in all.iter().filter(|(id, _)| ids.binary_search(&id.as_str()).is_err()) {
        let name = node.name.as_ref().unwrap_or(id);
        let edgeless = Edgeless { id: id.clone(), name: name.clone(), lookalikes: Vec::new() };
        by_name.entry(name.to_lowercase()).or_default().push((node, edgeless));
    }
    if by_name.is_empty() {
        return EdgelessNodes::new();
    }
    for (entity, node) in (0..).zip(own) {
        let Some(node) = node else { continue };
        for label in node.labels() {
            for (other, edgeless) in by_name.get_mut(&label.to_lowercase()).into_iter().flatten() {
                let may_be_one_kind = other.kind.is_none() || node.kind.is_none() || other.kind == node.kind;
                if may_be_one_kind && node.name.as_ref() != Some(&edgeless.name) {
                    edgeless.lookalikes.push(entity);
                }
            }
        }
    }
    let mut kept = EdgelessNodes::new();
    for (name, nodes) in by_name {
        for (_, edgeless) in nodes.into_iter().filter(|(_, edgeless)| !edgeless.lookalikes.is_empty()) {
            kept.entry(name.clone()).or_default().push(edgeless);
        }
    }
    kept.values_mut().for_each(|nodes| nodes.sort_by(|a, b| a.id.cmp(&b.id)));
    kept
}

/// The same nodes in a changed graph, but for those that are now among its `new_ids`.
pub(super) fn renumbered(nodes: &EdgelessNodes, to_new: &Renumbering, new_ids: &Interner) -> EdgelessNodes {
    let new_ids: HashSet<&str> = (0..new_ids.count() as u32).map(|number| new_ids.text(number)).collect();
    let mut nodes = nodes.clone();
    for alike in nodes.values_mut() {
        for node in &mut *alike {
            node.lookalikes =
                node.lookalikes.iter().filter_map(|&entity| Some(to_new.of(EntityId(entity))?.0)).collect();
        }
        alike.retain(|node| !new_ids.contains(node.id.as_str()));
    }
    nodes
}

impl Graph {
    /// Refuses a `text` that finds `found`, though it names a node with no edge better.
    pub(super) fn check_not_edgeless(&self, text: &str, found: EntityId) -> Result<()> {
        let lowered = text.to_lowercase();
        let is_synonym = self.name(found).to_lowercase() != lowered;
        let is_meant = |node: &&Edgeless| node.lookalikes.contains(&found.0) && (is_synonym || node.name == text);
        let Some(Edgeless { id, name, .. }) = self.edgeless.get(&lowered).into_iter().flatten().find(is_meant) else {
            return Ok(());
        };
        Err(Error::Name(format!(
            "{name:?} is {id:?}, which has no edge, so nothing is known or predicted of it; if you mean {:?}, write {:?}",
            self.name(found),
            self.id(found)
        )))
    }
}
