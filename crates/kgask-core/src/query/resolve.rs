//! From a query's syntax to a formula: names become entities, and variables get their scopes.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::formula::{Atom, Formula, Other, Term, Var, Vars};
use super::plan::Purpose;
use super::syntax::{Argument, Expression, Spanned, parse, quote_entity};
use super::{Fault, Plan, Span, check};
use crate::control::{Error, Result, counted, limits};
use crate::graph::{Directed, EntityId, Graph, closest};

/// The ids or names that `$name` stands for in a query.
pub type EntityLists = BTreeMap<String, Vec<String>>;

/// A query, checked against a graph and planned.
pub struct Query {
    pub(crate) formula: Formula,
    pub(crate) plan: Plan,
    /// A cheaper plan that finds only best proofs, if the query could have one.
    best_proof_plan: Option<Plan>,
    /// How many atoms it has.
    pub(crate) atoms: usize,
    /// Each variable as written. One that stands for a set or a list has the text of that.
    pub(crate) variables: Vec<String>,
    /// What looks like a mistake, but does not stop the query.
    pub warnings: Vec<String>,
}

impl Query {
    /// Reads a query.
    pub fn parse(text: &str, graph: &Graph, lists: &EntityLists) -> Result<Self> {
        if text.len() > limits::QUERY_BYTES {
            return Err(Error::setting("query", format!("it is longer than {}", counted(limits::QUERY_BYTES, "byte"))));
        }
        let resolve = || {
            let (answer, body) = parse(text)?;
            Resolver { text, graph, lists, body: &body, variables: Vec::new(), atoms: 0, warnings: Vec::new() }
                .query(&answer)
        };
        resolve().map_err(|fault| fault.in_query(text))
    }

    pub(crate) fn best_proof_plan(&self) -> &Plan {
        self.best_proof_plan.as_ref().unwrap_or(&self.plan)
    }
}

struct Resolver<'a> {
    text: &'a str,
    graph: &'a Graph,
    lists: &'a EntityLists,
    body: &'a Expression,
    variables: Vec<Spanned<String>>,
    atoms: usize,
    warnings: Vec<String>,
}

impl Resolver<'_> {
    fn query(mut self, answer: &Spanned<String>) -> Result<Query, Fault> {
        self.variable(&answer.0, &answer.1)?;
        let formula = self.formula(self.body, false)?;
        if formula.mentions() & Var::ANSWER.bit() == 0 {
            let others = closest(&answer.0, self.variables[1..].iter().map(|(name, _)| name.as_str()));
            return Fault::at(&answer.1, format!("the answer ?{} occurs in no condition{others}", answer.0));
        }
        let variables: Vec<String> = self.variables.iter().map(|(name, _)| name.clone()).collect();
        self.warnings.extend(check::kinds(&formula, self.graph, &variables, self.text)?);
        self.warnings.extend(check::unconnected(&formula, &variables));
        let domains: Vec<Domain> =
            Var::all(formula.mentions()).map(|var| self.domain(&formula, var)).collect::<Result<_, _>>()?;

        // Without this, `not causes(?drug, "nausea")` would hold for every gene and pathway too.
        let confined = |var: Var, inner: Formula| {
            if inner.confines(var) {
                return inner;
            }
            let Domain { ends, listed } = &domains[var.0];
            let entities = Other::Entities(self.graph.fitting(ends, listed).into());
            Formula::And(vec![
                Formula::Test(var, entities, format!("{} is of the right kind", variables[var.0])),
                inner,
            ])
        };
        let existential = formula.mentions() & !Var::ANSWER.bit();
        let formula = formula.quantify(existential, &|var, inner| Formula::Exists(var, Box::new(confined(var, inner))));
        let formula = confined(Var::ANSWER, formula);
        Ok(Query {
            plan: Plan::new(&formula, self.graph, Purpose::General),
            best_proof_plan: formula.has_inequality().then(|| Plan::new(&formula, self.graph, Purpose::BestProof)),
            atoms: self.atoms,
            formula,
            variables,
            warnings: self.warnings,
        })
    }

    fn domain(&self, formula: &Formula, var: Var) -> Result<Domain, Fault> {
        // The second end of a loop is a variable of its own, under the same name.
        let is_same =
            |term: Term| matches!(term, Term::Variable(other) if self.variables[other.0].0 == self.variables[var.0].0);
        let ends: Vec<Directed> =
            formula.atoms().flat_map(Atom::ends).filter(|end| is_same(end.0)).map(|end| end.1).collect();
        let mut listed = Vec::new();
        collect_listed(formula, var, &mut listed);
        if ends.is_empty() && listed.is_empty() {
            let (name, span) = &self.variables[var.0];
            return Fault::at(span, format!("{name} stands in no relation, so it could be anything; is it misspelt?"));
        }
        Ok(Domain { ends, listed })
    }

    fn formula(&mut self, expression: &Expression, negated: bool) -> Result<Formula, Fault> {
        let mut each =
            |parts: &[Expression]| parts.iter().map(|part| self.formula(part, negated)).collect::<Result<_, _>>();
        Ok(match expression {
            Expression::And(parts) => Formula::And(each(parts)?),
            Expression::Or(parts) => Formula::Or(each(parts)?),
            Expression::Not(inner) => Formula::Not(Box::new(self.formula(inner, !negated)?)),
            Expression::Test { variable: (name, span), other } => {
                let var = self.variable(name, span)?;
                match &other.0 {
                    Argument::Variable(same) if same == name => {
                        return Fault::at(&other.1, format!("this compares ?{name} with itself"));
                    }
                    Argument::Variable(second) => Formula::Test(
                        var,
                        Other::Variable(self.variable(second, &other.1)?),
                        format!("?{name} = ?{second}"),
                    ),
                    _ => {
                        let mut ends = Vec::new();
                        self.collect_ends(self.body, name, &mut ends);
                        let entities = self.entities(other, &ends)?;
                        Formula::Test(var, Other::Entities(entities), format!("?{name} in {}", self.excerpt(&other.1)))
                    }
                }
            }
            Expression::Atom { relation: (name, name_span), arguments, known, span } => {
                let relation = self.graph.find_relation(name).map_err(Fault::of(name_span))?;
                let mut parts = Vec::new();
                let head = self.term(&arguments[0], relation.backward(), &mut parts)?;
                let mut tail = self.term(&arguments[1], relation.forward(), &mut parts)?;
                if let (Term::Variable(var), true) = (head, head == tail) {
                    let twin = self.new_variable(self.variables[var.0].0.clone(), span)?;
                    parts.push(Formula::Test(twin, Other::Variable(var), "both ends are the same".into()));
                    tail = Term::Variable(twin);
                }
                parts.push(Formula::Atom(Atom {
                    index: self.atoms,
                    relation,
                    terms: [head, tail],
                    known: *known,
                    negated,
                    span: span.clone(),
                }));
                self.atoms += 1;
                if parts.len() == 1 { parts.remove(0) } else { Formula::And(parts) }
            }
        })
    }

    /// A set becomes a variable of its own, with a test among `parts`.
    fn term(&mut self, argument: &Spanned<Argument>, end: Directed, parts: &mut Vec<Formula>) -> Result<Term, Fault> {
        Ok(match &argument.0 {
            Argument::Variable(name) => Term::Variable(self.variable(name, &argument.1)?),
            Argument::Entity(_) => Term::Entity(self.entities(argument, &[end])?[0]),
            Argument::Set(_) | Argument::List(_) => {
                let text = self.excerpt(&argument.1);
                let var = self.new_variable(text.clone(), &argument.1)?;
                parts.push(Formula::Test(
                    var,
                    Other::Entities(self.entities(argument, &[end])?),
                    format!("it is in {text}"),
                ));
                Term::Variable(var)
            }
        })
    }

    fn entities(&mut self, (argument, span): &Spanned<Argument>, ends: &[Directed]) -> Result<Arc<[EntityId]>, Fault> {
        let find = |text: &str, span: &Span| {
            let found = self.graph.find_entity(text, ends);
            found.or_else(|error| self.at_other_end(text, ends).ok_or(error)).map_err(Fault::of(span))
        };
        let mut entities = match argument {
            Argument::Entity(text) => vec![find(text, span)?],
            Argument::Set(members) => members.iter().map(|(text, span)| find(text, span)).collect::<Result<_, _>>()?,
            Argument::List(name) => self.list(name, span, ends)?,
            Argument::Variable(_) => unreachable!("callers handle variables"),
        };
        entities.sort_unstable();
        entities.dedup();
        Ok(entities.into())
    }

    /// For a shared name that fits nowhere here: the entity that it means if the atom is the wrong way round. The check of
    /// kinds then says so.
    fn at_other_end(&self, text: &str, ends: &[Directed]) -> Option<EntityId> {
        let [end] = *ends else { return None };
        let entity = self.graph.match_entity(text, &[end.inverse()]).ok()??;
        (self.graph.fits(entity, end.inverse()) && !self.graph.is_name_at(text, end)).then_some(entity)
    }

    /// A real list usually has members that the graph lacks, so those are a warning.
    fn list(&mut self, name: &str, span: &Span, ends: &[Directed]) -> Result<Vec<EntityId>, Fault> {
        let Some(members) = self.lists.get(name) else {
            let hint = closest(name, self.lists.keys().map(String::as_str));
            return Fault::at(span, format!("no list is called ${name}: give it with `--list {name}=FILE`{hint}"));
        };
        let (mut found, mut unknown) = (Vec::new(), Vec::new());
        for member in members {
            let matched = self.graph.match_entity(member, ends);
            match matched
                .or_else(|error| self.at_other_end(member, ends).map(Some).ok_or(error))
                .map_err(Fault::of(span))?
            {
                Some(entity) => found.push(entity),
                None => unknown.push(quote_entity(member)),
            }
        }
        let examples = unknown[..unknown.len().min(5)].join(", ") + if unknown.len() > 5 { ", …" } else { "" };
        if found.is_empty() {
            return Fault::at(span, format!("nothing in ${name} is an id or a name of the graph: [{examples}]"));
        }
        if !unknown.is_empty() {
            self.warnings.push(format!(
                "the graph lacks {} of the {} in ${name}: {examples}",
                unknown.len(),
                counted(members.len(), "entry")
            ));
        }
        Ok(found)
    }

    fn variable(&mut self, name: &str, span: &Span) -> Result<Var, Fault> {
        let name = format!("?{name}");
        match self.variables.iter().position(|(known, _)| *known == name) {
            Some(number) => Ok(Var(number)),
            None => self.new_variable(name, span),
        }
    }

    fn new_variable(&mut self, name: String, span: &Span) -> Result<Var, Fault> {
        if self.variables.len() == Vars::BITS as usize {
            return Fault::at(span, format!("the query has more than {} variables and sets", Vars::BITS));
        }
        self.variables.push((name, span.clone()));
        Ok(Var(self.variables.len() - 1))
    }

    /// The directed relations that lead to the variable `name`, which settle a shared name that it is compared with.
    fn collect_ends(&self, expression: &Expression, name: &str, ends: &mut Vec<Directed>) {
        match expression {
            Expression::And(parts) | Expression::Or(parts) => {
                parts.iter().for_each(|part| self.collect_ends(part, name, ends))
            }
            Expression::Not(inner) => self.collect_ends(inner, name, ends),
            Expression::Test { .. } => {}
            Expression::Atom { relation, arguments, .. } => {
                let both =
                    self.graph.find_relation(&relation.0).into_iter().flat_map(|id| [id.backward(), id.forward()]);
                let is_wanted = |argument: &Argument| matches!(argument, Argument::Variable(other) if other == name);
                ends.extend(both.zip(arguments).filter(|(_, argument)| is_wanted(&argument.0)).map(|(end, _)| end));
            }
        }
    }

    fn excerpt(&self, span: &Span) -> String {
        let text = &self.text[span.clone()];
        text.char_indices().nth(60).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
    }
}

/// What a variable ranges over: whatever fits one of its places in a relation, or is listed for it.
struct Domain {
    ends: Vec<Directed>,
    listed: Vec<EntityId>,
}

fn collect_listed(formula: &Formula, var: Var, listed: &mut Vec<EntityId>) {
    match formula {
        Formula::Test(tested, Other::Entities(entities), _) if *tested == var => listed.extend_from_slice(entities),
        Formula::Not(inner) if matches!(**inner, Formula::Test(..)) => {}
        _ => formula.children().iter().for_each(|child| collect_listed(child, var, listed)),
    }
}
