//! A query that has been checked against a graph, and its plans.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::formula::Vars;
use super::head::Head;
use super::resolve::resolve;
use super::{Formula, Other, Parameters, Plan, Purpose, Var, lexer, syntax, translate};
use crate::graph::{EntityId, Graph};
use crate::{Error, Result};

/// The ids or names that `$name` stands for in a query.
pub type EntityLists = BTreeMap<String, Vec<String>>;

/// Entities that a query names for one variable.
pub(crate) struct Listing {
    pub var: Var,
    pub members: Arc<[EntityId]>,
    /// Whether they come from a `$list`.
    pub is_named: bool,
    /// Whether the variable must be none of them.
    pub is_exclusion: bool,
}

/// A query, checked against a graph and planned.
pub struct Query {
    /// The variables of the head are free in it.
    pub(crate) formula: Formula,
    pub(crate) head: Head,
    free: Vars,
    /// For the first variable of the head.
    pub(crate) plan: Plan,
    /// A cheaper plan that finds only best proofs, if the query could have one.
    best_proof_plan: Option<Plan>,
    /// How many atoms it has.
    pub(crate) atoms: usize,
    /// Each variable as written. One that stands for a set or a list has the text of that.
    pub(crate) variables: Vec<String>,
    pub(crate) listings: Vec<Listing>,
    /// What looks like a mistake, but does not stop the query.
    pub warnings: Vec<String>,
    /// If it names a term of a hierarchy that has narrower ones: the query that includes those.
    pub with_narrower_terms: Option<String>,
}

impl Query {
    /// Reads a query in any of the three languages.
    pub fn parse(text: &str, graph: &Graph, lists: &EntityLists) -> Result<Self> {
        Self::with_parameters(text, graph, lists, &Parameters::new())
    }

    /// The same, with values for the parameters of Cypher.
    pub fn with_parameters(text: &str, graph: &Graph, lists: &EntityLists, parameters: &Parameters) -> Result<Self> {
        let Some(translation) = translate::if_foreign(text, graph, lists, parameters)? else {
            let query = syntax::parse(text, graph).and_then(|statement| resolve(&statement, text, graph, lists, false));
            return query.map_err(|fault| fault.in_query(text));
        };
        let own = &translation.text;
        let statement = lexer::tokens(own).and_then(|tokens| syntax::parse_tokens(own, tokens, graph));
        let mut query =
            statement.and_then(|statement| resolve(&statement, own, graph, lists, true)).map_err(|fault| {
                let place: String = own[fault.span].chars().take(100).collect();
                let cause = format!("{} (at `{place}` in its translation)", fault.cause);
                Error::Query { query: text.into(), span: 0..text.len(), cause }
            })?;
        query.warnings.extend(translation.warnings);
        Ok(query)
    }

    pub(super) fn planned(
        formula: Formula,
        head: Head,
        free: Vars,
        variables: Vec<String>,
        atoms: usize,
        graph: &Graph,
    ) -> Self {
        let plan = |purpose: Purpose| {
            let (parts, hidden) = formula.conjuncts();
            Plan::new(parts, (hidden | free) & !Var::ANSWER.bit(), Var::ANSWER, graph, purpose)
        };
        let is_ranking = head.is_ranking();
        Self {
            plan: plan(if is_ranking { Purpose::General } else { Purpose::Known }),
            best_proof_plan: (is_ranking && formula.has_inequality()).then(|| plan(Purpose::BestProof)),
            formula,
            head,
            free,
            atoms,
            variables,
            listings: Vec::new(),
            warnings: Vec::new(),
            with_narrower_terms: None,
        }
    }

    /// The same, but no proof passes through one of the ascending `entities`. One that does still makes a `not` false.
    pub(crate) fn avoiding(self, entities: &Arc<[EntityId]>, graph: &Graph) -> Self {
        let Self { mut formula, head, free, variables, atoms, .. } = self;
        formula.avoid(entities);
        Self::planned(formula, head, free, variables, atoms, graph)
    }

    pub(crate) fn best_proof_plan(&self) -> &Plan {
        self.best_proof_plan.as_ref().unwrap_or(&self.plan)
    }

    /// The answer variables, in their order.
    pub(crate) fn answer_variables(&self) -> Vec<Var> {
        (0..self.head.variables).map(Var).collect()
    }

    /// A plan for each of the variables, in which those before it are fixed. `purpose` is asked by the place.
    pub(crate) fn plans_for(&self, order: &[Var], graph: &Graph, purpose: impl Fn(usize) -> Purpose) -> Vec<Plan> {
        let (parts, quantified) = self.formula.conjuncts();
        let (mut hidden, mut plans) = (quantified | self.free, Vec::new());
        for (place, &var) in order.iter().enumerate() {
            hidden &= !var.bit();
            plans.push(Plan::new(parts.clone(), hidden, var, graph, purpose(place)));
        }
        plans
    }

    /// The plan for the answers of one entity, at which the listing's variable is fixed, whether it is listed or not.
    pub(crate) fn plan_from_member(&self, listing: &Listing, graph: &Graph, purpose: Purpose) -> Plan {
        let (mut parts, hidden) = self.formula.conjuncts();
        parts.retain(
            |part| !matches!(part, Formula::Test(_, Other::Entities(set), _) if Arc::ptr_eq(set, &listing.members)),
        );
        Plan::new(parts, hidden & !listing.var.bit(), Var::ANSWER, graph, purpose)
    }

    /// Whether every answer needs a member of the listing.
    pub(crate) fn is_required(&self, listing: &Listing) -> bool {
        !self.formula.sets_of(listing.var).is_empty()
    }

    /// Refuses a query whose answers are not single entities in the order of their scores. `job` is what needs that.
    pub(crate) fn check_is_ranking(&self, job: &str) -> Result<()> {
        if self.head.is_ranking() {
            return Ok(());
        }
        Err(Error::Unsupported(format!("{job} needs a query with one answer variable, and no count, order or skip")))
    }
}
