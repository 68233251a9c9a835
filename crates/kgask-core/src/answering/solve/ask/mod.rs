//! From a solver's scores to an ordered list of explained answers.

mod enrichment;
mod order;
mod other_way;
mod search;

use self::order::Entry;
use super::prove::{Prover, Remarks};
use super::{
    Answer, Answers, Budget, Evaluator, Filter, Method, Phase, Pool, Predicting, Proof, RankBy, Request, Settings,
    Solver, rows, solver,
};
use crate::answering::query::{Query, Var};
use crate::base::setting::Setting;
use crate::base::stop::Stop;
use crate::base::words::show_score;
use crate::graph::EntityId;
use crate::learning::calibrate::MOST_LIKELY;
use crate::learning::model::{Model, Updater};
use crate::{Error, Result};

/// Lift ranks at least this many of the likeliest answers. The least likely have great lifts by chance.
const LIFTED: usize = 1000;
pub(super) const NARROW_IT: &str = "a narrower query, with more conditions or `known` before some, needs less";

impl Model {
    /// Answers a query, treating every edge that the user gave as known.
    pub fn ask(&self, query: &str, request: &Request) -> Result<Answers> {
        Ok(self.lists(query, request, &[request.filter])?.remove(0))
    }

    /// The best known answers and the best of the others, whatever the request's filter. In one list, hundreds of known
    /// answers would hide every prediction.
    pub fn ask_apart(&self, query: &str, request: &Request) -> Result<[Answers; 2]> {
        Ok(self.lists(query, request, &[Filter::Known, Filter::Novel])?.try_into().expect("there are two filters"))
    }

    /// The one answer `entity`, with its rank among the known answers or among the predicted ones, however low that is.
    ///
    /// An entity that scores 0, or that the request's filter leaves out, has rank 0; its proof shows what fails.
    pub fn explain(&self, query: &str, entity: &str, request: &Request) -> Result<Answers> {
        let explained = self.proving(query, request, |prover| {
            prover.query.check_is_ranking("explaining one entity")?;
            if request.rank_by == RankBy::Enrichment {
                return Err(Error::setting(
                    Setting::RankBy,
                    format!(
                        "one entity cannot be explained by enrichment; `{}` lists every answer",
                        Setting::Top.set_to("all")
                    ),
                ));
            }
            let atoms = prover.query.formula.atoms();
            let ends: Vec<_> =
                atoms.filter_map(|atom| Some(atom.ends(atom.toward(Var::ANSWER)?.1))).flatten().collect();
            Ok(vec![Asking::new(prover).explain(prover.model.graph.find_entity(entity, &ends)?)?])
        });
        Ok(explained?.remove(0))
    }

    /// A list for each filter.
    fn lists(&self, query: &str, request: &Request, filters: &[Filter]) -> Result<Vec<Answers>> {
        self.proving(query, request, |prover| {
            if !prover.query.head.is_ranking() {
                return rows::ask(prover, filters);
            }
            let mut asking = Asking::new(prover);
            let list = if request.rank_by == RankBy::Enrichment { Asking::enriched } else { Asking::best };
            filters.iter().map(|&filter| list(&mut asking, filter)).collect()
        })
    }

    fn proving(
        &self,
        text: &str,
        request: &Request,
        work: impl FnOnce(Prover) -> Result<Vec<Answers>>,
    ) -> Result<Vec<Answers>> {
        let supposed;
        let (model, query) = if request.assume.is_empty() {
            (self, request.read(text, &self.graph)?)
        } else {
            // Only the relations that the query names are brought up to date.
            let updater = Updater::assuming(self, &request.assume)?;
            let mut query = request.read(text, updater.graph())?;
            let named: Vec<_> = query.formula.atoms().flat_map(|atom| atom.relations()).collect();
            let report;
            (supposed, report) = updater.finish(&|id| named.contains(&id), &request.stop)?;
            query.warnings.extend(report.warnings);
            (&supposed, query)
        };
        let budget = &Budget::new(request.steps, Phase::KnownAnswers, &request.stop);
        let mut results = Stop::catch(|| work(Prover { model, query: &query, request, budget }))?;
        for result in &mut results {
            result.query = text.into();
        }
        Ok(results)
    }
}

struct Asking<'a> {
    model: &'a Model,
    query: &'a Query,
    request: &'a Request,
    budget: &'a Budget,
    /// The answers that hold on the known edges, ascending.
    known: Vec<EntityId>,
    is_known_complete: bool,
    /// It scores and proves the known answers, whatever the method: a narrow beam could miss their known proofs.
    exact: Evaluator<'a>,
    /// The solver of any other method, once it is needed.
    other: Option<Box<dyn Solver + 'a>>,
    /// The warning that known answers lie the other way along a relation.
    other_way: Option<String>,
}

/// A list of answers in the making.
#[derive(Default)]
struct List {
    entries: Vec<Entry>,
    /// Whether one of the published methods, which know nothing of known edges, ranks and proves all of it.
    is_published: bool,
    remarks: Remarks,
}

impl<'a> Asking<'a> {
    fn new(Prover { model, query, request, budget }: Prover<'a>) -> Self {
        let mut exact = Evaluator::new(model.truth(), query, budget, Settings::KNOWN_ONLY);
        let known = exact.all().entities();
        let is_known_complete = !budget.was_cut();
        exact.start_predicting(request.solving.t_norm);
        let other_way = if is_known_complete { model.other_way(query, budget, &known) } else { None };
        Self { model, query, request, budget, known, is_known_complete, exact, other: None, other_way }
    }

    fn prover(&self) -> Prover<'a> {
        Prover { model: self.model, query: self.query, request: self.request, budget: self.budget }
    }

    fn best(&mut self, filter: Filter) -> Result<Answers> {
        let top = self.request.most_answers(self.query);
        let searched = if self.request.rank_by == RankBy::Lift { top.max(LIFTED) } else { top };
        let mut list = self.search(filter, searched, 0.0)?;
        if let Some(floor) = list.remarks.complete_above {
            let floor = show_score(floor);
            list.remarks.shortcomings.push(format!(
                "the search reached its work limit: the list is complete above score {floor}; {NARROW_IT}"
            ));
        }
        self.sort(&mut list, searched);
        let mut more_tied = list.entries.len().saturating_sub(top);
        if self.request.rank_by == RankBy::Lift {
            list.entries.truncate(searched);
            self.sort_by_lift(&mut list);
            more_tied = 0;
        }
        list.entries.truncate(top);
        let answers = self.prove(&mut list);
        Ok(self.finish(list, answers, more_tied))
    }

    fn explain(&mut self, entity: EntityId) -> Result<Answers> {
        let known = self.is_known(entity);
        let section = if known { Filter::Known } else { Filter::Novel };
        let is_published = !known && self.request.solving.is_published();
        self.prepare(!known)?;
        self.budget.begin(Phase::KnownScores);
        let own = self.solver(known, is_published).best(1, Pool::Only(&[entity]), 0.0);
        if own.complete_above.is_some() || !known && !self.is_known_complete {
            return Err(Error::Unsupported(format!("scoring this entity needs more than the work limit; {NARROW_IT}")));
        }
        let own = self.entry(entity, own.scores.of(entity), is_published);

        let mut list = List { is_published, ..List::default() };
        if own.merit > 0.0 && [Filter::All, section].contains(&self.request.filter) {
            list = self.down_to(own, section)?;
        }
        let place = list.entries.iter().position(|entry| entry.entity == entity);
        let own = place.map_or(own, |at| list.entries[at]);
        let tied = place.map_or(0, |at| list.entries[at + 1..].iter().filter(|it| it.merit == own.merit).count());
        let mut rank = place.map_or(0, |at| at + 1);
        if place.is_none() && list.remarks.complete_above.is_some() {
            rank = list.entries.len() + 1;
            list.remarks
                .shortcomings
                .push(format!("the search reached its work limit, so the true rank may be lower; {NARROW_IT}"));
        }
        list.entries = vec![own];
        let mut answers = self.prove(&mut list);
        match answers.first_mut() {
            Some(answer) => answer.rank = rank,
            None => return Err(Error::Unsupported(format!("its proof needs more than the work limit; {NARROW_IT}"))),
        }
        Ok(self.finish(list, answers, tied))
    }

    /// A section in order, at least as far as its entry `own` and all that tie with that.
    fn down_to(&mut self, own: Entry, section: Filter) -> Result<List> {
        if own.known || self.request.rank_by != RankBy::Lift {
            let mut list = self.search(section, usize::MAX, (own.merit as f32).next_down())?;
            let merit = list.entries.iter().find(|entry| entry.entity == own.entity).unwrap_or(&own).merit;
            list.entries.retain(|entry| entry.merit >= merit);
            self.sort(&mut list, usize::MAX);
            return Ok(list);
        }
        let mut list = self.search(section, LIFTED, 0.0)?;
        self.sort(&mut list, LIFTED);
        list.entries.truncate(LIFTED);
        if list.entries.iter().all(|entry| entry.entity != own.entity) {
            list.entries.push(own);
        }
        self.sort_by_lift(&mut list);
        Ok(list)
    }

    fn is_known(&self, entity: EntityId) -> bool {
        self.known.binary_search(&entity).is_ok()
    }

    /// Makes the solver of the request's method, if it is `needed`.
    fn prepare(&mut self, needed: bool) -> Result<()> {
        if needed && self.other.is_none() && self.request.solving.method != Method::Exact {
            self.budget.begin(Phase::Predictions);
            self.other =
                Some(solver(self.model.truth(), self.query, self.budget, self.request.solving, Predicting::FromAll)?);
        }
        Ok(())
    }

    fn solver(&mut self, for_known: bool, is_published: bool) -> &mut (dyn Solver + 'a) {
        match &mut self.other {
            Some(other) if is_published || !for_known => &mut **other,
            _ => &mut self.exact,
        }
    }

    fn entry(&self, entity: EntityId, score: f32, is_published: bool) -> Entry {
        let known = self.is_known(entity);
        // Under `not`, rounding could lift an answer that rests on a prediction to 1.
        let score = if known || is_published { score } else { score.min(MOST_LIKELY) };
        Entry { entity, merit: f64::from(score), known, evidence: 0.0 }
    }

    fn prove(&mut self, list: &mut List) -> Vec<Answer> {
        let prover = self.prover();
        prover.prove(list.entries.len(), &mut list.remarks, |at, proofs| {
            let entry = &list.entries[at];
            let answer = prover.answer(&[entry.entity], entry.known, self.proofs(entry, proofs, list.is_published)?);
            Some(Answer { all_proofs: (prover.request.rank_by == RankBy::AllProofs).then_some(entry.merit), ..answer })
        })
    }

    /// `None` if the budget has run out.
    fn proofs(&mut self, entry: &Entry, count: usize, is_published: bool) -> Option<Vec<Proof>> {
        self.prover().proofs(self.solver(entry.known, is_published), &[entry.entity], entry.merit, count)
    }

    fn finish(&self, list: List, answers: Vec<Answer>, more_tied: usize) -> Answers {
        let mut result = self.prover().finish(answers, list.remarks);
        result.exact &= self.other.as_ref().is_none_or(|other| other.is_exact());
        result.calibrated &= !list.is_published;
        result.warnings.extend(self.other_way.clone());
        Answers { known_count: self.known.len(), more_tied, ..result }
    }
}
