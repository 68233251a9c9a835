//! Giving the entries of a list their proofs, and the predicted edges of those their reasons.

use hashbrown::HashMap;
use rayon::prelude::*;

use super::answer::{barely_above_degrees, find_hubs, mark_groups};
use super::budget::cost;
use super::proof_builder::ProofBuilder;
use super::{
    Answer, Answers, Budget, Edge, Expectation, Grounds, Mention, Phase, Proof, RankBy, Request, Solver, TNorm,
};
use crate::answering::query::Query;
use crate::base::words::{counted, grouped};
use crate::graph::{EntityId, Triple};
use crate::learning::calibrate::DEFAULT_MISSING;
use crate::learning::model::Model;

/// One question in progress.
#[derive(Clone, Copy)]
pub(super) struct Prover<'a> {
    pub model: &'a Model,
    pub query: &'a Query,
    pub request: &'a Request,
    pub budget: &'a Budget,
}

/// What a reader should know about a list of answers.
#[derive(Default)]
pub(super) struct Remarks {
    pub complete_above: Option<f32>,
    /// How the budget or a cap has shaped it.
    pub shortcomings: Vec<String>,
    /// What its explanations lack.
    pub notes: Vec<String>,
}

impl Prover<'_> {
    /// A list of so many `entries`. Each gets its best proof before any gets more, and reasons come last.
    ///
    /// `answer` gives the entry at some place with so many proofs, or `None` if the budget has run out.
    pub fn prove(
        self,
        entries: usize,
        remarks: &mut Remarks,
        mut answer: impl FnMut(usize, usize) -> Option<Answer>,
    ) -> Vec<Answer> {
        self.budget.begin(Phase::Proofs);
        let ranked = |at: usize, answer: Answer| Answer { rank: at + 1, ..answer };
        let mut answers: Vec<Answer> = (0..entries).map_while(|at| Some(ranked(at, answer(at, 1)?))).collect();
        if answers.len() < entries {
            let (shown, all) = (grouped(answers.len()), counted(entries, "answer"));
            remarks.shortcomings.push(format!(
                "proofs reached their work limit after {shown} of {all}, so the list ends there; `select` gives known answers without proofs"
            ));
            return answers;
        }
        for (at, earlier) in answers.iter_mut().enumerate().filter(|_| self.request.proofs > 1) {
            let Some(Answer { proofs, .. }) = answer(at, self.request.proofs) else {
                remarks
                    .notes
                    .push(format!("proofs reached their work limit, so answers from rank {} on have one", at + 1));
                break;
            };
            earlier.proofs = proofs;
        }
        self.give_reasons(&mut answers, remarks);
        answers
    }

    /// Those of the answer with these `values`, of which the solver scores the last. `None` if the budget has run out.
    pub fn proofs(self, solver: &mut dyn Solver, values: &[EntityId], merit: f64, count: usize) -> Option<Vec<Proof>> {
        let Self { query, budget, .. } = self;
        let derivations = solver.derivations(values[values.len() - 1], merit as f32, count);
        let (truth, t_norm) = (self.model.truth(), self.request.solving.t_norm);
        budget.affords(derivations.len() * query.atoms.max(1) * cost::SHOWN_EDGE);
        let proof = |derivation| ProofBuilder { truth, query, budget, t_norm, values, derivation }.proof();
        let mut proofs: Vec<Proof> = derivations.iter().take_while(|_| !budget.was_cut()).map(proof).collect();
        if budget.was_cut() {
            return None;
        }
        if self.request.rank_by != RankBy::AllProofs && (f64::from(proofs[0].score()) - merit).abs() <= 1e-3 * merit {
            proofs[0].set_score(merit as f32);
        }
        Some(proofs)
    }

    /// The answer with these values and proofs. Its rank is set later.
    pub fn answer(self, values: &[EntityId], known: bool, proofs: Vec<Proof>) -> Answer {
        let mention = |&entity: &EntityId| Mention::new(&self.model.graph, entity);
        Answer {
            rank: 0,
            entity: mention(&values[0]),
            values: if self.query.head.is_plain() { Vec::new() } else { values.iter().map(mention).collect() },
            counts: Vec::new(),
            score: proofs[0].score(),
            known,
            all_proofs: None,
            lift: proofs[0].lift(),
            enrichment: None,
            group: None,
            proofs,
        }
    }

    /// The result of an exact search, which does not yet say how many other answers there are.
    pub fn finish(self, mut answers: Vec<Answer>, mut remarks: Remarks) -> Answers {
        mark_groups(&mut answers);
        let (wanted, most) = (self.request.wanted_answers(self.query), self.request.most_rows);
        if wanted > most && answers.len() == most {
            remarks
                .shortcomings
                .push(format!("a list has at most {} here, so it may have been cut", counted(most, "answer")));
        }
        let head = &self.query.head;
        let (summary, solving) = (&self.model.summary, self.request.solving);
        let are_probabilities = summary.calibrated && !solving.is_published() && solving.t_norm == TNorm::Product;
        let missing = summary.missing.unwrap_or(DEFAULT_MISSING);
        Answers {
            query: String::new(),
            model: self.model.id().into(),
            expected: Expectation::of(&answers, missing).filter(|_| are_probabilities),
            columns: if head.is_plain() { Vec::new() } else { head.columns.clone() },
            totals: Vec::new(),
            test: None,
            exact: remarks.shortcomings.is_empty(),
            complete_above: remarks.complete_above,
            calibrated: self.model.summary.calibrated,
            known_count: 0,
            more_tied: 0,
            hubs: find_hubs(&self.model.graph, &answers),
            with_narrower_terms: self.query.with_narrower_terms.clone(),
            warnings: [self.query.warnings.clone(), remarks.shortcomings, remarks.notes].concat(),
            caution: barely_above_degrees(&answers).filter(|_| answers.len() > 1),
            answers,
        }
    }

    fn give_reasons(self, answers: &mut [Answer], remarks: &mut Remarks) {
        /// Edges whose reasons are found side by side.
        const AT_ONCE: usize = 16;
        let (truth, most) = (self.model.truth(), self.request.most_reasons());
        if most == 0 {
            return;
        }
        let proofs = answers.iter_mut().flat_map(|answer| &mut answer.proofs);
        let mut predicted: Vec<&mut Edge> = proofs.flat_map(|proof| proof.edges_to_explain(false)).collect();
        let mut found: HashMap<Triple, Grounds> = HashMap::new();
        for edges in predicted.chunks_mut(AT_ONCE) {
            if !self.budget.affords(edges.len() * most.min(10) * 5 * cost::SHOWN_EDGE) {
                remarks.notes.push("reasons reached their work limit, so the last answers have none".into());
                break;
            }
            let mut new: Vec<Triple> =
                edges.iter().map(|edge| self.triple(edge)).filter(|it| !found.contains_key(it)).collect();
            new.sort_unstable();
            new.dedup();
            let grounds: Vec<_> =
                new.par_iter().with_max_len(1).map(|&triple| Grounds::of(truth, triple, most)).collect();
            for (triple, (grounds, steps)) in new.into_iter().zip(grounds) {
                self.budget.spend(steps);
                found.insert(triple, grounds);
            }
            for edge in edges {
                edge.grounds = found.get(&self.triple(edge)).cloned();
            }
        }
        if !found.is_empty() && !truth.has_paths() {
            remarks.notes.push(
                "this model was made by an earlier kgask, with no path evidence; training it again adds reasons".into(),
            );
        }
    }

    fn triple(self, edge: &Edge) -> Triple {
        let graph = &self.model.graph;
        let [head, tail] =
            [&edge.head, &edge.tail].map(|end| graph.entity_with_id(&end.id).expect("it is the graph's"));
        Triple { head, relation: graph.find_relation(&edge.relation).expect("it is the graph's"), tail }
    }
}
