//! Dividing a graph into training, validation and test edges.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hashbrown::HashMap;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::base::error::GraphFault;
use crate::base::files::Output;
use crate::base::progress::Observer;
use crate::base::random::{Stream, rng};
use crate::base::setting::Setting;
use crate::base::words::{counted, some};
use crate::graph::{RawGraph, RelationId, Remaining, Split, Triple, closest, remove};
use crate::{Error, Result};

/// What stays together in one split.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Unit {
    /// All edges between two entities, so that no mirrored or repeated edge gives a held-out one away.
    #[default]
    Pair,
    /// Each edge alone, as most papers do it.
    Triple,
}

/// How to split.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SplitOptions {
    /// The parts for training, validation and testing, on any scale.
    pub shares: [f64; 3],
    /// What stays together.
    pub by: Unit,
    /// If given, only this relation is divided.
    pub relation: Option<String>,
    /// If given, the test edges are all those of the relation that touch these ids or names.
    pub entities: Vec<String>,
    /// Relations that hold both ways, so that an edge and its mirror stay together even by triple.
    pub symmetric: Vec<String>,
    /// Decides every random choice.
    pub seed: u64,
}

impl Default for SplitOptions {
    fn default() -> Self {
        Self {
            shares: [70.0, 10.0, 20.0],
            by: Unit::Pair,
            relation: None,
            entities: Vec::new(),
            symmetric: Vec::new(),
            seed: 0,
        }
    }
}

impl SplitOptions {
    /// Refuses settings that are out of range.
    pub fn check(&self) -> Result<()> {
        let [train, valid, test] = self.shares;
        if !(self.shares.iter().all(|share| share.is_finite() && *share >= 0.0) && valid + test > 0.0) {
            return Err(Error::setting(Setting::Shares, "give three numbers, 0 or more, that hold something out"));
        }
        if train == 0.0 && self.relation.is_none() {
            return Err(Error::setting(Setting::Shares, "training needs a share above 0"));
        }
        if !self.entities.is_empty() && self.relation.is_none() {
            return Err(Error::setting(
                Setting::Entities,
                format!("it needs {}, to say which of their edges to hold out", Setting::Relation),
            ));
        }
        Ok(())
    }
}

/// Edges in each split.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[allow(missing_docs)]
pub struct Counts {
    pub train: usize,
    pub valid: usize,
    pub test: usize,
}

/// The result of a split.
#[derive(Clone, Debug, Serialize)]
pub struct SplitCounts {
    /// Of all relations.
    #[serde(flatten)]
    pub all: Counts,
    /// Of each.
    pub relations: BTreeMap<String, Counts>,
}

impl RawGraph {
    /// Divides all its edges anew. Every entity and relation keeps a training edge, and the order of rows does not matter.
    pub fn split(&mut self, options: &SplitOptions, observer: &dyn Observer) -> Result<SplitCounts> {
        options.check()?;
        let mut edges = self.renumber();
        let only = options.relation.as_deref().map(|name| self.relation_named(Setting::Relation, name)).transpose()?;
        let chosen = self.chosen(&options.entities, observer)?;
        let is_divided = |edge: &Triple| only.is_none_or(|only| edge.relation == only);
        let is_chosen = |edge: &Triple| is_divided(edge) && (chosen[edge.head.index()] || chosen[edge.tail.index()]);

        for name in &options.symmetric {
            let name = self.relations.text(self.relation_named(Setting::Symmetric, name)?.0).to_owned();
            if !self.symmetric.contains(&name) {
                self.symmetric.push(name);
            }
        }
        let names = (0..self.relations.count() as u32).map(|id| self.relations.text(id));
        let is_symmetric: Vec<bool> = names.map(|name| self.symmetric.iter().any(|it| it == name)).collect();
        let unit = |edge: &Triple| match options.by {
            Unit::Pair => Triple { relation: RelationId(0), ..*edge.min(&edge.mirrored()) },
            Unit::Triple if is_symmetric[edge.relation.index()] => *edge.min(&edge.mirrored()),
            Unit::Triple => *edge,
        };
        let mut grouped = edges.clone();
        grouped.par_sort_by_key(|edge| unit(edge).key());
        let groups = grouped.chunk_by(|a, b| unit(a) == unit(b));
        let mut groups: Vec<&[Triple]> = groups.filter(|group| group.iter().any(is_divided)).collect();
        groups.shuffle(&mut rng(options.seed, Stream::Split, 0));
        let (cold, others): (Vec<_>, Vec<_>) = groups.into_iter().partition(|group| group.iter().any(is_chosen));

        let total = edges.iter().filter(|edge| is_divided(edge)).count() as f64;
        let wanted = options.shares.map(|share| (total * share / options.shares.iter().sum::<f64>()).round() as usize);
        let mut remaining = Remaining::new(&edges, self.entities.count(), self.relations.count());
        let mut others = others.into_iter();
        let test = if options.entities.is_empty() {
            remaining.take(&mut others, wanted[2], is_divided)
        } else {
            remaining.take(&mut cold.into_iter(), usize::MAX, is_divided)
        };
        let valid = remaining.take(&mut others, wanted[1], is_divided);
        remove(&mut edges, &test);
        remove(&mut edges, &valid);
        if test.is_empty() && valid.is_empty() {
            return Err(GraphFault::NothingToHoldOut.into());
        }

        if let stayed @ 1.. = edges.iter().filter(|edge| is_chosen(edge)).count() {
            let stayed = counted(stayed, "edge");
            observer.warn(format!("training keeps {stayed} of the chosen entities, or one end would have none"));
        }
        let held = valid.iter().chain(&test).filter(|edge| is_divided(edge)).count();
        if options.entities.is_empty() && 20 * held < 19 * (wanted[1] + wanted[2]) {
            let (held, wanted) = (counted(held, "edge"), wanted[1] + wanted[2]);
            observer.warn(format!("held out only {held} of {wanted}: every entity must keep one for training"));
        }
        self.splits = [edges, valid, test];
        let counts = self.counts();
        let untested = (counts.relations.iter().zip(0..))
            .filter(|&((_, own), id)| own.test == 0 && wanted[2] > 0 && only.is_none_or(|only| only.0 == id));
        let untested: Vec<String> = untested.map(|((name, _), _)| name.clone()).collect();
        if !untested.is_empty() {
            observer.warn(format!("no test edge for {}: {}", counted(untested.len(), "relation"), some(&untested)));
        }
        Ok(counts)
    }

    fn counts(&self) -> SplitCounts {
        let mut counts = vec![[0; 3]; self.relations.count()];
        for (split, edges) in self.splits.iter().enumerate() {
            edges.iter().for_each(|edge| counts[edge.relation.index()][split] += 1);
        }
        let named = |[train, valid, test]: [usize; 3]| Counts { train, valid, test };
        SplitCounts {
            all: named(self.splits.each_ref().map(Vec::len)),
            relations: (0..).zip(counts).map(|(id, own)| (self.relations.text(id).into(), named(own))).collect(),
        }
    }

    pub(crate) fn relation_named(&self, option: Setting, wanted: &str) -> Result<RelationId> {
        let names = || (0..self.relations.count() as u32).map(|id| self.relations.text(id));
        let by_alias = || names().position(|name| self.aliases.get(name).is_some_and(|alias| alias == wanted));
        let unknown = || format!("no relation is called {wanted:?}{}", closest(wanted, names()));
        let found = names().position(|name| name == wanted).or_else(by_alias);
        found.map(|id| RelationId(id as u32)).ok_or_else(|| Error::setting(option, unknown()))
    }

    /// For each entity, whether it has one of these ids or names.
    fn chosen(&self, wanted: &[String], observer: &dyn Observer) -> Result<Vec<bool>> {
        if wanted.is_empty() {
            return Ok(vec![false; self.entities.count()]);
        }
        let mut found: HashMap<String, bool> = wanted.iter().map(|text| (text.to_lowercase(), false)).collect();
        let is_wanted = |id: &str| {
            let spellings = self.nodes.get(id).into_iter().flat_map(|node| node.labels()).chain([id]);
            spellings.filter_map(|text| found.get_mut(&text.to_lowercase()).map(|found| *found = true)).count() > 0
        };
        let chosen: Vec<bool> =
            (0..self.entities.count() as u32).map(|it| self.entities.text(it)).map(is_wanted).collect();
        let unknown: Vec<String> = wanted.iter().filter(|text| !found[&text.to_lowercase()]).cloned().collect();
        let lacking =
            format!("the graph lacks {} of the {}: {}", unknown.len(), counted(wanted.len(), "entity"), some(&unknown));
        if unknown.len() == wanted.len() {
            return Err(Error::setting(Setting::Entities, lacking));
        } else if !unknown.is_empty() {
            observer.warn(lacking);
        }
        Ok(chosen)
    }
}

/// The folder that a split is written to.
pub struct SplitFolder(Vec<Output>);

impl SplitFolder {
    const FILES: [&str; 4] = ["train.tsv", "valid.tsv", "test.tsv", "nodes.tsv"];

    /// Makes the folder. Unless told to `replace` them, it refuses one that has such files, which may be the input.
    pub fn new(folder: &Path, replace: bool) -> Result<Self> {
        Output::folder(folder)?;
        let paths = Self::FILES.map(|name| folder.join(name));
        if let Some(path) = paths.iter().find(|path| !replace && path.exists()) {
            return Err(Error::io("write", path)(std::io::Error::other(format!(
                "it exists; choose another {}, or give {}",
                Setting::Out,
                Setting::Force.set_to(true)
            ))));
        }
        paths.iter().map(|path| Output::new(path)).collect::<Result<_>>().map(Self)
    }

    /// Writes each split, and the names and kinds if there are any. Returns the paths of the files that have rows.
    pub fn write(&self, graph: &RawGraph) -> Result<[Option<PathBuf>; 4]> {
        let mut written: [Option<PathBuf>; 4] = Default::default();
        for (split, output) in Split::ALL.into_iter().zip(&self.0) {
            // An empty file is written too. Otherwise the file of an earlier split would stay, and pass for part of this split.
            output.write(|out| graph.write_split(split, out))?;
            written[split as usize] = (!graph.splits[split as usize].is_empty()).then(|| output.path().into());
        }
        if !graph.nodes.is_empty() {
            self.0[3].write(|out| graph.write_nodes(out))?;
            written[3] = Some(self.0[3].path().into());
        }
        Ok(written)
    }
}
