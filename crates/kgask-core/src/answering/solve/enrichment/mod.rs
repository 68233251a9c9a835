//! Whether the members of a list reach an answer more often than those of a random list do.
//!
//! The query is asked for each entity of the background in the list's place. `docs/lists.md` gives the method.

mod setup;
mod statistics;

use serde::{Deserialize, Serialize};

pub(super) use self::setup::Experiment;
use self::statistics::{LEVELS, Stratum};
use super::budget::cost;
use super::{Evaluator, Phase, Scored, Settings, Solver};
use crate::answering::query::Purpose;
use crate::graph::{EntityId, Graph};

/// An answer whose q is under this is significant.
pub const SIGNIFICANT: f64 = 0.05;
/// A member counts for an answer only with a score above this. Lower ones are most pairs, and little evidence.
const LEAST_SCORE: f32 = 0.1;

/// How far the members of a list favour one answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Enrichment {
    /// How many members reach it. With predicted edges, each counts by its score.
    pub overlap: f64,
    /// The same for a random list, on average.
    pub expected: f64,
    /// The same for the whole background.
    pub size: f64,
    /// The chance that a random list has such an overlap or a greater one.
    pub p: f64,
    /// The share of false discoveries to expect among the answers down to this one (Benjamini-Hochberg).
    pub q: f64,
    /// The members that reach it, best first.
    pub members: Vec<Member>,
}

/// An entity with its score, such as a member of a list that reaches an answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Member {
    /// Its id.
    pub id: String,
    /// Its name, or its id if it has none.
    pub name: String,
    /// The score of its best proof.
    pub score: f32,
}

/// The random lists that a list is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Chance {
    /// Any of its size. Each p is exact.
    Hypergeometric,
    /// Those whose members have about the same degrees as its own. Each p is an upper bound.
    LikeDegree,
}

/// How the answers were tested.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Test {
    /// What the list was compared with.
    pub chance: Chance,
    /// Whether predicted edges count.
    pub predicted: bool,
    /// The members of the list that are in the background.
    pub list_size: usize,
    /// The entities that random lists are drawn from.
    pub background_size: usize,
    /// The answers that some entity of the background reaches. Each is one test.
    pub tested: usize,
    /// How many have q under 0.05.
    pub significant: usize,
}

pub(super) struct Tested {
    pub entity: EntityId,
    /// Its members are still to be named.
    pub enrichment: Enrichment,
    members: Vec<Scored>,
}

impl Tested {
    pub fn named(mut self, graph: &Graph) -> Enrichment {
        self.members.sort_unstable_by(Scored::best_first);
        let named = |&Scored { entity, score }: &Scored| Member {
            id: graph.id(entity).into(),
            name: graph.name(entity).into(),
            score,
        };
        Enrichment { members: self.members.iter().map(named).collect(), ..self.enrichment }
    }
}

pub(super) struct Outcome {
    pub test: Test,
    /// The answers that some member reaches, the least likely by chance first.
    pub tested: Vec<Tested>,
}

/// Who reaches one answer.
struct Tally {
    entity: EntityId,
    members: Vec<Scored>,
    /// For each stratum.
    reaching: Vec<[u32; LEVELS]>,
}

/// From 1 to [`LEVELS`].
fn level(score: f32) -> usize {
    (score * LEVELS as f32).round() as usize
}

impl Experiment<'_> {
    /// `None` if the budget does not suffice.
    pub fn run(&self, predicted: bool) -> Option<Outcome> {
        let chance = if predicted || !self.is_direct { Chance::LikeDegree } else { Chance::Hypergeometric };
        let (tallies, tests) = self.tally(predicted)?;
        let mut tested: Vec<Tested> = tallies.into_iter().map(|tally| self.test(tally, chance)).collect();
        let excess = |own: &Tested| own.enrichment.overlap / own.enrichment.expected;
        tested.sort_by(|a, b| {
            a.enrichment
                .p
                .total_cmp(&b.enrichment.p)
                .then(excess(b).total_cmp(&excess(a)))
                .then(a.entity.cmp(&b.entity))
        });
        let ascending: Vec<f64> = tested.iter().map(|own| own.enrichment.p).collect();
        for (own, q) in tested.iter_mut().zip(statistics::false_discovery_rates(&ascending, tests)) {
            own.enrichment.q = q;
        }
        let significant = tested.partition_point(|own| own.enrichment.q < SIGNIFICANT);
        let (list_size, background_size) = (self.members.len(), self.members.len() + self.others.len());
        Some(Outcome {
            test: Test { chance, predicted, list_size, background_size, tested: tests, significant },
            tested,
        })
    }

    /// For each answer that a member reaches, and how many answers anything reaches.
    fn tally(&self, predicted: bool) -> Option<(Vec<Tally>, usize)> {
        const UNREACHED: u32 = u32::MAX;
        const BY_OTHERS_ONLY: u32 = u32::MAX - 1;
        let super::prove::Prover { model, query, request, budget } = self.prover;
        let (purpose, settings) = match predicted {
            true => (Purpose::BestProof, Settings::exact(request.solving.t_norm)),
            false => (Purpose::Known, Settings::KNOWN_ONLY),
        };
        let plan = query.plan_from_member(self.listing, &model.graph, purpose);
        let mut evaluator = Evaluator::following(&plan, model.truth(), query, budget, settings);
        let (mut places, mut tallies) = (vec![UNREACHED; model.graph.entity_count()], Vec::<Tally>::new());
        budget.begin(Phase::Whole);
        for (at, start) in self.members.iter().chain(&self.others).enumerate() {
            evaluator.fix(self.listing.var, start.entity);
            let (reached, is_member) = (evaluator.above(LEAST_SCORE), at < self.members.len());
            for &Scored { entity, score } in reached.iter() {
                let place = &mut places[entity.index()];
                if *place == UNREACHED && is_member {
                    *place = tallies.len() as u32;
                    budget.spend(self.strata.len() * cost::KEPT);
                    tallies.push(Tally { entity, members: Vec::new(), reaching: vec![[0; LEVELS]; self.strata.len()] });
                }
                *place = BY_OTHERS_ONLY.min(*place);
                if let Some(tally) = tallies.get_mut(*place as usize) {
                    tally.reaching[start.stratum][level(score) - 1] += 1;
                    tally.members.extend(is_member.then_some(Scored { entity: start.entity, score }));
                }
            }
            if !budget.affords(reached.len() * cost::ENTRY) {
                return None;
            }
        }
        Some((tallies, places.iter().filter(|&&place| place != UNREACHED).count()))
    }

    fn test(&self, Tally { entity, members, reaching }: Tally, chance: Chance) -> Tested {
        let sum =
            |counts: &[u32; LEVELS]| (1..).zip(counts).map(|(level, &count)| level * count as usize).sum::<usize>();
        let size = reaching.iter().map(sum).sum::<usize>() as f64 / LEVELS as f64;
        let overlap = members.iter().map(|member| level(member.score)).sum::<usize>() as f64 / LEVELS as f64;
        let (list, background) = (self.members.len(), self.members.len() + self.others.len());
        let (expected, p) = match chance {
            Chance::Hypergeometric => (
                size * list as f64 / background as f64,
                statistics::hypergeometric(members.len(), size as usize, list, background),
            ),
            Chance::LikeDegree => {
                let drawn_from = self.strata.iter().zip(&reaching).filter(|(own, _)| own.members > 0);
                let strata: Vec<Stratum> = drawn_from
                    .map(|(own, reaching)| Stratum { entities: own.entities, members: own.members, reaching })
                    .collect();
                (statistics::expected(&strata), statistics::like_degree(overlap, &strata))
            }
        };
        Tested { entity, members, enrichment: Enrichment { overlap, expected, size, p, q: 1.0, members: Vec::new() } }
    }
}
