//! SPARQL's `SELECT`.

mod filter;
mod pattern;
mod scan;
mod triple;

use std::collections::BTreeMap;

use spargebra::algebra::{AggregateExpression, AggregateFunction, Expression, GraphPattern, OrderExpression};
use spargebra::term::Variable;
use spargebra::{Query, SparqlParser};

use self::pattern::Bound;
use super::compare::Value;
use super::statement::{Column, Key, Names, Output, Statement};
use super::{Source, Translation};
use crate::answering::query::Fault;
use crate::input::read::RDF_BASE;

/// The parser keeps no places, so an error is just its cause.
type Outcome<T> = Result<T, String>;

fn unsupported<T>(construct: &str) -> Outcome<T> {
    Err(super::unsupported("SPARQL", construct))
}

pub(super) fn translate(source: Source) -> Result<Translation, Fault> {
    let prepared = scan::prepare(source)?;
    let parser = SparqlParser::new().with_base_iri(RDF_BASE).expect("the base is an IRI");
    let query =
        parser.parse_query(&prepared.text).map_err(|error| prepared.syntax_fault(source.text, &error.to_string()))?;
    let translation = match query {
        Query::Select { dataset: None, pattern, .. } => Translator::new(source).select(&pattern),
        Query::Select { .. } => unsupported("FROM"),
        Query::Ask { .. } => unsupported("ASK"),
        Query::Construct { .. } => unsupported("CONSTRUCT"),
        Query::Describe { .. } => unsupported("DESCRIBE, for which there is `kgask describe`,"),
    };
    translation.map_err(|cause| Fault { span: 0..source.text.len(), cause })
}

/// What a variable or a blank node stands for.
#[derive(Clone)]
enum Meaning {
    Entity(String),
    /// A literal, or a class.
    Value(Value),
}

struct Translator<'a> {
    source: Source<'a>,
    names: Names,
    /// By their names with `?` or `_:`.
    meanings: BTreeMap<String, Meaning>,
    /// The variables that an `EXISTS` takes from the pattern around it.
    outer: Bound,
    /// Whether the same values of all variables can be several solutions.
    has_repeats: bool,
    warnings: Vec<String>,
}

/// What stands between a query's pattern and its columns.
#[derive(Default)]
struct Modifiers<'q> {
    aliases: Vec<(&'q Variable, &'q Expression)>,
    groups: &'q [Variable],
    aggregates: &'q [(Variable, AggregateExpression)],
}

impl<'a> Translator<'a> {
    fn new(source: Source<'a>) -> Self {
        let (names, meanings, outer, warnings) = Default::default();
        Self { source, names, meanings, outer, has_repeats: false, warnings }
    }

    fn select(mut self, mut rest: &GraphPattern) -> Outcome<Translation> {
        let (mut skip, mut limit, mut is_distinct, mut keys) = (0, None, false, &[][..]);
        if let GraphPattern::Slice { inner, start, length } = rest {
            (rest, skip, limit) = (inner, *start, *length);
        }
        if let GraphPattern::Distinct { inner } | GraphPattern::Reduced { inner } = rest {
            (rest, is_distinct) = (inner, true);
        }
        let GraphPattern::Project { inner, variables } = rest else { return unsupported("this query") };
        rest = inner;
        if let GraphPattern::OrderBy { inner, expression } = rest {
            (rest, keys) = (inner, expression);
        }
        let mut modifiers = Modifiers::default();
        while let GraphPattern::Extend { inner, variable, expression: expression @ Expression::Variable(_) } = rest {
            modifiers.aliases.push((variable, expression));
            rest = inner;
        }
        if let GraphPattern::Group { inner, variables, aggregates } = rest {
            (rest, modifiers.groups, modifiers.aggregates) = (inner, variables, aggregates);
        }
        let (body, bound) = self.pattern(rest)?;

        let output = |variable: &Variable| self.output(variable, &modifiers, &bound);
        let column = |own: &Variable| Ok(Column { output: output(own)?, heading: own.as_str().into() });
        let columns: Vec<Column> = variables.iter().map(column).collect::<Outcome<_>>()?;
        let is_shown = |variable: &str| columns.iter().any(|column| column.output.variable() == Some(variable));
        for group in modifiers.groups {
            if !output(group)?.variable().is_some_and(is_shown) {
                return unsupported(&format!("GROUP BY {group} without a column for it"));
            }
        }
        let mut order = Vec::new();
        for key in keys {
            let (OrderExpression::Asc(Expression::Variable(own)) | OrderExpression::Desc(Expression::Variable(own))) =
                key
            else {
                return unsupported("ORDER BY anything but a variable or a count");
            };
            order.push(Key { output: output(own)?, is_descending: matches!(key, OrderExpression::Desc(_)) });
        }
        if columns.is_empty() {
            return unsupported("a query with no variable");
        }
        let may_repeat = self.has_repeats || self.entities(&bound).iter().any(|own| !is_shown(own) && !body.names(own));
        let is_distinct = is_distinct || !modifiers.groups.is_empty();
        let statement = Statement { columns, body, order, skip, limit, is_distinct, may_repeat };
        statement.finish(self.source, self.warnings).or_else(|construct| unsupported(&construct))
    }

    fn output(&self, variable: &Variable, modifiers: &Modifiers, bound: &Bound) -> Outcome<Output> {
        if let Some(at) = modifiers.aliases.iter().position(|(alias, _)| *alias == variable)
            && let Expression::Variable(original) = modifiers.aliases[at].1
        {
            // The later aliases come first, and each can name only earlier ones.
            return self.output(
                original,
                &Modifiers { aliases: modifiers.aliases[at + 1..].to_vec(), ..*modifiers },
                bound,
            );
        }
        if let Some((_, aggregate)) = modifiers.aggregates.iter().find(|(own, _)| own == variable) {
            return self.count(aggregate, bound);
        }
        Ok(match self.certain(variable, bound)? {
            Meaning::Entity(variable) => Output::Entity(variable.clone()),
            Meaning::Value(value) => {
                Output::Property { variable: value.variable.clone(), property: value.property.clone() }
            }
        })
    }

    fn count(&self, aggregate: &AggregateExpression, bound: &Bound) -> Outcome<Output> {
        match aggregate {
            AggregateExpression::FunctionCall {
                name: AggregateFunction::Count,
                expr: Expression::Variable(own),
                distinct,
            } => match (self.certain(own, bound)?, distinct) {
                (Meaning::Entity(variable), true) => return Ok(Output::Count(vec![variable.clone()])),
                (Meaning::Value(_), true) => return unsupported("counting distinct literals, and not their entities,"),
                (_, false) => {}
            },
            AggregateExpression::FunctionCall { name, .. } => return unsupported(&format!("this use of {name}")),
            AggregateExpression::CountSolutions { distinct: true } => return unsupported("COUNT(DISTINCT *)"),
            AggregateExpression::CountSolutions { distinct: false } => {}
        }
        match self.entities(bound) {
            all if all.is_empty() || self.has_repeats => unsupported("COUNT without DISTINCT over alternatives"),
            all => Ok(Output::Count(all)),
        }
    }

    /// The variables of all the entities that each solution has.
    fn entities(&self, bound: &Bound) -> Vec<String> {
        let entity =
            |name: &String| if let Meaning::Entity(own) = &self.meanings[name] { Some(own.clone()) } else { None };
        bound.certain.iter().filter_map(entity).collect()
    }

    /// The meaning of a variable that has a value in every solution.
    fn certain(&self, variable: &Variable, bound: &Bound) -> Outcome<&Meaning> {
        let name = variable.to_string();
        if bound.certain.contains(&name) || self.outer.certain.contains(&name) {
            return Ok(&self.meanings[&name]);
        }
        unsupported(&format!("using {name} where it may have no value"))
    }
}
