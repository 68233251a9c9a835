//! Proofs, their edges and the reasons for those.

use schemars::JsonSchema;
use serde::Serialize;

use super::{EntityView, PropertyView, Viewer, capitalised, properties};
use crate::answering::solve::{Edge, KnownEdge, Mention, Proof};
use crate::base::words::show_score;
use crate::graph::{ASSUMED, Value};
use crate::output::present::{BY_VECTORS_ALONE, show_claim, walk};

/// A part of a proof: an edge, or else words with the parts that they introduce.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ProofView {
    /// The words.
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    edge: Option<EdgeView>,
    parts: Vec<ProofView>,
    /// Whether it has a score of 0.
    fails: bool,
}

/// One edge.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct EdgeView {
    head: EntityView,
    /// The relation, with "not" before it if this very edge must be absent.
    verb: String,
    tail: EntityView,
    basis: Basis,
    /// How far the head, the verb and the tail hold together.
    status: String,
    /// Whether it counts against the answer.
    is_against: bool,
    /// The properties of each of its rows.
    records: Vec<Vec<PropertyView>>,
    reasons: Vec<ReasonView>,
}

/// Where an edge comes from.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Basis {
    Known,
    Assumed,
    Predicted,
    Absent,
}

/// A claim, and the known paths that bear it out.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ReasonView {
    pub(super) claim: String,
    /// Whether it raises a probability.
    pub(super) has_weight: bool,
    pub(super) paths: Vec<Vec<StepView>>,
}

/// One edge of a path.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct StepView {
    edge: EdgeView,
    /// Whether the path follows it from its head to its tail.
    is_forward: bool,
}

impl Viewer<'_> {
    /// A whole proof: its score, and the parts that must all hold.
    pub(super) fn proof(self, proof: &Proof) -> ProofView {
        let parts = if let Proof::And { children, .. } = proof { children } else { std::slice::from_ref(proof) };
        ProofView {
            text: format!("Score {}", show_score(proof.score())),
            edge: None,
            parts: parts.iter().map(|part| self.part(part, false)).collect(),
            fails: false,
        }
    }

    /// `is_against` holds under an odd number of `not`s, where it is no failure to be false.
    fn part(self, proof: &Proof, is_against: bool) -> ProofView {
        let score = show_score(proof.score());
        let mut view = ProofView {
            text: String::new(),
            edge: None,
            parts: Vec::new(),
            fails: proof.score() == 0.0 && !is_against,
        };
        let mut are_parts_against = is_against;
        match proof {
            Proof::Edge(edge) => view.edge = Some(EdgeView { is_against, ..self.edge(edge) }),
            Proof::Fact { text, score } => view.text = format!("{text}: {}", if *score == 1.0 { "yes" } else { "no" }),
            Proof::And { .. } => view.text = format!("all of these, with a score of {score}"),
            Proof::Or { .. } => view.text = format!("any of these, with a score of {score}"),
            Proof::Not { children, note, .. } if let [Proof::Edge(edge)] = &children[..] => {
                view.text = note.clone().unwrap_or_default();
                view.edge = Some(self.negated(edge, !is_against));
                return view;
            }
            Proof::Not { note, score, .. } => {
                let note = note.as_ref().map(|note| format!("; {note}")).unwrap_or_default();
                view.text = format!("this must not hold ({}{note})", Proof::show_falsity(*score));
                are_parts_against = !is_against;
            }
        }
        view.parts = proof.children().iter().map(|child| self.part(child, are_parts_against)).collect();
        view
    }

    fn negated(self, edge: &Edge, is_against: bool) -> EdgeView {
        let mut view = self.edge(edge);
        for reason in &mut view.reasons {
            reason.claim = format!("For the edge being there: {}", reason.claim);
        }
        EdgeView { verb: format!("not {}", view.verb), status: edge.absence(), is_against, ..view }
    }

    pub(super) fn edge(self, edge: &Edge) -> EdgeView {
        let is_assumed = edge.properties.get(ASSUMED.0) == Some(&Value::Text(ASSUMED.1.into()));
        let (basis, status) = match edge.known {
            true if is_assumed => (Basis::Assumed, "assumed".into()),
            true => (Basis::Known, "known".into()),
            false if edge.score == 0.0 => (Basis::Absent, edge.status()),
            false => (Basis::Predicted, edge.status()),
        };
        let records = if edge.records.is_empty() { std::slice::from_ref(&edge.properties) } else { &edge.records };
        EdgeView {
            head: self.entity(&edge.head),
            verb: self.verb(&edge.relation).into(),
            tail: self.entity(&edge.tail),
            basis,
            status,
            is_against: false,
            records: records.iter().filter(|record| !record.is_empty() && !is_assumed).map(properties).collect(),
            reasons: self.reasons(edge),
        }
    }

    fn reasons(self, edge: &Edge) -> Vec<ReasonView> {
        let Some(grounds) = &edge.grounds else { return Vec::new() };
        let mut views = Vec::new();
        if grounds.reasons.iter().all(|reason| reason.weight == 0.0) {
            let nearest = if grounds.nearest.is_empty() { "" } else { "; these known edges are nearest" };
            views.push(ReasonView {
                claim: capitalised(BY_VECTORS_ALONE) + nearest,
                has_weight: false,
                paths: grounds.nearest.iter().map(|like| self.path(&like.head, std::slice::from_ref(like))).collect(),
            });
        }
        for reason in &grounds.reasons {
            // Without a clause, the text would say "paths like this", and the page hides those paths until they are unfolded.
            let pattern = if reason.clause.is_none() { format!(": {}", reason.pattern) } else { String::new() };
            views.push(ReasonView {
                claim: capitalised(&show_claim(reason)) + &pattern,
                has_weight: reason.weight > 0.0,
                paths: reason.paths.iter().map(|path| self.path(&edge.head, path)).collect(),
            });
        }
        views
    }

    pub(super) fn path(self, start: &Mention, path: &[KnownEdge]) -> Vec<StepView> {
        let steps = walk(start, path).into_iter();
        steps.map(|step| StepView { edge: self.edge(step.edge), is_forward: step.is_forward }).collect()
    }
}
