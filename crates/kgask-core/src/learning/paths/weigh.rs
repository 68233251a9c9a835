//! Choosing and weighing a relation's path types on its training edges, each left out of its own evidence.
//!
//! That gives a rare relation hundreds of examples, where its validation edges would give it dozens.

use rand::seq::IndexedRandom;
use rayon::prelude::*;

use super::mine::mine;
use super::{Neighbours, PairSet, PathTerm, PathType};
use crate::base::random::Rng;
use crate::graph::{Directed, EntityId, Graph, Pair, RelationId, Split};
use crate::learning::calibrate::logistic::{self, Labelling, Observation, Prior, Sample};

/// How many types and rules are tried for a relation, and how many of both together it may keep.
const CANDIDATES: usize = 48;
const CANDIDATE_RULES: usize = 24;
const MOST_TYPES: usize = 24;
/// A relation's types may together follow this many edges for each pair that they score. That keeps the work linear in
/// the size of the graph, whatever its hubs.
const WORK_PER_PAIR: usize = 3000;
/// No one type may take more than this part of it.
const LARGEST_PART: usize = 3;

/// The sample's rows: entities at the relation's smaller end that have an edge of it, and that have none.
const ROWS_WITH_EDGES: usize = 500;
const ROWS_WITHOUT: usize = 100;
/// From those rows: edges, and pairs that are off the shortlist.
const EDGES: usize = 2000;
const UNLISTED: usize = 2000;
/// And pairs that are on it: each relation's share of so many, within these bounds. With more, the weights depend less
/// on the seed.
const LISTED_IN_ALL: usize = 250_000;
const FEWEST_LISTED: usize = 4000;
const MOST_LISTED: usize = 30_000;

/// The types that earn a weight for the relation, the weightiest first. `listed` are the ascending pairs that they are to
/// score.
pub(crate) fn weigh(neighbours: &Neighbours, id: RelationId, listed: &[Pair], random: &mut Rng) -> Vec<PathTerm> {
    let (graph, symmetric) = (neighbours.graph, neighbours.graph.relation(id).symmetric);
    let mut candidates = mine(neighbours, id, CANDIDATES, random);
    let one_reading = |rule: PathType| if symmetric { rule.reversed(graph).min(rule) } else { rule };
    let mut rules: Vec<PathType> = candidates.iter().flat_map(|it| it.rules(graph)).map(one_reading).collect();
    let mut seen = hashbrown::HashSet::new();
    rules.retain(|rule| seen.insert(rule.clone()));
    candidates.extend(rules.into_iter().take(CANDIDATE_RULES));
    let (all, mut work_left) = (PairSet::new(listed), WORK_PER_PAIR * (listed.len() + EDGES));
    candidates.retain(|candidate| neighbours.cost(candidate, symmetric, &all) <= work_left / LARGEST_PART);
    let drawn = draw(graph, id, listed, random);
    if candidates.is_empty() || !drawn.iter().any(|it| it.is_edge) {
        return Vec::new();
    }

    let pairs = PairSet::new(&drawn.iter().map(|it| it.pair).collect::<Vec<_>>());
    let measure = |path_type: PathType| Measured::new(neighbours, id, path_type, &drawn, &pairs);
    let mut measured: Vec<Measured> = candidates.into_par_iter().filter_map(measure).collect();
    fit(graph, id, &drawn, &mut measured);
    let mut kept = Vec::new();
    for candidate in measured.into_iter().filter(|it| it.term.weight > 0.0) {
        let cost = neighbours.cost(&candidate.term.path_type, symmetric, &all);
        if cost <= work_left && kept.len() < MOST_TYPES {
            work_left -= cost;
            kept.push(candidate);
        }
    }
    fit(graph, id, &drawn, &mut kept);
    kept.into_iter().map(|it| it.term).filter(|term| term.weight > 0.0).collect()
}

/// A pair of the sample.
struct Drawn {
    pair: Pair,
    is_edge: bool,
    /// How many pairs it stands for.
    weight: f32,
}

/// Pairs from a few rows, which share most of the work on their strengths.
fn draw(graph: &Graph, id: RelationId, listed: &[Pair], random: &mut Rng) -> Vec<Drawn> {
    let symmetric = graph.relation(id).symmetric;
    let directed =
        if graph.rows(id.forward()).len() <= graph.rows(id.backward()).len() { id.forward() } else { id.backward() };
    let tails = |row: EntityId| graph.tails(directed, row, Split::Train);
    let (with, without): (Vec<EntityId>, Vec<EntityId>) =
        graph.range(directed.inverse()).iter().partition(|&&row| !tails(row).is_empty());
    let (mut rows, mut row_weights) = (Vec::new(), vec![0.0; graph.entity_count()]);
    for (all, most) in [(with, ROWS_WITH_EDGES), (without, ROWS_WITHOUT)] {
        for &row in all.sample(random, most) {
            rows.push(row);
            row_weights[row.index()] = (all.len() as f32 / most as f32).max(1.0);
        }
    }

    // From here on, the head of each pair is the entity whose row it was drawn from.
    let as_stored = |Pair { head, tail }: Pair| match symmetric {
        true => Pair { head: head.min(tail), tail: head.max(tail) },
        false => directed.pair(head, tail),
    };
    let edges: Vec<Pair> =
        rows.iter().flat_map(|&head| tails(head).iter().map(move |&tail| Pair { head, tail })).collect();
    let mut on_list = Vec::new();
    for &Pair { head, tail } in listed {
        let both = [Some(directed.pair(head, tail)), symmetric.then_some(Pair { head: tail, tail: head })];
        on_list.extend(both.into_iter().flatten().filter(|pair| row_weights[pair.head.index()] > 0.0));
    }
    let any_pair = |_| Some(Pair { head: *rows.choose(random)?, tail: *graph.range(directed).choose(random)? });
    let mut off_list: Vec<Pair> = (0..UNLISTED).filter_map(any_pair).collect();
    off_list.retain(|&pair| {
        listed.binary_search(&as_stored(pair)).is_err() && tails(pair.head).binary_search(&pair.tail).is_err()
    });

    let share = |all: &[Pair], most: usize| (all.len() as f32 / most as f32).max(1.0);
    let most_listed = (LISTED_IN_ALL / graph.relations().len()).clamp(FEWEST_LISTED, MOST_LISTED);
    let strata = [
        (&edges, EDGES, share(&edges, EDGES), true),
        (&on_list, most_listed, share(&on_list, most_listed), false),
        (&off_list, UNLISTED, (rows.len() * graph.range(directed).len()) as f32 / UNLISTED as f32, false),
    ];
    let mut drawn = Vec::new();
    for (all, most, weight, is_edge) in strata {
        for &pair in all.sample(random, most).filter(|pair| pair.head != pair.tail) {
            drawn.push(Drawn { pair: as_stored(pair), is_edge, weight: weight * row_weights[pair.head.index()] });
        }
    }
    drawn
}

/// A path type with its feature for each pair of the sample.
struct Measured {
    term: PathTerm,
    features: Vec<f32>,
    /// The mean of those over the edges.
    usual: f32,
}

impl Measured {
    /// `None` if no edge has such a path.
    fn new(
        neighbours: &Neighbours,
        id: RelationId,
        path_type: PathType,
        drawn: &[Drawn],
        pairs: &PairSet,
    ) -> Option<Self> {
        let graph = neighbours.graph;
        let mut strengths = vec![0.0; drawn.len()];
        for reading in path_type.readings(graph, graph.relation(id).symmetric) {
            // No path uses the edge between its own ends, but that edge counts in their degrees.
            let without_own_edge = |step: Directed, own: Directed, end: EntityId| {
                if step != graph.canonical(own) {
                    return 1.0;
                }
                let degree = graph.tails(own, end, neighbours.learned).len() as f32;
                (degree / (degree - 1.0).max(1.0)).sqrt()
            };
            let (first, back) = (reading.steps[0], reading.reversed(graph).steps[0]);
            for ((sum, own), it) in strengths.iter_mut().zip(neighbours.strengths(&reading, false, pairs)).zip(drawn) {
                let own = match it.is_edge && reading.pivot.is_none() {
                    true => {
                        own * without_own_edge(first, id.forward(), it.pair.head)
                            * without_own_edge(back, id.backward(), it.pair.tail)
                    }
                    false => own,
                };
                *sum = path_type.join(*sum, own);
            }
        }
        let of_edges = || strengths.iter().zip(drawn).filter(|(_, it)| it.is_edge).map(|(&strength, _)| strength);
        let mut positive: Vec<f32> = of_edges().filter(|&strength| strength > 0.0).collect();
        positive.sort_by(f32::total_cmp);
        // Sums of strengths vary by orders of magnitude, and confidences do not.
        let unit = positive.get(positive.len() / 2)? / if path_type.pivot.is_some() { 1.0 } else { 3.0 };
        let term = PathTerm { path_type, unit, weight: 0.0 };
        let usual = of_edges().map(|strength| term.feature(strength)).sum::<f32>() / of_edges().count() as f32;
        Some(Self { features: strengths.iter().map(|&strength| term.feature(strength)).collect(), term, usual })
    }
}

/// Sets the weights, and sorts the types by how much each adds to the logit of a usual edge.
fn fit(graph: &Graph, id: RelationId, drawn: &[Drawn], measured: &mut [Measured]) {
    const PATH_RIDGE: f64 = 20.0;
    let total = |is_edge: bool| drawn.iter().filter(|it| it.is_edge == is_edge).map(|it| it.weight).sum::<f32>();
    // The weights are scaled to the number of edges that were drawn. The ridge would be negligible beside all the edges
    // that those stand for.
    let scale = drawn.iter().filter(|it| it.is_edge).count() as f32 / total(true);
    let observe = |(at, it): (usize, &Drawn)| {
        let mut features: Vec<f32> = measured.iter().map(|own| own.features[at]).collect();
        features.extend(super::degree_features(graph, Split::Train, id, it.pair, usize::from(it.is_edge)));
        Observation { features, is_labelled: it.is_edge, weight: it.weight * scale }
    };
    let labelling = Labelling { share: 1.0, offset: f64::from(total(true) / total(false).max(1.0)).ln() };
    let sample = Sample { observations: drawn.iter().enumerate().map(observe).collect(), labelling };
    let mut priors = vec![Prior { mean: 0.0, ridge: PATH_RIDGE, lowest: 0.0 }; measured.len()];
    priors.extend([Prior::free(0.0, 0.1); super::DEGREE_FEATURES]);
    for (own, weight) in measured.iter_mut().zip(logistic::fit(&[sample], &priors)) {
        own.term.weight = weight as f32;
    }
    measured.sort_by(|a, b| (b.term.weight * b.usual).total_cmp(&(a.term.weight * a.usual)));
}
