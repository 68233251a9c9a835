//! Drawing queries from a graph, with their easy and hard answers.

mod shapes;
mod walk;

use std::sync::{Arc, OnceLock};

use hashbrown::HashSet;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
pub use shapes::{STANDARD, Shape};

use self::walk::Walker;
use crate::answering::query::{EntityLists, Filling, Place, Query, Template, quote_entity};
use crate::answering::solve::answers_on_edges;
use crate::base::progress::Observer;
use crate::base::random::{Rng, Stream, rng};
use crate::base::setting::Setting;
use crate::base::words::{counted, grouped};
use crate::graph::{Directed, EntityId, Graph, Split, Strings};
use crate::{Error, Result};

/// A search has this much effort to spend, and gets some back with each query that it finds. So a shape that the graph
/// cannot supply ends soon, however many queries are wanted.
const EFFORT: usize = 100_000;
const EFFORT_PER_QUERY: usize = 5_000;
/// A walk costs 1, and finding a query's answers this much.
const EFFORT_OF_ANSWERS: usize = 50;
const QUERIES_AT_ONCE: usize = 256;
/// The work limit for finding one set of answers: about a second.
const STEPS_OF_ANSWERS: u64 = 2_000_000_000;

/// Which queries to draw.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SampleOptions {
    /// The split whose edges make answers hard. By default the test split, or the validation split if there is none.
    pub split: Option<Split>,
    /// How many of each shape.
    pub count: usize,
    /// The most hard answers that a query may have.
    pub max_answers: usize,
    /// Entities that more edges point to are no hard answers, nor steps on the way to one.
    pub max_in_degree: Option<usize>,
    /// Whether a blank relation is only followed from head to tail.
    pub forward_only: bool,
    /// Decides every random choice.
    pub seed: u64,
}

impl Default for SampleOptions {
    fn default() -> Self {
        Self { split: None, count: 300, max_answers: 1000, max_in_degree: None, forward_only: false, seed: 0 }
    }
}

impl SampleOptions {
    /// Refuses settings that are out of range.
    pub fn check(&self) -> Result<()> {
        let zero =
            [(Setting::Count, self.count), (Setting::MaxAnswers, self.max_answers)].into_iter().find(|it| it.1 == 0);
        zero.map_or(Ok(()), |(name, _)| Err(Error::setting(name, "it must be at least 1")))
    }
}

/// A query with its answers, each list ascending.
#[derive(Clone, Debug, PartialEq)]
pub struct Sampled {
    /// Its text.
    pub query: String,
    /// For each atom, its relation from the template's first argument to its second.
    pub relations: Vec<Directed>,
    /// The relations outside `not` that lead straight to the answer.
    pub last_relations: Vec<Directed>,
    /// The answers that follow from the earlier splits.
    pub easy: Vec<EntityId>,
    /// The answers that need a held-out edge.
    pub hard: Vec<EntityId>,
    /// Those that need one too, but are hubs or have no training edge, or are reached only through such entities. They
    /// count neither for a solver nor against it.
    pub filtered: Vec<EntityId>,
}

/// Removes the `unwanted` from `entities`. Both ascend.
fn take_out(entities: &mut Vec<EntityId>, unwanted: &[EntityId]) {
    let mut unwanted = unwanted.iter().peekable();
    entities.retain(|entity| {
        while unwanted.next_if(|&other| other < entity).is_some() {}
        unwanted.peek() != Some(&entity)
    });
}

/// Draws queries from one graph.
pub struct Sampler<'a> {
    graph: &'a Graph,
    options: SampleOptions,
    split: Split,
    walker: Walker<'a>,
    /// The ascending entities that are hubs, or have no training edge.
    barred: Arc<[EntityId]>,
    /// Each id as JSON, with a comma after it.
    quoted: OnceLock<Strings>,
}

impl<'a> Sampler<'a> {
    /// Fails if the graph lacks the split.
    pub fn new(graph: &'a Graph, options: &SampleOptions) -> Result<Self> {
        options.check()?;
        let split = graph.held_out_split(options.split)?;
        let mut in_degrees = vec![0; graph.entity_count()];
        for row in graph.relations().flat_map(|(id, _)| graph.rows(id.backward())) {
            in_degrees[row.head.index()] += row.up_to(Split::EVERYTHING).len();
        }
        let is_barred = |&entity: &EntityId| {
            graph.degree(entity, Split::Train) == 0
                || options.max_in_degree.is_some_and(|most| in_degrees[entity.index()] > most)
        };
        let barred = graph.entities().filter(is_barred).collect();
        let walker = Walker::new(graph, split, options.forward_only);
        Ok(Self { graph, options: options.clone(), split, walker, barred, quoted: OnceLock::new() })
    }

    /// Refuses a template that is not well written, before any work is done.
    pub fn check(graph: &Graph, shapes: &[Shape]) -> Result<()> {
        shapes.iter().try_for_each(|shape| Template::parse(&shape.template, graph).map(drop))
    }

    /// Gives `take` distinct queries of one shape, some at a time, and returns how many there were. It warns if the
    /// graph has too few. The queries depend on the seed and the template, and not on how many are wanted.
    pub fn sample<E: From<Error>>(
        &self,
        shape: &Shape,
        observer: &dyn Observer,
        mut take: impl FnMut(Vec<Sampled>) -> Result<(), E>,
    ) -> Result<usize, E> {
        let (template, wanted) = (Template::parse(&shape.template, self.graph)?, self.options.count);
        let stream = (crc32fast::hash(shape.template.as_bytes()) as usize).wrapping_add(self.split as usize);
        let mut draws = Draws {
            sampler: self,
            template: &template,
            starts: self.walker.starts(&template),
            random: rng(self.options.seed, Stream::Queries, stream),
            seen: HashSet::new(),
        };
        let (mut found, mut effort, mut fault) = (0, EFFORT, None);
        while found < wanted && effort > 0 {
            observer.progress(&format!("sampling {}", shape.name), found as f64 / wanted as f64)?;
            let (drawn, walks) = draws.next((2 * (wanted - found)).clamp(32, QUERIES_AT_ONCE), effort);
            effort = effort.saturating_sub(walks + EFFORT_OF_ANSWERS * drawn.len());
            let answered: Vec<_> =
                drawn.into_par_iter().map(|(query, filling)| self.answer(&template, query, filling)).collect();
            let mut batch: Vec<Sampled> =
                answered.into_iter().filter_map(|it| it.map_err(|error| fault = Some(error)).ok()?).collect();
            batch.truncate(wanted - found);
            (found, effort) = (found + batch.len(), EFFORT.min(effort + EFFORT_PER_QUERY * batch.len()));
            take(batch)?;
        }
        if let Some(error) = fault.filter(|_| found == 0) {
            return Err(error.into());
        }
        if found < wanted {
            let (word, most) = (self.split.word(), grouped(self.options.max_answers));
            observer.warn(format!(
                "{}: found {} of the {} wanted; the graph has few or no more with 1 to {most} answers that need a {word} edge",
                shape.name,
                counted(found, &format!("{word} query")),
                grouped(wanted)
            ));
        }
        Ok(found)
    }

    /// Like [`Sampler::sample`], but keeps them all.
    pub fn collect(&self, shape: &Shape, observer: &dyn Observer) -> Result<Vec<Sampled>> {
        let mut all = Vec::new();
        let keep = |batch| {
            all.extend(batch);
            Ok(())
        };
        self.sample(shape, observer, keep).map(|_| all)
    }

    /// `None` for a query with no hard answer, or too many.
    fn answer(&self, template: &Template, query: String, filling: Filling) -> Result<Option<Sampled>> {
        let parsed = Query::parse(&query, self.graph, &EntityLists::new())?;
        let too_hard = || Error::Unsupported(format!("finding the answers of {query} reached the work limit"));
        let answers =
            |query: &Query, seen| answers_on_edges(self.graph, query, seen, STEPS_OF_ANSWERS).ok_or_else(too_hard);
        let (easy, mut hard) = (answers(&parsed, self.split.before())?, answers(&parsed, self.split)?);
        take_out(&mut hard, &easy);
        let mut filtered = Vec::new();
        if !hard.is_empty() && !self.barred.is_empty() {
            let mut clear = answers(&parsed.avoiding(&self.barred, self.graph), self.split)?;
            take_out(&mut clear, &self.barred);
            filtered = hard.clone();
            take_out(&mut filtered, &clear);
            take_out(&mut hard, &filtered);
        }
        if !(1..=self.options.max_answers).contains(&hard.len()) {
            return Ok(None);
        }
        let toward_answer = |(slot, &relation): (&crate::answering::query::Slot, &Directed)| match slot.ends {
            _ if slot.negated => None,
            [_, 0] => Some(relation),
            [0, _] => Some(self.graph.canonical(relation.inverse())),
            _ => None,
        };
        let mut last_relations: Vec<_> =
            template.slots.iter().zip(&filling.relations).filter_map(toward_answer).collect();
        last_relations.sort_unstable();
        last_relations.dedup();
        Ok(Some(Sampled { query, relations: filling.relations, last_relations, easy, hard, filtered }))
    }

    /// The query as a line of JSON that `kgask eval --queries` reads, with or without its easy and hard answers.
    pub fn json_line(&self, shape: &Shape, sampled: &Sampled, with_answers: bool) -> Vec<u8> {
        let Sampled { query, easy, hard, filtered, .. } = sampled;
        let (shape, query, counts) = (quote_entity(&shape.name), quote_entity(query), [easy.len(), hard.len()]);
        let mut line =
            format!(r#"{{"shape":{shape},"query":{query},"easy_count":{},"hard_count":{}"#, counts[0], counts[1])
                .into_bytes();
        // Answers are gigabytes of a large sample, so each id is escaped only once.
        let quoted =
            self.quoted.get_or_init(|| self.graph.entities().map(|it| quote_entity(self.graph.id(it)) + ",").collect());
        for (name, entities, is_shown) in
            [("easy", easy, with_answers), ("hard", hard, with_answers), ("filtered", filtered, !filtered.is_empty())]
        {
            if is_shown {
                line.extend(format!(r#","{name}":["#).bytes());
                for run in entities.chunk_by(|a, b| a.0 + 1 == b.0) {
                    line.extend_from_slice(&quoted.items[quoted.span(run[0].index()..run[0].index() + run.len())]);
                }
                line.pop_if(|last| *last == b',');
                line.push(b']');
            }
        }
        line.extend(b"}\n");
        line
    }
}

/// The fillings of one template, each once.
struct Draws<'a> {
    sampler: &'a Sampler<'a>,
    template: &'a Template,
    starts: Vec<(usize, Vec<Directed>)>,
    random: Rng,
    seen: HashSet<String>,
}

impl Draws<'_> {
    /// Up to `count` new queries from up to `most_walks` walks, and the number of walks.
    fn next(&mut self, count: usize, most_walks: usize) -> (Vec<(String, Filling)>, usize) {
        let (Sampler { graph, walker, barred, .. }, mut drawn, mut walks) = (self.sampler, Vec::new(), 0);
        let is_usable = |(place, entity): (&Place, &EntityId)| match place {
            Place::Variable(_) => barred.binary_search(entity).is_err(),
            Place::Blank(_) => graph.degree(*entity, Split::Train) > 0,
            _ => true,
        };
        while drawn.len() < count && walks < most_walks {
            walks += 1;
            if let Some(filling) = walker.walk(self.template, &self.starts, &mut self.random)
                && self.template.places.iter().zip(&filling.entities).all(is_usable)
                && let Some((query, key)) = self.template.fill(graph, &filling)
                && self.seen.insert(key)
            {
                drawn.push((query, filling));
            }
        }
        (drawn, walks)
    }
}
