//! Giving the entries of a list their proofs, and the predicted edges of those their reasons.

use hashbrown::HashMap;
use rayon::prelude::*;

use super::order::Entry;
use super::{Asking, List};
use crate::control::{counted, grouped};
use crate::graph::Triple;
use crate::solve::budget::cost;
use crate::solve::{Answer, Derivation, Edge, Grounds, Mention, Phase, Proof, RankBy};

impl Asking<'_> {
    /// The list's entries with their proofs. Each gets its best proof before any gets more, and reasons come last.
    pub(super) fn prove(&mut self, list: &mut List) -> Vec<Answer> {
        let mut answers = Vec::new();
        self.budget.begin(Phase::Proofs);
        for entry in &list.entries {
            let Some(proofs) = self.proofs(entry, 1, list.is_published) else {
                let (shown, all) = (grouped(answers.len()), counted(list.entries.len(), "answer"));
                list.shortcomings
                    .push(format!("proofs reached their work limit after {shown} of {all}, so the list ends there"));
                return answers;
            };
            answers.push(self.answer(entry, answers.len() + 1, proofs));
        }
        let wants_more = self.request.proofs > 1;
        for (entry, answer) in list.entries.iter().zip(&mut answers).filter(|_| wants_more) {
            let Some(proofs) = self.proofs(entry, self.request.proofs, list.is_published) else {
                list.notes
                    .push(format!("proofs reached their work limit, so answers from rank {} on have one", answer.rank));
                break;
            };
            answer.proofs = proofs;
        }
        self.give_reasons(&mut answers, list);
        answers
    }

    /// `None` if the budget has run out.
    pub(super) fn proofs(&mut self, entry: &Entry, count: usize, is_published: bool) -> Option<Vec<Proof>> {
        let (truth, query, t_norm) = (self.model.truth(), self.query, self.request.solving.t_norm);
        let derivations = self.solver(entry.known, is_published).derivations(entry.entity, entry.merit as f32, count);
        if self.budget.was_cut() || !self.budget.affords(derivations.len() * query.atoms * cost::SHOWN_EDGE) {
            return None;
        }
        let proof = |derivation: &Derivation| Proof::new(truth, query, t_norm, entry.entity, derivation);
        let mut proofs: Vec<Proof> = derivations.iter().map(proof).collect();
        if self.request.rank_by != RankBy::AllProofs
            && (f64::from(proofs[0].score()) - entry.merit).abs() <= 1e-3 * entry.merit
        {
            proofs[0].set_score(entry.merit as f32);
        }
        Some(proofs)
    }

    fn answer(&self, entry: &Entry, rank: usize, proofs: Vec<Proof>) -> Answer {
        Answer {
            rank,
            entity: Mention::new(&self.model.graph, entry.entity),
            score: proofs[0].score(),
            known: entry.known,
            all_proofs: (self.request.rank_by == RankBy::AllProofs).then_some(entry.merit),
            lift: proofs[0].lift(),
            group: None,
            proofs,
        }
    }

    fn give_reasons(&self, answers: &mut [Answer], list: &mut List) {
        /// Edges whose reasons are found side by side.
        const AT_ONCE: usize = 16;
        let (truth, most) = (self.model.truth(), self.request.most_reasons());
        if most == 0 {
            return;
        }
        let edges = answers.iter_mut().flat_map(|answer| &mut answer.proofs).flat_map(Proof::edges_mut);
        let mut predicted: Vec<&mut Edge> = edges.filter(|edge| edge.by_degree.is_some()).collect();
        let mut found: HashMap<Triple, Grounds> = HashMap::new();
        for edges in predicted.chunks_mut(AT_ONCE) {
            if !self.budget.affords(edges.len() * most.min(10) * 5 * cost::SHOWN_EDGE) {
                list.notes.push("reasons reached their work limit, so the last answers have none".into());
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
            list.notes.push(
                "this model was made by an earlier kgask, with no path evidence; training it again adds reasons".into(),
            );
        }
    }

    fn triple(&self, edge: &Edge) -> Triple {
        let graph = &self.model.graph;
        let [head, tail] =
            [&edge.head, &edge.tail].map(|end| graph.entity_with_id(&end.id).expect("it is the graph's"));
        Triple { head, relation: graph.find_relation(&edge.relation).expect("it is the graph's"), tail }
    }
}
