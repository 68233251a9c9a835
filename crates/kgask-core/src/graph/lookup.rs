//! Finding entities and relations by what users type, and suggesting what they meant.

use std::cmp::Reverse;
use std::sync::OnceLock;

use hashbrown::HashMap;
use rayon::prelude::*;
use serde::Serialize;

use super::{Directed, EntityId, Graph, RelationId, Split};
use crate::control::{Error, Result, shared};

/// Indexes that are built when first needed.
#[derive(Default)]
pub(crate) struct Derived {
    pub(super) degrees: [OnceLock<Vec<u32>>; 3],
    by_label: OnceLock<HashMap<String, Vec<EntityId>>>,
    folded: OnceLock<Vec<Vec<String>>>,
}

/// An entity that a search found.
#[derive(Clone, Debug, Serialize)]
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
        match found[..] {
            [] | [_] => Ok(found.pop()),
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

    /// The relation with this name; else the only one with it as its alias, or as the last part of its IRI or CURIE.
    pub fn find_relation(&self, name: &str) -> Result<RelationId> {
        if let Ok(at) = self.relations.binary_search_by(|relation| relation.name.as_str().cmp(name)) {
            return Ok(RelationId(at as u32));
        }
        let found: Vec<_> = self.relations().filter(|(_, relation)| relation.short_name() == name).collect();
        if let [(id, _)] = found[..] {
            return Ok(id);
        }
        let names = self.relations.iter().flat_map(|relation| [&relation.name].into_iter().chain(&relation.alias));
        let hint = closest(name, names.map(String::as_str));
        Err(Error::Name(format!(
            "no relation is called {name:?}{}",
            if hint.is_empty() { "; `kgask schema` lists them" } else { &hint }
        )))
    }

    /// The `top` entities whose id, name or synonym is most like `text`; among equals, those with more edges first.
    pub fn search(&self, text: &str, kind: Option<&str>, top: usize) -> Result<Vec<Match>> {
        if let Some(kind) = kind.filter(|kind| !self.kind_names.iter().any(|name| name.eq_ignore_ascii_case(kind))) {
            let hint = closest(kind, self.kind_names.iter().map(String::as_str));
            return Err(Error::Name(format!("no kind is called {kind:?}{hint}")));
        }
        let found =
            self.nearest(text, top, |entity| kind.is_none_or(|kind| self.kind(entity).eq_ignore_ascii_case(kind)));
        let describe = |(entity, matched): (EntityId, &str)| Match {
            id: self.id(entity).into(),
            name: self.name(entity).into(),
            kind: self.kind(entity).into(),
            degree: self.degree(entity, Split::EVERYTHING),
            matched: matched.into(),
        };
        Ok(found.into_iter().map(describe).collect())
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

    fn nearest(&self, text: &str, top: usize, admits: impl Fn(EntityId) -> bool + Sync) -> Vec<(EntityId, &str)> {
        let wanted = fold(text);
        let folded = shared(&self.derived.folded, || {
            let entities = (0..self.entity_count() as u32).into_par_iter();
            entities.map(|entity| self.spellings(EntityId(entity)).map(fold).collect()).collect()
        });
        let mut found: Vec<_> = (folded.par_iter().enumerate())
            .filter_map(|(entity, spellings)| {
                let entity = Some(EntityId(entity as u32)).filter(|&entity| admits(entity))?;
                let distances =
                    spellings.iter().enumerate().filter_map(|(at, have)| Some((distance(&wanted, have)?, at)));
                distances
                    .min()
                    .map(|(distance, at)| (distance, Reverse(self.degree(entity, Split::EVERYTHING)), entity, at))
            })
            .collect();
        found.sort_unstable();
        found
            .into_iter()
            .take(top)
            .filter_map(|(.., entity, at)| Some((entity, self.spellings(entity).nth(at)?)))
            .collect()
    }

    fn suggest_entities(&self, text: &str, ends: &[Directed]) -> String {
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

/// Lower-case words with single spaces, so that `MONDO:1` and `mondo_1` agree.
fn fold(text: &str) -> String {
    let words: Vec<&str> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join(" ").to_lowercase()
}

/// How far the folded `have` is from the folded `wanted`, or `None` if it is no match.
///
/// Best first: the same; the same but for typos; holding the wanted words, each whole, begun or mistyped.
fn distance(wanted: &str, have: &str) -> Option<usize> {
    const LONGEST_WITH_TYPOS: usize = 200;
    let typos = |wanted: &str, have: &str| {
        let allowed = (wanted.len() / 3).min(1 + wanted.len() / 7).min(3);
        let near = wanted.len().abs_diff(have.len()) <= allowed && wanted.len() <= LONGEST_WITH_TYPOS;
        near.then(|| strsim::osa_distance(wanted, have)).filter(|&typos| typos <= allowed)
    };
    let word_distance = |word: &str| {
        let distance = |other: &str| match other {
            _ if other == word => Some(0),
            _ if other.starts_with(word) => Some(1),
            _ if word.len() > 3 && other.contains(word) => Some(3),
            _ if word.len() > 3 => typos(word, other).map(|typos| 2 + 2 * typos),
            _ => None,
        };
        have.split(' ').filter_map(distance).min()
    };
    if wanted.is_empty() || wanted == have {
        return (wanted == have && !have.is_empty()).then_some(0);
    }
    let by_words = wanted.split(' ').map(word_distance).sum::<Option<usize>>().map(|distance| 1 + distance);
    by_words.into_iter().chain(typos(wanted, have).map(|typos| 1 + 2 * typos)).min()
}

/// A clause that suggests the `options` nearest to `text`; empty if none is near.
pub(crate) fn closest<'a>(text: &str, options: impl Iterator<Item = &'a str>) -> String {
    let wanted = fold(text);
    let mut found: Vec<_> = options.filter_map(|option| Some((distance(&wanted, &fold(option))?, option))).collect();
    found.sort_unstable();
    let exact = found.first().is_some_and(|best| best.0 == 0);
    did_you_mean(found.into_iter().take(if exact { 1 } else { SUGGESTIONS }).map(|(_, option)| option))
}

fn did_you_mean<'a>(options: impl Iterator<Item = &'a str>) -> String {
    let mut quoted: Vec<String> = options.map(|option| format!("{option:?}")).collect();
    quoted.dedup();
    if quoted.is_empty() { String::new() } else { format!("; did you mean {}?", quoted.join(" or ")) }
}
