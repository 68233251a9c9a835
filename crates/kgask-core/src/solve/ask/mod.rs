//! From a solver's scores to an ordered list of explained answers.

mod order;
mod other_way;
mod prove;
mod search;

use self::order::Entry;
use super::answer::{barely_above_degrees, find_hubs, mark_groups};
use super::{
    Answer, Answers, Budget, Evaluator, Filter, Method, Phase, Pool, Predicting, RankBy, Request, Settings, Solver,
    show_score, solver,
};
use crate::calibrate::MOST_LIKELY;
use crate::control::{Error, Result, Stop};
use crate::graph::EntityId;
use crate::model::Model;
use crate::query::{Query, Var};

/// Lift ranks at least this many of the likeliest answers. The least likely have great lifts by chance.
const LIFTED: usize = 1000;
const NARROW_IT: &str = "a narrower query, with more conditions or `known` before some, needs less";

impl Model {
    /// Answers a query, treating every edge that the user gave as known.
    pub fn ask(&self, query: &str, request: &Request) -> Result<Answers> {
        self.asking(query, request, |mut asking| asking.best(request.filter))
    }

    /// The best known answers and the best of the others, whatever the request's filter. In one list, hundreds of known
    /// answers would hide every prediction.
    pub fn ask_apart(&self, query: &str, request: &Request) -> Result<[Answers; 2]> {
        self.asking(query, request, |mut asking| Ok([asking.best(Filter::Known)?, asking.best(Filter::Novel)?]))
    }

    /// The one answer `entity`, with its rank among the known answers or among the predicted ones, however low that is.
    ///
    /// An entity that scores 0, or that the request's filter leaves out, has rank 0; its proof shows what fails.
    pub fn explain(&self, query: &str, entity: &str, request: &Request) -> Result<Answers> {
        self.asking(query, request, |mut asking| {
            let atoms = asking.query.formula.atoms();
            let ends: Vec<_> = atoms.filter_map(|atom| Some(atom.toward(Var::ANSWER)?.1)).collect();
            asking.explain(self.graph.find_entity(entity, &ends)?)
        })
    }

    fn asking<T>(&self, query: &str, request: &Request, work: impl FnOnce(Asking) -> Result<T>) -> Result<T> {
        let query = &Query::parse(query, &self.graph, &request.lists)?;
        request.check()?;
        Stop::catch(|| {
            let budget = &Budget::new(request.steps, Phase::KnownAnswers, &request.stop);
            let mut exact = Evaluator::new(self.truth(), query, budget, Settings::KNOWN_ONLY);
            let known = exact.all().entities();
            let is_known_complete = !budget.was_cut();
            exact.start_predicting(request.solving.t_norm);
            let mut warnings = query.warnings.clone();
            if is_known_complete {
                warnings.extend(self.other_way(query, budget, &known));
            }
            work(Asking { model: self, query, request, budget, known, is_known_complete, exact, other: None, warnings })
        })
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
    /// Those about the query itself.
    warnings: Vec<String>,
}

/// A list of answers in the making.
#[derive(Default)]
struct List {
    entries: Vec<Entry>,
    /// Whether one of the published methods, which know nothing of known edges, ranks and proves all of it.
    is_published: bool,
    complete_above: Option<f32>,
    /// How the budget or a cap has shaped it.
    shortcomings: Vec<String>,
    /// What its explanations lack.
    notes: Vec<String>,
}

impl<'a> Asking<'a> {
    fn best(&mut self, filter: Filter) -> Result<Answers> {
        let top = self.request.top;
        let searched = if self.request.rank_by == RankBy::Lift { top.max(LIFTED) } else { top };
        let mut list = self.search(filter, searched, 0.0)?;
        if let Some(floor) = list.complete_above {
            let floor = show_score(floor);
            list.shortcomings.push(format!(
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
        let mut answers = self.prove(&mut list);
        mark_groups(&mut answers);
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
        if place.is_none() && list.complete_above.is_some() {
            rank = list.entries.len() + 1;
            list.shortcomings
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

    fn finish(&self, list: List, answers: Vec<Answer>, more_tied: usize) -> Answers {
        Answers {
            exact: list.shortcomings.is_empty() && self.other.as_ref().is_none_or(|other| other.is_exact()),
            complete_above: list.complete_above,
            calibrated: self.model.summary.calibrated && !list.is_published,
            known_count: self.known.len(),
            more_tied,
            hubs: find_hubs(&self.model.graph, &answers),
            warnings: [&self.warnings[..], &list.shortcomings, &list.notes].concat(),
            caution: barely_above_degrees(&answers).filter(|_| answers.len() > 1),
            answers,
        }
    }
}
