//! Queries whose answers are rows: those with several answer variables, counts or an order of their own.
//!
//! The variables are filled one after the other. Each has a plan of its own, in which those before it are fixed.

mod known;
mod levels;
mod ranked;
mod select;

use self::known::KnownRows;
use self::levels::Levels;
use self::ranked::{Row, Search};
pub use self::select::{Datum, Selection};
use super::ask::NARROW_IT;
use super::prove::{Prover, Remarks};
use super::{Answers, Filter, Method, Phase, RankBy, Settings};
use crate::answering::query::Purpose;
use crate::base::setting::Setting;
use crate::base::words::show_score;
use crate::{Error, Result};

/// Answers a query with rows, once for each of the filters.
pub(super) fn ask(prover: Prover, filters: &[Filter]) -> Result<Vec<Answers>> {
    let Prover { model, query, request, budget } = prover;
    if request.solving.method != Method::Exact {
        query.check_is_ranking(&format!("`{}`", Setting::Method))?;
    }
    if request.rank_by != RankBy::BestProof {
        query.check_is_ranking(&format!("`{}`", Setting::RankBy))?;
    }
    budget.begin(Phase::KnownAnswers);
    let known = KnownRows::first(model.truth(), query, budget, request.most_answers(query), true)?;
    let has_counts = !query.head.counts.is_empty();
    if !known.is_complete && (has_counts || !query.head.order.is_empty()) {
        return Err(Error::Unsupported(format!(
            "counting or ordering these answers passes the work limit; {NARROW_IT}"
        )));
    }
    if query.head.variables == 0 {
        let totals = Answers { totals: known.counts, ..prover.finish(Vec::new(), Remarks::default()) };
        return Ok(vec![totals; filters.len()]);
    }
    let (variables, last) = (query.answer_variables(), query.head.variables - 1);
    let exact_plans =
        query.plans_for(&variables, &model.graph, |at| if at < last { Purpose::Bound } else { Purpose::BestProof });
    let known_plans = query.plans_for(&variables, &model.graph, |_| Purpose::Known);
    let levels = |plans, settings| Levels::new(plans, &variables, model.truth(), query, budget, settings);
    let mut search = Search {
        exact: levels(&exact_plans, Settings::exact(request.solving.t_norm)),
        known: levels(&known_plans, Settings::KNOWN_ONLY),
        budget,
    };
    Ok(filters.iter().map(|&filter| list(prover, &known, &mut search, filter)).collect())
}

fn list(prover: Prover, known: &KnownRows, search: &mut Search, filter: Filter) -> Answers {
    let Prover { query, request, budget, .. } = prover;
    let (head, top, mut remarks) = (&query.head, request.most_answers(query), Remarks::default());
    let has_own_order = !head.order.is_empty() || head.skip > 0;
    let mut rows = Vec::new();
    if !known.is_complete {
        let cause = "the search for known answers reached its work limit: some may be missing, and none is predicted";
        remarks.shortcomings.push(format!("{cause}; {NARROW_IT}"));
    }
    if filter != Filter::Novel {
        budget.begin(Phase::KnownScores);
        if search.exact.negates_edges() && known.is_complete && !has_own_order && head.counts.is_empty() {
            rows = search.best(Filter::Known, top, &mut remarks.complete_above);
        }
        // A known answer is worth showing even if the search for the best of them was cut short.
        if rows.is_empty() {
            rows = (0..known.len()).map(|at| Row::known(known, at)).collect();
        }
    }
    if filter != Filter::Known && known.is_complete && head.counts.is_empty() {
        let is_certain = |row: &&Row| has_own_order || row.score.is_none_or(|score| score == 1.0);
        budget.begin(Phase::Predictions);
        let wanted = top - rows.iter().filter(is_certain).count();
        rows.extend(search.best(Filter::Novel, wanted, &mut remarks.complete_above));
        if !has_own_order {
            rows.sort_by(|a, b| b.score.unwrap_or(1.0).total_cmp(&a.score.unwrap_or(1.0)));
        }
        rows.truncate(top);
    }
    if let Some(floor) = remarks.complete_above.map(show_score) {
        let cause = format!("the search reached its work limit: the list is complete above score {floor}; {NARROW_IT}");
        remarks.shortcomings.push(cause);
    }
    let answers = prover.prove(rows.len(), &mut remarks, |at, proofs| {
        let row = &rows[at];
        let score = row.score.unwrap_or_else(|| search.exact.score(&row.values));
        let proofs = prover.proofs(search.exact.last_after(&row.values), &row.values, score.into(), proofs)?;
        Some(super::Answer { counts: row.counts.clone(), ..prover.answer(&row.values, row.is_known, proofs) })
    });
    Answers { known_count: known.total, ..prover.finish(answers, remarks) }
}
