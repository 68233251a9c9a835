//! From a solver's scores to an ordered list of explained answers.

use super::answer::{find_hubs, mark_groups};
use super::{
    Answer, Answers, Evaluator, Filter, Mention, Method, Pool, Proof, RankBy, Request, Routes, Scaling, Scores,
    Settings, Solver, known_answers, solver,
};
use crate::control::{Result, Stop};
use crate::graph::{EntityId, Split};
use crate::model::Model;
use crate::query::{Query, Var};

/// When all proofs are summed, predicted edges count from this many of each variable's best values.
const SUMMED_ROWS: usize = 1024;

/// An entity with all that decides its place.
struct Entry {
    entity: EntityId,
    /// The best proof's score, or the sum of all where that is ranked by.
    merit: f64,
    known: bool,
    evidence: f64,
}

struct Asking<'a> {
    model: &'a Model,
    query: &'a Query,
    request: &'a Request,
    filter: Filter,
    solver: Box<dyn Solver + 'a>,
    known: Vec<EntityId>,
    exact: bool,
}

impl Model {
    /// Answers a query, treating every edge that the user gave as known.
    pub fn ask(&self, query: &str, request: &Request) -> Result<Answers> {
        self.asking(query, request, |mut asking| Ok(asking.best(request.filter)))
    }

    /// The best known answers and the best of the others, whatever the request's filter. In one list, hundreds of known
    /// answers would hide every prediction.
    pub fn ask_apart(&self, query: &str, request: &Request) -> Result<[Answers; 2]> {
        self.asking(query, request, |mut asking| Ok([Filter::Known, Filter::Novel].map(|filter| asking.best(filter))))
    }

    /// The one answer `entity`, with the rank that it has however low that is.
    ///
    /// An entity that scores 0, or that the request's filter leaves out, has rank 0; its proof shows what fails.
    pub fn explain(&self, query: &str, entity: &str, request: &Request) -> Result<Answers> {
        self.asking(query, request, |mut asking| {
            let atoms = asking.query.formula.atoms();
            let ends: Vec<_> = atoms.filter_map(|atom| Some(atom.toward(Var::ANSWER)?.1)).collect();
            Ok(asking.explain(self.graph.find_entity(entity, &ends)?))
        })
    }

    fn asking<T>(&self, query: &str, request: &Request, work: impl FnOnce(Asking) -> Result<T>) -> Result<T> {
        let query = Query::parse(query, &self.graph, &request.lists)?.stopping_at(&request.stop);
        request.check()?;
        Stop::catch(|| {
            let solver = solver(self, &query, request.solving, Split::EVERYTHING, usize::MAX)?;
            let (known, exact) = known_answers(self, &query, Split::EVERYTHING);
            work(Asking { model: self, query: &query, request, filter: request.filter, solver, known, exact })
        })
    }
}

fn pool(filter: Filter, known: &[EntityId]) -> Pool<'_> {
    match filter {
        Filter::All => Pool::AllBut(&[]),
        Filter::Known => Pool::Only(known),
        Filter::Novel => Pool::AllBut(known),
    }
}

impl Asking<'_> {
    fn best(&mut self, filter: Filter) -> Answers {
        self.filter = filter;
        self.solver.renew();
        let entries = match self.request.rank_by {
            RankBy::BestProof => {
                let scores = self.solver.best(self.request.top, pool(filter, &self.known));
                self.entries(scores)
            }
            RankBy::AllProofs => self.summed_entries(),
        };
        let (entries, more_tied) = self.order(entries, self.request.top);
        let mut answers: Vec<Answer> = entries.iter().zip(1..).map(|(entry, rank)| self.answer(entry, rank)).collect();
        mark_groups(&mut answers);
        self.finish(answers, more_tied)
    }

    fn explain(&mut self, entity: EntityId) -> Answers {
        let own = self.solver.best(1, Pool::Only(&[entity])).first().map_or(0.0, |own| own.1);
        let entries = match self.request.rank_by {
            RankBy::AllProofs => self.summed_entries(),
            RankBy::BestProof if own == 0.0 => Vec::new(),
            RankBy::BestProof => {
                let mut scores = self.solver.above(own.next_down());
                scores.retain(|&(other, _)| pool(self.filter, &self.known).admits(other));
                self.entries(scores)
            }
        };
        let (entries, _) = self.order(entries, usize::MAX);
        let unranked = self.entry(entity, f64::from(own));
        let (entry, rank) = entries.iter().zip(1..).find(|(entry, _)| entry.entity == entity).unwrap_or((&unranked, 0));
        let (answer, tied) =
            (self.answer(entry, rank), entries[rank..].iter().filter(|other| other.merit == entry.merit).count());
        self.finish(vec![answer], tied)
    }

    fn entry(&self, entity: EntityId, merit: f64) -> Entry {
        Entry { entity, merit, known: self.known.binary_search(&entity).is_ok(), evidence: 0.0 }
    }

    fn entries(&self, scores: Scores) -> Vec<Entry> {
        // Past the work limit the list of known answers has gaps, but only known edges give a score of 1.
        let entry = |(entity, score): (EntityId, f32)| {
            let entry = self.entry(entity, f64::from(score));
            Entry { known: entry.known || !self.exact && score == 1.0, ..entry }
        };
        scores.into_iter().map(entry).filter(|entry| !(entry.known && self.filter == Filter::Novel)).collect()
    }

    fn summed_entries(&mut self) -> Vec<Entry> {
        let settings = Settings {
            t_norm: self.request.solving.t_norm,
            seen: Split::EVERYTHING,
            predicted_rows: usize::MAX,
            beam: None,
        };
        let mut evaluator = Evaluator::new(self.model, self.query, settings);
        let entities: Vec<EntityId> =
            self.model.graph.entities().filter(|&entity| pool(self.filter, &self.known).admits(entity)).collect();
        let sums = evaluator.sum_proofs(&entities, Routes { first: Split::Train, predicted_rows: SUMMED_ROWS });
        self.exact &= evaluator.is_exact();
        entities
            .into_iter()
            .zip(sums)
            .filter(|&(_, sum)| sum > 0.0)
            .map(|(entity, sum)| self.entry(entity, sum))
            .collect()
    }

    /// The first `top` in order, and how many more tie with the last of them.
    fn order(&mut self, mut entries: Vec<Entry>, top: usize) -> (Vec<Entry>, usize) {
        if top < entries.len() {
            let last = entries.select_nth_unstable_by(top - 1, |a, b| b.merit.total_cmp(&a.merit)).1.merit;
            entries.retain(|entry| entry.merit >= last);
        }
        entries.sort_unstable_by(|a, b| b.merit.total_cmp(&a.merit));
        let mut tied: Vec<&mut Entry> =
            entries.chunk_by_mut(|a, b| a.merit == b.merit).filter(|tie| tie.len() > 1).flatten().collect();
        if !tied.is_empty() {
            tied.sort_unstable_by_key(|entry| entry.entity);
            let evidence = self.solver.evidence(&tied.iter().map(|entry| entry.entity).collect::<Vec<_>>());
            tied.into_iter().zip(evidence).for_each(|(entry, evidence)| entry.evidence = evidence);
        }
        entries.sort_unstable_by(|a, b| {
            (b.merit.total_cmp(&a.merit))
                .then(b.known.cmp(&a.known))
                .then(b.evidence.total_cmp(&a.evidence))
                .then(a.entity.cmp(&b.entity))
        });
        let more_tied = entries.len().saturating_sub(top);
        entries.truncate(top);
        (entries, more_tied)
    }

    fn answer(&mut self, entry: &Entry, rank: usize) -> Answer {
        let Request { proofs, rank_by, solving, .. } = *self.request;
        let derivations = self.solver.derivations(entry.entity, entry.merit as f32, proofs);
        let mut proofs: Vec<Proof> = derivations
            .iter()
            .map(|found| Proof::new(self.model, self.query, solving.t_norm, entry.entity, found))
            .collect();
        // Past the work limit the search for one answer's proof may do better or worse than the search for all did.
        if rank_by == RankBy::BestProof && (f64::from(proofs[0].score()) - entry.merit).abs() <= 1e-3 * entry.merit {
            proofs[0].set_score(entry.merit as f32);
        }
        let (entity, score) = (Mention::new(&self.model.graph, entry.entity), proofs[0].score());
        Answer {
            rank,
            entity,
            score,
            known: entry.known,
            all_proofs: (rank_by == RankBy::AllProofs).then_some(entry.merit),
            group: None,
            proofs,
        }
    }

    fn finish(&self, answers: Vec<Answer>, more_tied: usize) -> Answers {
        let solving = self.request.solving;
        let (exact, mut warnings) = (self.exact && self.solver.is_exact(), self.query.warnings.clone());
        if !exact && solving.method == Method::Exact && self.request.rank_by == RankBy::BestProof {
            warnings.push("the search reached its work limit, so answers may be missing, and known ones may be shown as predicted".into());
        }
        Answers {
            exact,
            calibrated: self.model.summary.calibrated
                && solving.method != Method::Continuous
                && solving.scaling == Scaling::Calibrated,
            known_count: self.known.len(),
            more_tied,
            hubs: find_hubs(&self.model.graph, &answers),
            warnings,
            answers,
        }
    }
}
