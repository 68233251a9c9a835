//! Ranking answers by how many more members of a list reach them than chance would have it.

use super::order::Entry;
use super::{Asking, List};
use crate::answering::solve::enrichment::{Experiment, SIGNIFICANT};
use crate::answering::solve::{Answers, Filter, Phase, Pool, Solver};
use crate::base::setting::Setting;
use crate::{Error, Result};

impl Asking<'_> {
    /// `Known` tests on the known edges, and `All` with the predicted ones too. `Novel` is as `All`, but without the
    /// answers that are significant on the known edges.
    pub(super) fn enriched(&mut self, filter: Filter) -> Result<Answers> {
        let mut list = List::default();
        let experiment = Experiment::new(self.prover(), &mut list.remarks.notes)?;
        let too_much = |advice: &str| Error::Unsupported(format!("this test needs more than the work limit; {advice}"));
        let smaller = format!("a smaller {} needs less", Setting::Background);
        let on_known_edges = || experiment.run(false).ok_or_else(|| too_much(&smaller));
        let mut outcome = match filter {
            Filter::Known => on_known_edges()?,
            _ if let Some(outcome) = experiment.run(true) => outcome,
            Filter::All => return Err(too_much(&format!("{} or {smaller}", Setting::Known.set_to(true)))),
            Filter::Novel => {
                let cause = format!("the test with predicted edges needs more than the work limit; {smaller}");
                list.remarks.shortcomings.push(cause);
                return Ok(self.finish(list, Vec::new(), 0));
            }
        };
        if filter == Filter::Novel {
            let mut significant = on_known_edges()?.tested;
            significant.retain(|own| own.enrichment.q < SIGNIFICANT);
            significant.sort_unstable_by_key(|own| own.entity);
            outcome.tested.retain(|own| significant.binary_search_by_key(&own.entity, |it| it.entity).is_err());
        }
        outcome.tested.truncate(self.request.most_answers(self.query));

        let mut entities: Vec<_> = outcome.tested.iter().map(|own| own.entity).collect();
        entities.sort_unstable();
        self.budget.begin(Phase::Predictions);
        let scores = self.exact.best(entities.len(), Pool::Only(&entities), 0.0).scores;
        let entries = outcome.tested.iter().map(|own| self.entry(own.entity, scores.of(own.entity), false));
        list.entries = entries.collect::<Vec<Entry>>();
        let mut answers = self.prove(&mut list);
        for (answer, tested) in answers.iter_mut().zip(outcome.tested) {
            answer.enrichment = Some(tested.named(&self.model.graph));
        }
        Ok(Answers {
            test: Some(outcome.test),
            hubs: Vec::new(),
            caution: None,
            expected: None,
            ..self.finish(list, answers, 0)
        })
    }
}
