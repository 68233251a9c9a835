//! Finding entities and relations by what users type, and suggesting what they meant.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;
use serde::Serialize;

use super::fuzzy::Names;
use super::select::Held;
use super::{Directed, EntityId, Graph, RelationId, Split};
use crate::base::parallel::shared;
use crate::{Error, Result};

/// Indexes that are built when first needed.
#[derive(Default)]
pub(crate) struct Derived {
    pub(super) degrees: [OnceLock<Vec<u32>>; 3],
    /// For each kind, the ascending degrees of its entities.
    pub(super) degrees_by_kind: OnceLock<Vec<Vec<u32>>>,
    /// For each kind, its ascending entities.
    pub(super) members: OnceLock<Vec<Arc<[EntityId]>>>,
    /// For each directed relation, the ascending entities that fit where it leads.
    pub(super) fitting: OnceLock<Vec<OnceLock<Arc<[EntityId]>>>>,
    /// For each relation.
    pub(super) has_loops: OnceLock<Vec<OnceLock<bool>>>,
    /// For each directed relation.
    pub kinds_at: OnceLock<Vec<OnceLock<Vec<u32>>>>,
    /// For each property of entities, its values by entity.
    pub(super) values: OnceLock<Vec<OnceLock<Vec<Held>>>>,
    pub(super) relation_captions: OnceLock<Vec<String>>,
    pub(super) kind_captions: OnceLock<Vec<String>>,
    by_label: OnceLock<HashMap<String, Vec<EntityId>>>,
    /// All spellings, and for each its entity and its place among that entity's.
    spellings: OnceLock<(Names, Vec<(EntityId, u32)>)>,
}

/// A copy of a graph builds its own.
impl Clone for Derived {
    fn clone(&self) -> Self {
        Self::default()
    }
}

/// An entity that a search found.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct Match {
    /// Its id.
    pub id: String,
    /// Its name.
    pub name: String,
    /// Its kind.
    pub kind: String,
    /// Its number of edges.
    pub degree: usize,
    /// The id, name or synonym that matched.
    pub matched: String,
    /// What to call it in a query: its name, or its id if the name is shared.
    pub in_query: String,
}

/// One member of a list, with its entity or the reason why it has none.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
#[allow(missing_docs)]
pub struct Matched {
    pub text: String,
    pub entity: Option<Match>,
    pub error: Option<String>,
}

const SUGGESTIONS: usize = 3;

impl Graph {
    /// The entity with exactly this id.
    pub fn entity_with_id(&self, id: &str) -> Option<EntityId> {
        let (mut low, mut high) = (0, self.entity_count());
        while low < high {
            let middle = (low + high) / 2;
            match self.ids.get(middle).cmp(id.as_bytes()) {
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Equal => return Some(EntityId(middle as u32)),
                std::cmp::Ordering::Greater => high = middle,
            }
        }
        None
    }

    /// The entity with this id, else with this name or synonym in any letter case.
    ///
    /// A shared name goes to the one entity that fits at the end of all of `ends`, and a name beats a synonym.
    pub fn find_entity(&self, text: &str, ends: &[Directed]) -> Result<EntityId> {
        let unknown = || Error::Name(format!("no entity is called {text:?}{}", self.suggest_entities(text, ends)));
        self.match_entity(text, ends)?.ok_or_else(unknown)
    }

    /// Like [`Graph::find_entity`], but spends no time on suggestions for an unknown name.
    pub(crate) fn match_entity(&self, text: &str, ends: &[Directed]) -> Result<Option<EntityId>> {
        if let Some(entity) = self.entity_with_id(text) {
            return Ok(Some(entity));
        }
        let lowered = text.trim().to_lowercase();
        let mut found = self.by_label().get(&lowered).cloned().unwrap_or_default();
        narrow(&mut found, |entity| ends.iter().all(|&end| self.fits(entity, end)));
        narrow(&mut found, |entity| self.name(entity).to_lowercase() == lowered);
        if found.iter().all(|&entity| self.kind(entity) == self.kind(found[0])) {
            // Orthologues, such as TP53 and Tp53, differ only in their letter case.
            narrow(&mut found, |entity| self.name(entity) == text.trim());
        }
        match (&found[..], ends) {
            ([], _) => Ok(None),
            (&[only], _) => self.check_not_edgeless(text.trim(), only).map(|()| Some(only)),
            (_, &[end]) if !self.is_name_at(text, end) => {
                let mut kinds: Vec<&str> = found.iter().map(|&entity| self.kind(entity)).collect();
                kinds.sort_unstable();
                kinds.dedup();
                let (kinds, needed) = (kinds.join(" or "), self.reached_kinds(end).join(" or "));
                Err(Error::Name(format!(
                    "{text:?} is of kind {kinds}, but {needed} is needed here{}",
                    self.suggest_at(text, end)
                )))
            }
            _ => {
                let ids: Vec<String> =
                    found.iter().take(20).map(|&it| format!("{:?} ({})", self.id(it), self.kind(it))).collect();
                Err(Error::Name(format!(
                    "{} entities are called {text:?}; give one of the ids {}",
                    found.len(),
                    ids.join(", ")
                )))
            }
        }
    }

    /// Whether some entity has this id, or this name or synonym in any letter case.
    pub fn has_name(&self, text: &str) -> bool {
        self.entity_with_id(text).is_some() || self.by_label().contains_key(&text.trim().to_lowercase())
    }

    /// The entities that have exactly this name.
    pub(super) fn entities_named(&self, name: &str) -> impl Iterator<Item = EntityId> {
        let alike = self.by_label().get(&name.to_lowercase()).into_iter().flatten();
        alike.copied().filter(move |&entity| self.name(entity) == name)
    }

    /// Whether some entity with this name or synonym fits where `end` leads.
    pub(crate) fn is_name_at(&self, text: &str, end: Directed) -> bool {
        self.by_label().get(&text.trim().to_lowercase()).is_some_and(|all| all.iter().any(|&it| self.fits(it, end)))
    }

    /// A clause that suggests the entities with a name like `text` that fit where `end` leads; empty if there is none.
    pub(crate) fn suggest_at(&self, text: &str, end: Directed) -> String {
        did_you_mean(self.nearest(text, SUGGESTIONS, |entity| self.fits(entity, end)).into_iter().map(|(_, it)| it))
    }

    /// How a query can call the entity at `ends`: by its name if that finds it, else by its id.
    pub(crate) fn shortest_text(&self, entity: EntityId, ends: &[Directed]) -> &str {
        let name = self.name(entity);
        if self.match_entity(name, ends).ok().flatten() == Some(entity) { name } else { self.id(entity) }
    }

    /// For each id or name, what it stands for in a query at `ends`.
    pub fn match_all(&self, texts: &[String], ends: &[Directed]) -> Vec<Matched> {
        let one = |text: &String| {
            let found = match self.match_entity(text.trim(), ends) {
                Ok(Some(entity)) if ends.iter().all(|&end| self.fits(entity, end)) => {
                    Ok(self.describe(entity, text, ends))
                }
                Ok(Some(entity)) => Err(format!("it is of kind {}, which does not fit here", self.kind(entity))),
                Ok(None) => Err("the graph has no such id or name".into()),
                Err(ambiguous) => Err(ambiguous.to_string()),
            };
            Matched { text: text.clone(), error: found.as_ref().err().cloned(), entity: found.ok() }
        };
        texts.iter().map(one).collect()
    }

    fn describe(&self, entity: EntityId, matched: &str, ends: &[Directed]) -> Match {
        Match {
            id: self.id(entity).into(),
            name: self.name(entity).into(),
            kind: self.kind(entity).into(),
            degree: self.degree(entity, Split::EVERYTHING),
            matched: matched.into(),
            in_query: self.shortest_text(entity, ends).into(),
        }
    }

    /// The relation with this name; else the only one with it as its alias, or as the last part of its IRI or CURIE.
    pub fn find_relation(&self, name: &str) -> Result<RelationId> {
        if let Some(id) = self.match_relation(name) {
            return Ok(id);
        }
        let names = self.relations.iter().flat_map(|relation| [&relation.name].into_iter().chain(&relation.alias));
        let hint = closest(name, names.map(String::as_str));
        Err(Error::Name(format!(
            "no relation is called {name:?}{}",
            if hint.is_empty() { "; `kgask schema` lists them" } else { &hint }
        )))
    }

    /// Like [`Graph::find_relation`], but spends no time on suggestions for an unknown name.
    pub(crate) fn match_relation(&self, name: &str) -> Option<RelationId> {
        if let Ok(at) = self.relations.binary_search_by(|relation| relation.name.as_str().cmp(name)) {
            return Some(RelationId(at as u32));
        }
        let found: Vec<_> = self.relations().filter(|(_, relation)| relation.short_name() == name).collect();
        if let [(id, _)] = found[..] { Some(id) } else { None }
    }

    /// The `top` entities whose id, name or synonym is most like `text`; among equals, those with more edges first.
    /// They must fit at the end of all of `ends`.
    pub fn search(&self, text: &str, kind: Option<&str>, ends: &[Directed], top: usize) -> Result<Vec<Match>> {
        if let Some(kind) = kind.filter(|kind| !self.kind_names.iter().any(|name| name.eq_ignore_ascii_case(kind))) {
            let hint = closest(kind, self.kind_names.iter().map(String::as_str));
            return Err(Error::Name(format!("no kind is called {kind:?}{hint}")));
        }
        let admits = |entity| {
            kind.is_none_or(|kind| self.kind(entity).eq_ignore_ascii_case(kind))
                && ends.iter().all(|&end| self.fits(entity, end))
        };
        Ok(self
            .nearest(text, top, admits)
            .into_iter()
            .map(|(entity, matched)| self.describe(entity, matched, ends))
            .collect())
    }

    pub(crate) fn spellings(&self, entity: EntityId) -> impl Iterator<Item = &str> {
        self.labels(entity).chain([self.id(entity)])
    }

    fn by_label(&self) -> &HashMap<String, Vec<EntityId>> {
        self.derived.by_label.get_or_init(|| {
            let mut by_label: HashMap<String, Vec<EntityId>> = HashMap::with_capacity(self.entity_count());
            for entity in self.entities() {
                // An entity with no name goes by its id.
                for label in [self.name(entity)].into_iter().chain(self.labels(entity).skip(1)) {
                    let entities = by_label.entry(label.to_lowercase()).or_default();
                    if entities.last() != Some(&entity) {
                        entities.push(entity);
                    }
                }
            }
            by_label
        })
    }

    fn indexed_spellings(&self) -> &(Names, Vec<(EntityId, u32)>) {
        shared(&self.derived.spellings, || {
            let all = self.entities().flat_map(|entity| self.spellings(entity).zip((0..).map(move |at| (entity, at))));
            let (texts, owners): (Vec<&str>, _) = all.unzip();
            (Names::new(&texts), owners)
        })
    }

    /// Builds the indexes of names now, so that the first search is as quick as the others.
    pub fn prepare_search(&self) {
        _ = (self.indexed_spellings(), self.by_label(), self.degree(EntityId(0), Split::EVERYTHING));
    }

    fn nearest(&self, text: &str, top: usize, admits: impl Fn(EntityId) -> bool) -> Vec<(EntityId, &str)> {
        let (names, owners) = self.indexed_spellings();
        let like = names.like(text);
        let best_of_each =
            like.chunk_by(|a, b| owners[a.0].0 == owners[b.0].0).filter_map(|own| own.iter().min_by_key(|it| it.1));
        let order = |&(at, distance): &(usize, usize)| {
            Reverse((distance, Reverse(self.degree(owners[at].0, Split::EVERYTHING)), owners[at]))
        };
        let mut found: BinaryHeap<_> = best_of_each.map(order).collect();
        let best_first =
            std::iter::from_fn(|| found.pop()).map(|Reverse((.., owner))| owner).filter(|owner| admits(owner.0));
        best_first
            .take(top)
            .filter_map(|(entity, at)| Some((entity, self.spellings(entity).nth(at as usize)?)))
            .collect()
    }

    /// A clause that suggests entities with a name like `text`, by preference those that fit at `ends`.
    pub(crate) fn suggest_entities(&self, text: &str, ends: &[Directed]) -> String {
        let mut found = self.nearest(text, SUGGESTIONS, |entity| ends.iter().all(|&end| self.fits(entity, end)));
        if found.is_empty() {
            found = self.nearest(text, SUGGESTIONS, |_| true);
        }
        did_you_mean(found.into_iter().map(|(_, spelling)| spelling))
    }
}

/// Keeps the entities that pass, unless none does.
fn narrow(entities: &mut Vec<EntityId>, passes: impl Fn(EntityId) -> bool) {
    if entities.iter().any(|&entity| passes(entity)) {
        entities.retain(|&entity| passes(entity));
    }
}

/// A clause that suggests the `options` nearest to `text`; empty if none is near.
pub(crate) fn closest<'a>(text: &str, options: impl Iterator<Item = &'a str>) -> String {
    let options: Vec<&str> = options.collect();
    let mut found: Vec<_> =
        Names::new(&options).like(text).into_iter().map(|(at, distance)| (distance, options[at])).collect();
    found.sort_unstable();
    let exact = found.first().is_some_and(|best| best.0 == 0);
    did_you_mean(found.into_iter().take(if exact { 1 } else { SUGGESTIONS }).map(|(_, option)| option))
}

fn did_you_mean<'a>(options: impl Iterator<Item = &'a str>) -> String {
    let mut quoted: Vec<String> = options.map(|option| format!("{option:?}")).collect();
    quoted.dedup();
    if quoted.is_empty() { String::new() } else { format!("; did you mean {}?", quoted.join(" or ")) }
}
