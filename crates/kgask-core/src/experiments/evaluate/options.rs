//! Which options go with which sort of evaluation.

use super::QueryEvaluation;
use crate::base::device::DeviceChoice;
use crate::base::setting::Setting;
use crate::learning::rank::{LinkEvaluation, Score};
use crate::{Error, Result};

/// What an evaluation measures.
#[derive(Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub enum Measured {
    SingleEdges,
    Queries,
    Labels,
    Calibration,
}

impl Measured {
    /// Refuses an option that would have no effect, so that nobody takes the result for that of the option.
    pub fn check(self, edges: &LinkEvaluation, queries: &QueryEvaluation) -> Result<()> {
        let usual = QueryEvaluation::default();
        let for_queries = [
            (Setting::Method, queries.solving != usual.solving),
            (Setting::Candidates, queries.candidates != usual.candidates),
            (Setting::Lists, !queries.lists.is_empty()),
        ];
        let for_edges = [
            (Setting::Score, edges.score != Score::Model),
            (Setting::Sample, edges.sample.is_some()),
            (Setting::Device, edges.device == DeviceChoice::Cuda),
        ];
        for (options, sort, noun) in
            [(for_queries, Self::Queries, "queries"), (for_edges, Self::SingleEdges, "single edges")]
        {
            if let Some((setting, _)) = options.into_iter().find(|&(_, is_set)| is_set && self != sort) {
                return Err(Error::setting(setting, format!("it applies only where {noun} are ranked")));
            }
        }
        Ok(())
    }
}
