//! What a caller can ask for.

use serde::{Deserialize, Serialize};

use super::TNorm;
use crate::control::{Error, Result, Stop, limits};
use crate::query::EntityLists;

/// A way to answer queries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Method {
    /// The score of each answer's best proof.
    #[default]
    Exact,
    /// CQD-Beam: only the best few entities for each variable.
    Beam,
    /// CQD-CO: a free vector for each variable, found by gradient ascent.
    Continuous,
}

/// How `beam` turns scores into truths. All but the first are the published forms, which ignore known edges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Scaling {
    /// Probabilities, with known edges at 1.
    #[default]
    Calibrated,
    /// The scores as they are, cut off at 0.
    Raw,
    /// The sigmoid of the scores.
    Sigmoid,
    /// Each row of scores stretched from 0 to 1.
    Minmax,
}

/// Which answers to give.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Filter {
    /// Known and predicted ones alike.
    #[default]
    All,
    /// Those for which the query holds on the given edges alone.
    Known,
    /// The others.
    Novel,
}

/// What answers are ordered by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum RankBy {
    /// The score of the best proof.
    #[default]
    BestProof,
    /// The sum of the scores of all proofs: the number of them that are expected to be true.
    AllProofs,
    /// How many times likelier the best proof is than degrees alone would make it, among the 1,000 likeliest answers.
    Lift,
}

/// A method with its options.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct Solving {
    /// The solver.
    pub method: Method,
    /// For `beam`, the entities kept for each variable.
    pub beam: usize,
    /// How truths combine.
    pub t_norm: TNorm,
    /// For `beam`, where truths come from.
    pub scaling: Scaling,
}

impl Default for Solving {
    fn default() -> Self {
        Self { method: Method::default(), beam: 64, t_norm: TNorm::default(), scaling: Scaling::default() }
    }
}

impl Solving {
    /// Whether it is one of the published methods, which use raw scores and know nothing of the graph's edges.
    pub(crate) fn is_published(&self) -> bool {
        self.method == Method::Continuous || self.scaling != Scaling::Calibrated
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.beam == 0 {
            return Err(Error::setting("--beam", "it must be at least 1"));
        }
        if self.method != Method::Beam && self.scaling != Scaling::Calibrated {
            return Err(Error::setting("--scaling", "it applies only to `--method beam`"));
        }
        Ok(())
    }
}

/// Everything about a question but its text.
#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct Request {
    /// How many answers to give at most.
    pub top: usize,
    /// How many proofs to give for each at most.
    pub proofs: usize,
    /// How many reasons to give for each predicted edge at most. By default 3 for a single query, and none in a batch.
    pub reasons: Option<usize>,
    /// Which answers to give.
    pub filter: Filter,
    /// What to order them by.
    pub rank_by: RankBy,
    /// How to find them.
    #[serde(flatten)]
    pub solving: Solving,
    /// The lists that the query may mention.
    pub lists: EntityLists,
    /// Ends the search when it is raised.
    #[serde(skip)]
    pub stop: Stop,
    /// The work that it may take. A small number lets a test reach the limit with a small graph.
    #[serde(skip)]
    pub steps: u64,
}

impl Default for Request {
    fn default() -> Self {
        Self {
            top: 10,
            proofs: 1,
            reasons: None,
            filter: Filter::default(),
            rank_by: RankBy::default(),
            solving: Solving::default(),
            lists: EntityLists::new(),
            stop: Stop::default(),
            steps: limits::QUERY_STEPS,
        }
    }
}

impl Request {
    const USUAL_REASONS: usize = 3;

    pub(super) fn most_reasons(&self) -> usize {
        self.reasons.unwrap_or(Self::USUAL_REASONS)
    }

    /// The same, with the defaults of a batch.
    pub(super) fn in_batch(&self) -> Self {
        Self { reasons: self.reasons.or(Some(0)), ..self.clone() }
    }

    /// Refuses options that are out of range or do not go together.
    pub fn check(&self) -> Result<()> {
        if self.top == 0 {
            return Err(Error::setting("--top", "it must be at least 1"));
        }
        if !(1..=limits::PROOFS).contains(&self.proofs) {
            return Err(Error::setting("--proofs", format!("it must be from 1 to {}", limits::PROOFS)));
        }
        if self.rank_by == RankBy::AllProofs && self.solving.method != Method::Exact {
            return Err(Error::setting("--rank-by", "only `--method exact` can rank by all proofs"));
        }
        if self.rank_by == RankBy::Lift && self.solving.is_published() {
            return Err(Error::setting(
                "--rank-by",
                "lift needs probabilities, which the published methods do not give",
            ));
        }
        self.solving.check()
    }
}
