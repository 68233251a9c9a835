//! How well a model's probabilities agree with labels from outside its graph.

use std::collections::BTreeSet;

use hashbrown::HashMap;
use rayon::prelude::*;
use serde::Serialize;

use super::tally::{Discrimination, Tally};
use crate::base::progress::Observer;
use crate::base::words::{counted, grouped};
use crate::graph::{Directed, EntityId, FEWEST_USEFUL, Graph, RelationId, Split, Triple};
use crate::input::read::{EdgeRow, LabelRows};
use crate::learning::model::{Link, Model, Position, Truth};
use crate::{Error, Result};

/// If a relation has more unknown pairs than this, only some of its heads supply the negatives.
const MOST_UNKNOWN_PAIRS: usize = 1 << 29;

/// The result of a test on outside labels.
#[derive(Clone, Debug, Serialize)]
pub struct LabelMetrics {
    /// By the model's probabilities.
    #[serde(flatten)]
    pub model: Discrimination,
    /// By the degrees of a pair's ends alone.
    pub baselines: Baselines,
    /// The distinct pairs that were scored as true.
    pub positives: usize,
    /// The distinct pairs that were scored as false.
    pub negatives: usize,
    /// Whether the file had no negative, so that all other unknown pairs of its relations count as such.
    pub positives_only: bool,
    /// The pairs that were set apart because the graph holds them.
    pub known: SetApart,
    /// The rows that were set apart because the graph lacks one of their entities.
    pub unmatched: SetApart,
    /// The model's id.
    #[serde(rename = "model")]
    pub model_id: String,
    /// What limits these figures.
    pub warnings: Vec<String>,
}

/// Each scores a pair by the product of the degrees of its ends.
#[derive(Clone, Debug, Serialize)]
pub struct Baselines {
    /// Their edges of all relations.
    pub total_degree: Discrimination,
    /// Their edges of the pair's relation, plus one.
    pub relation_degree: Discrimination,
}

/// How many labels of each sort were not scored.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[allow(missing_docs)]
pub struct SetApart {
    pub positives: usize,
    pub negatives: usize,
}

impl SetApart {
    fn add(&mut self, is_positive: bool) {
        *if is_positive { &mut self.positives } else { &mut self.negatives } += 1;
    }

    /// The positives and the negatives together.
    pub fn total(self) -> usize {
        self.positives + self.negatives
    }
}

/// The labels of a file, as edges of a graph.
#[derive(Default)]
struct Labels {
    /// Ascending, like the negatives.
    positives: Vec<Triple>,
    negatives: Vec<Triple>,
    known: SetApart,
    unmatched: SetApart,
    warnings: Vec<String>,
}

struct Label {
    is_positive: bool,
    line: u64,
}

impl Labels {
    fn read(rows: &mut LabelRows, truth: Truth, observer: &dyn Observer) -> Result<Self> {
        let (mut labels, mut by_edge) = (Self::default(), HashMap::<Triple, Label>::new());
        let mut first_unmatched = None;
        while let Some((row, is_positive)) = rows.next_row()? {
            observer.stop().check()?;
            let fault = |cause: String| Error::input(rows.path(), row.line, cause);
            let edge = match find_edge(truth.graph, &row).map_err(|error| fault(error.to_string()))? {
                Ok(edge) => edge,
                Err(name) => {
                    labels.unmatched.add(is_positive);
                    first_unmatched.get_or_insert_with(|| format!("{name:?} in line {}", row.line));
                    continue;
                }
            };
            let first = by_edge.entry(edge).or_insert(Label { is_positive, line: row.line });
            if first.is_positive != is_positive {
                return Err(fault(format!("line {} gives the same pair the opposite label", first.line)));
            }
        }
        for (edge, Label { is_positive, .. }) in by_edge {
            match (truth.is_known(edge), is_positive) {
                (true, _) => labels.known.add(is_positive),
                (false, true) => labels.positives.push(edge),
                (false, false) => labels.negatives.push(edge),
            }
        }
        labels.positives.sort_unstable();
        labels.negatives.sort_unstable();
        if let Some(first) = first_unmatched {
            let rows = counted(labels.unmatched.total(), "row");
            labels.warnings.push(format!("set apart {rows} with an entity that the graph lacks, such as {first}"));
        }
        Ok(labels)
    }

    fn has_negatives(&self) -> bool {
        self.negatives.len() + self.known.negatives + self.unmatched.negatives > 0
    }

    fn why_none(&self, sort: &str, count: fn(SetApart) -> usize) -> String {
        if count(self.known) + count(self.unmatched) == 0 {
            return format!("the file holds no {sort}");
        }
        let (known, unmatched) = (grouped(count(self.known)), grouped(count(self.unmatched)));
        format!("no {sort} can be scored: the graph already holds {known}, and lacks an entity of {unmatched}")
    }
}

/// The edge that a row means, or else the name that the graph lacks.
fn find_edge<'r>(graph: &Graph, row: &'r EdgeRow) -> Result<Result<Triple, &'r str>> {
    let relation = graph.find_relation(&row.relation)?;
    let head = graph.match_entity(&row.head, &[relation.backward()])?;
    Ok(match (head, graph.match_entity(&row.tail, &[relation.forward()])?) {
        (Some(head), Some(tail)) => Ok(graph.stored(Triple { head, relation, tail })),
        (None, _) => Err(&row.head),
        (_, None) => Err(&row.tail),
    })
}

/// What the baselines know of one end of a pair.
#[derive(Clone, Copy)]
struct Degrees {
    total: f64,
    in_relation: f64,
}

impl Degrees {
    fn of(graph: &Graph, entity: EntityId, from_it: Directed) -> Self {
        Self {
            total: graph.degree(entity, Split::EVERYTHING) as f64,
            in_relation: graph.tails(from_it, entity, Split::EVERYTHING).len() as f64,
        }
    }
}

/// A pair's score by the model, by total degree, and by degree in the relation.
type Scores = [f64; 3];

fn scores(probability: f32, head: Degrees, tail: Degrees) -> Scores {
    [probability.into(), head.total * tail.total, (1.0 + head.in_relation) * (1.0 + tail.in_relation)]
}

fn score_each(truth: Truth, edges: &[Triple]) -> Vec<Scores> {
    let score = |&edge: &Triple| {
        let head = Degrees::of(truth.graph, edge.head, edge.relation.forward());
        scores(truth.probability(edge), head, Degrees::of(truth.graph, edge.tail, edge.relation.backward()))
    };
    edges.par_iter().map(score).collect()
}

/// A tally for each of the [`Scores`].
#[derive(Clone)]
struct Tallies([Tally; 3]);

impl Tallies {
    fn of_positives(positives: &[Scores]) -> Self {
        Self(std::array::from_fn(|at| Tally::of_positives(positives.iter().map(|scores| scores[at]).collect())))
    }

    fn add_negative(&mut self, scores: Scores, weight: f64) {
        for (tally, score) in self.0.iter_mut().zip(scores) {
            tally.add_negative(score, weight);
        }
    }

    fn add_negatives_of(&mut self, other: &Self) {
        for (own, other) in self.0.iter_mut().zip(&other.0) {
            own.add_negatives_of(other);
        }
    }
}

/// The pairs of one relation that are neither known nor labelled.
struct UnknownPairs<'a> {
    truth: Truth<'a>,
    link: Link<'a>,
    positives: &'a [Triple],
    tail_degrees: Vec<Degrees>,
    /// One head in so many is taken.
    stride: usize,
}

impl<'a> UnknownPairs<'a> {
    fn new(truth: Truth<'a>, id: RelationId, positives: &'a [Triple]) -> Self {
        let link = truth.link(id.forward());
        let tail_degrees = link.tails.iter().map(|&tail| Degrees::of(truth.graph, tail, id.backward())).collect();
        let stride = truth.graph.possible_pairs(id).div_ceil(MOST_UNKNOWN_PAIRS).max(1);
        Self { truth, link, positives, tail_degrees, stride }
    }

    /// Adds them all to `tallies`. `empty` has the same positives, and no negative.
    fn add_all(&self, empty: &Tallies, tallies: &mut Tallies, observer: &dyn Observer) -> Result<()> {
        const HEADS_AT_ONCE: usize = 24;
        const PAIRS_PER_ROUND: usize = 1 << 24;
        let heads: Vec<Position> = Position::all(self.link.heads).step_by(self.stride).collect();
        let per_round = (PAIRS_PER_ROUND / self.link.tails.len().max(1)).max(HEADS_AT_ONCE);
        for (round, heads_of_round) in heads.chunks(per_round).enumerate() {
            observer.progress("scoring all pairs", (round * per_round) as f64 / heads.len() as f64)?;
            let of_part = |part: &[Position]| {
                let mut own = empty.clone();
                part.chunks(HEADS_AT_ONCE).for_each(|some| self.add_from(some, &mut own));
                own
            };
            let parts = heads_of_round.par_chunks(heads_of_round.len().div_ceil(rayon::current_num_threads()));
            parts.map(of_part).collect::<Vec<_>>().iter().for_each(|part| tallies.add_negatives_of(part));
        }
        Ok(())
    }

    fn add_from(&self, heads: &[Position], tallies: &mut Tallies) {
        let (graph, link) = (self.truth.graph, &self.link);
        let probabilities = link.probabilities(heads, &Position::all(link.tails).collect::<Vec<_>>());
        for (column, &head) in heads.iter().enumerate() {
            let head = link.head(head);
            let (is_negative, degrees) = (self.negatives_from(head), Degrees::of(graph, head, link.directed));
            for (tail, &tail_degrees) in self.tail_degrees.iter().enumerate().filter(|&(tail, _)| is_negative[tail]) {
                let own = scores(probabilities[tail * heads.len() + column], degrees, tail_degrees);
                tallies.add_negative(own, self.stride as f64);
            }
        }
    }

    /// For each possible tail, whether its pair with this head is a negative. A symmetric pair counts once.
    fn negatives_from(&self, head: EntityId) -> Vec<bool> {
        let (graph, link, relation) = (self.truth.graph, &self.link, self.link.directed.relation);
        let symmetric = graph.relation(relation).symmetric;
        let mut is_negative: Vec<bool> = link.tails.iter().map(|&tail| !symmetric || head <= tail).collect();
        let first = self.positives.partition_point(|edge| (edge.relation, edge.head) < (relation, head));
        let labelled = self.positives[first..].iter().take_while(|edge| (edge.relation, edge.head) == (relation, head));
        let others = self.truth.known_tails(link.directed, head).chain(graph.excluded(link.directed, head));
        for position in others.chain(labelled.map(|edge| edge.tail)).filter_map(|tail| link.tail_position(tail)) {
            is_negative[position.index()] = false;
        }
        is_negative
    }
}

impl Model {
    /// Measures how well the probabilities tell a file's positives from its negatives, beside what degrees alone do.
    pub fn evaluate_labels(&self, mut rows: LabelRows, observer: &dyn Observer) -> Result<LabelMetrics> {
        if self.summary.missing == Some(0.0) {
            return Err(Error::Unsupported("this model assumes that no edge is missing, so it predicts none".into()));
        }
        let truth = self.truth();
        if let Some(heading) = rows.heading() {
            observer.note(format!("{}: the labels are in the column {heading:?}", rows.path().display()));
        }
        let mut labels = Labels::read(&mut rows, truth, observer)?;
        if rows.heading().is_none() && rows.has_other_columns() {
            labels.warnings.push("no column holds 1 and 0, so every row is taken to be true".into());
        }
        let unusable = |cause: String| Error::input(rows.path(), None, cause);
        if labels.positives.is_empty() {
            return Err(unusable(labels.why_none("positive", |apart| apart.positives)));
        }

        let empty = Tallies::of_positives(&score_each(truth, &labels.positives));
        let (mut tallies, positives_only) = (empty.clone(), !labels.has_negatives());
        for scores in score_each(truth, &labels.negatives) {
            tallies.add_negative(scores, 1.0);
        }
        let relations: BTreeSet<RelationId> = labels.positives.iter().map(|edge| edge.relation).collect();
        for id in relations.into_iter().filter(|_| positives_only) {
            let pairs = UnknownPairs::new(truth, id, &labels.positives);
            pairs.add_all(&empty, &mut tallies, observer)?;
            if pairs.stride > 1 {
                let (name, stride) = (&self.graph.relation(id).name, pairs.stride);
                labels.warnings.push(format!("the negatives of {name} are estimated from one head in {stride}"));
            }
        }
        let negatives = tallies.0[0].negatives() as usize;
        if negatives == 0 {
            return Err(unusable(labels.why_none("negative", |apart| apart.negatives)));
        }

        let Labels { positives, known, unmatched, mut warnings, .. } = labels;
        for (count, sort) in [(positives.len(), "positive"), (negatives, "negative")] {
            if count < FEWEST_USEFUL {
                warnings.push(format!(
                    "the figures rest on only {}, so even their intervals are rough",
                    counted(count, sort)
                ));
            }
        }
        let [model, total_degree, relation_degree] = tallies.0.map(|tally| tally.discrimination());
        Ok(LabelMetrics {
            model,
            baselines: Baselines { total_degree, relation_degree },
            positives: positives.len(),
            negatives,
            positives_only,
            known,
            unmatched,
            model_id: self.id().into(),
            warnings,
        })
    }
}
