//! Ranked answers, and what they have in common.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Edge, Enrichment, Expectation, Mention, Proof, Test};
use crate::answering::query::{Column, quote_entity};
use crate::graph::Graph;

/// One entity that answers a query, or one row of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Answer {
    /// Its place, from 1.
    pub rank: usize,
    /// Who it is: the value of the first answer variable.
    #[serde(flatten)]
    pub entity: Mention,
    /// If the result has `columns`: the value of each answer variable.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<Mention>,
    /// Each count that the query asks for, over the known answers that have these values.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub counts: Vec<usize>,
    /// The score of its best proof.
    pub score: f32,
    /// Whether the query holds on the given edges alone.
    pub known: bool,
    /// The sum of the scores of all its proofs, where answers are ranked by that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub all_proofs: Option<f64>,
    /// If its best proof has predicted edges: how many times likelier those are than degrees alone would make them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lift: Option<f64>,
    /// Its overlap with the list, where answers are ranked by that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enrichment: Option<Enrichment>,
    /// A number, from 1, that it shares with the other answers whose best proof rests on the same predicted edge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<usize>,
    /// Its proofs, best first.
    pub proofs: Vec<Proof>,
}

/// An entity through which most of the answers are reached.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Hub {
    /// Who it is, and for which variable.
    #[serde(flatten)]
    pub entity: Mention,
    /// How many of the answers have their best proof through it.
    pub answers: usize,
    /// The condition that leaves it out.
    pub exclude: String,
}

/// The result of one query.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Answers {
    /// The query, as it was asked.
    #[serde(default)]
    pub query: String,
    /// The id of the model that answered it.
    #[serde(default)]
    pub model: String,
    /// Best first.
    pub answers: Vec<Answer>,
    /// What the query asks for, unless that is just one answer variable.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<Column>,
    /// The counts of a query that has only counts, and so no answers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub totals: Vec<usize>,
    /// How the answers were tested, if they are ranked by enrichment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<Test>,
    /// Whether these are the true top answers: no beam, approximation or work limit came into play.
    pub exact: bool,
    /// If the work limit ended the search: no answer that scores more than this is missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub complete_above: Option<f32>,
    /// Whether scores are probabilities that were fitted to held-out edges.
    pub calibrated: bool,
    /// How many known answers there are in all.
    pub known_count: usize,
    /// How many answers beyond these have the score of the last.
    pub more_tied: usize,
    /// The entities that carry most of the list.
    pub hubs: Vec<Hub>,
    /// How many of the predicted answers should hold, if there are several and their scores are probabilities.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<Expectation>,
    /// Why the predictions deserve little trust, if they do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caution: Option<String>,
    /// If the query names a term of a hierarchy that has narrower ones: the query that includes those.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub with_narrower_terms: Option<String>,
    /// What looks like a mistake in the query or its lists, and what the result lacks.
    pub warnings: Vec<String>,
}

impl Answer {
    /// The least likely predicted edge that carries its best proof.
    pub fn weakest_prediction(&self) -> Option<&Edge> {
        self.proofs[0]
            .supporting_edges()
            .into_iter()
            .filter(|edge| !edge.known)
            .min_by(|a, b| a.score.total_cmp(&b.score))
    }
}

/// A warning if the best predicted answers are hardly likelier than their degrees alone would make them.
pub(super) fn barely_above_degrees(answers: &[Answer]) -> Option<String> {
    const JUDGED: usize = 5;
    const LEAST_LIFT: f64 = 3.0;
    let mut lifts: Vec<f64> = answers.iter().filter_map(|answer| answer.lift).take(JUDGED).collect();
    lifts.sort_by(f64::total_cmp);
    let usual = *lifts.get(lifts.len() / 2).filter(|&&lift| lift < LEAST_LIFT)?;
    Some(format!(
        "The best predictions are hardly likelier than degrees alone would make them: their median lift is {usual:.1}."
    ))
}

/// Numbers the sets of answers that stand or fall with one predicted edge.
pub(super) fn mark_groups(answers: &mut [Answer]) {
    let mut by_edge: BTreeMap<[&str; 3], Vec<usize>> = BTreeMap::new();
    for (at, answer) in answers.iter().enumerate() {
        if let Some(edge) = answer.weakest_prediction() {
            by_edge.entry([&edge.relation, &edge.head.id, &edge.tail.id]).or_default().push(at);
        }
    }
    let mut groups: Vec<Vec<usize>> = by_edge.into_values().filter(|members| members.len() > 1).collect();
    groups.sort_unstable();
    for (group, members) in (1..).zip(groups) {
        members.into_iter().for_each(|at| answers[at].group = Some(group));
    }
}

/// The intermediate entities that more than half of the answers, and at least three, go through.
pub(super) fn find_hubs(graph: &Graph, answers: &[Answer]) -> Vec<Hub> {
    let mut counts: BTreeMap<(&str, &str), (&Mention, Vec<usize>)> = BTreeMap::new();
    for answer in answers {
        for mention in answer.proofs[0].supporting_edges().into_iter().flat_map(|edge| [&edge.head, &edge.tail]) {
            if let Some(variable) = &mention.variable {
                let ranks = &mut counts.entry((variable, &mention.id)).or_insert((mention, Vec::new())).1;
                ranks.extend((ranks.last() != Some(&answer.rank)).then_some(answer.rank));
            }
        }
    }
    let carriers = counts.into_iter().filter(|(_, (_, ranks))| ranks.len() >= 3 && 2 * ranks.len() > answers.len());
    let hub = |((variable, id), (mention, ranks)): ((&str, &str), (&Mention, Vec<usize>))| {
        let text = graph.entity_with_id(id).map_or(id, |entity| graph.shortest_text(entity, &[]));
        let exclude = format!("{variable} != {}", quote_entity(text));
        Hub { entity: mention.clone(), answers: ranks.len(), exclude }
    };
    carriers.map(hub).collect()
}
