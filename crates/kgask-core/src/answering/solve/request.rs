//! What a caller can ask for.

use serde::{Deserialize, Serialize};

use super::TNorm;
use crate::answering::query::{EntityLists, Parameters, Query};
use crate::base::limits;
use crate::base::setting::Setting;
use crate::base::stop::Stop;
use crate::graph::Graph;
use crate::{Error, Result};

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
    /// How unlikely it is by chance that so many members of the query's list reach it.
    Enrichment,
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
            return Err(Error::setting(Setting::Beam, "it must be at least 1"));
        }
        if self.method != Method::Beam && self.scaling != Scaling::Calibrated {
            return Err(Error::setting(
                Setting::Scaling,
                format!("it applies only to `{}`", Setting::Method.set_to(Method::Beam)),
            ));
        }
        Ok(())
    }
}

/// Everything about a question but its text.
///
/// ```
/// use kgask_core::answering::solve::{Filter, Request};
///
/// let mut request = Request { top: Some(20), filter: Filter::Novel, ..Request::default() };
/// request.lists.insert("hits".into(), vec!["JAK1".into(), "JAK2".into()]);
/// assert!(request.check().is_ok());
/// assert!(Request { proofs: 0, ..request }.check().is_err());
/// ```
#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct Request {
    /// How many answers to give at most, or "all". By default the query's own limit, or else 10.
    #[serde(deserialize_with = "number_or_all")]
    #[schemars(with = "Option<Top>")]
    pub top: Option<usize>,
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
    /// The values of the parameters that a query in Cypher may mention.
    pub parameters: Parameters,
    /// For enrichment: the ids or names that the list was chosen from. By default, all that have an edge in its place.
    pub background: Option<Vec<String>>,
    /// Heads, relations and tails, by id or name, that are taken to be edges for this one question.
    pub assume: Vec<[String; 3]>,
    /// No limit of a query, and no "all", gives more rows than this.
    #[serde(skip)]
    pub most_rows: usize,
    /// Ends the search when it is raised.
    #[serde(skip)]
    pub stop: Stop,
    /// The work that it may take. A small number lets a test reach the limit with a small graph.
    #[serde(skip)]
    pub steps: u64,
}

/// A number of answers as JSON has it.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(untagged, expecting = "top must be a whole number, or \"all\"")]
enum Top {
    Most(usize),
    Word(All),
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
enum All {
    All,
}

fn number_or_all<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<usize>, D::Error> {
    Ok(Option::<Top>::deserialize(deserializer)?.map(|top| match top {
        Top::Most(count) => count,
        Top::Word(All::All) => Request::ALL,
    }))
}

impl Default for Request {
    fn default() -> Self {
        Self {
            top: None,
            proofs: 1,
            reasons: None,
            filter: Filter::default(),
            rank_by: RankBy::default(),
            solving: Solving::default(),
            lists: EntityLists::new(),
            parameters: Parameters::new(),
            background: None,
            assume: Vec::new(),
            most_rows: usize::MAX,
            stop: Stop::default(),
            steps: limits::QUERY_STEPS,
        }
    }
}

impl Request {
    /// As `top`: every answer.
    pub const ALL: usize = usize::MAX;
    /// The answers that are given if neither the request nor the query says how many.
    pub const USUAL_TOP: usize = 10;
    const USUAL_REASONS: usize = 3;

    /// Checks the request, and reads the query with its lists and parameters.
    pub(super) fn read(&self, query: &str, graph: &Graph) -> Result<Query> {
        let query = Query::with_parameters(query, graph, &self.lists, &self.parameters)?;
        self.check().map(|()| query)
    }

    pub(super) fn wanted_answers(&self, query: &Query) -> usize {
        self.top.into_iter().chain(query.head.limit).min().unwrap_or(Self::USUAL_TOP)
    }

    pub(super) fn most_answers(&self, query: &Query) -> usize {
        self.wanted_answers(query).min(self.most_rows)
    }

    pub(super) fn most_reasons(&self) -> usize {
        self.reasons.unwrap_or(Self::USUAL_REASONS)
    }

    /// The same, with the defaults of a batch.
    pub(crate) fn in_batch(&self) -> Self {
        Self { reasons: self.reasons.or(Some(0)), ..self.clone() }
    }

    /// Refuses options that are out of range or do not go together.
    pub fn check(&self) -> Result<()> {
        if self.top == Some(0) {
            return Err(Error::setting(Setting::Top, "it must be at least 1"));
        }
        if !(1..=limits::PROOFS).contains(&self.proofs) {
            return Err(Error::setting(Setting::Proofs, format!("it must be from 1 to {}", limits::PROOFS)));
        }
        if self.rank_by == RankBy::AllProofs && self.solving.method != Method::Exact {
            return Err(Error::setting(
                Setting::RankBy,
                format!("only `{}` can rank by all proofs", Setting::Method.set_to(Method::Exact)),
            ));
        }
        if self.rank_by == RankBy::Enrichment && self.solving.method != Method::Exact {
            return Err(Error::setting(
                Setting::RankBy,
                format!("only `{}` can rank by enrichment", Setting::Method.set_to(Method::Exact)),
            ));
        }
        if self.rank_by != RankBy::Enrichment && self.background.is_some() {
            return Err(Error::setting(
                Setting::Background,
                format!("it applies only to `{}`", Setting::RankBy.set_to(RankBy::Enrichment)),
            ));
        }
        if self.rank_by == RankBy::Lift && self.solving.is_published() {
            return Err(Error::setting(
                Setting::RankBy,
                "lift needs probabilities, which the published methods do not give",
            ));
        }
        self.solving.check()
    }
}
