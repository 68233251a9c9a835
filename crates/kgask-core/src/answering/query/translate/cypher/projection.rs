//! `RETURN`, with its order and its limits.

use open_cypher::ast::{
    Expr, ExprKind, FunctionInvocation, ProjectionClause, ProjectionItemKind, SetQuantifier, SortDirection,
};

use super::super::logic::Logic;
use super::super::statement::{Column, Key, Output, Statement};
use super::expression::{Operand, name_of};
use super::pattern::Meaning;
use super::{Outcome, Translator, fault, unsupported};

/// The name in each returned column, with the variable that the `first` part of a union has there.
pub(super) fn variables_like(returned: &ProjectionClause, first: &Statement) -> Vec<(String, String)> {
    let mut reserved: Vec<(String, String)> = Vec::new();
    for (item, column) in returned.items.iter().zip(&first.columns) {
        let ProjectionItemKind::Expression { expression, .. } = &item.kind else { continue };
        let owner =
            if let ExprKind::Property { expression: owner, .. } = &expression.kind { owner } else { expression };
        if let (ExprKind::Variable(name), Some(variable)) = (&owner.kind, column.output.variable())
            && reserved.iter().all(|(_, taken)| taken != variable)
        {
            reserved.push((name.kind.text.clone(), variable.into()));
        }
    }
    reserved
}

impl Translator<'_> {
    pub(super) fn projection(&self, returned: &ProjectionClause, body: Logic) -> Outcome<Statement> {
        let columns = self.columns(returned)?;
        let mut order = Vec::new();
        for item in returned.order_by.iter().flat_map(|order| &order.items) {
            if let Some(nulls) = &item.nulls {
                return unsupported(nulls.span, "NULLS FIRST or NULLS LAST");
            }
            let is_descending = item.direction.as_ref().is_some_and(|own| own.kind == SortDirection::Descending);
            order.push(Key { output: self.sort_output(&item.expression, &columns)?, is_descending });
        }
        let is_shown = |node: &String| columns.iter().any(|column| column.output.variable() == Some(node));
        let may_repeat =
            self.scope.has_choice_of_edges || self.scope.nodes.iter().any(|node| !is_shown(node) && !body.names(node));
        Ok(Statement {
            is_distinct: returned.quantifier.as_ref().is_some_and(|own| own.kind == SetQuantifier::Distinct),
            skip: self.whole_number(returned.skip.as_ref().or(returned.offset.as_ref()))?.unwrap_or(0),
            limit: self.whole_number(returned.limit.as_ref())?,
            columns,
            body,
            order,
            may_repeat,
        })
    }

    /// An edge or a path is returned as its nodes. The proof shows the edges.
    fn columns(&self, returned: &ProjectionClause) -> Outcome<Vec<Column>> {
        let (mut columns, mut implied) = (Vec::new(), Vec::new());
        for item in &returned.items {
            let ProjectionItemKind::Expression { expression, alias } = &item.kind else {
                implied.extend(self.scope.meanings.iter().flat_map(|(_, meaning)| meaning.nodes()));
                continue;
            };
            match &expression.kind {
                ExprKind::Variable(name) if !matches!(self.meaning(name)?, Meaning::Node(_)) => {
                    implied.extend(self.meaning(name)?.nodes())
                }
                _ => {
                    let written = &self.source.text[expression.span.start..expression.span.end];
                    let heading = alias.as_ref().map_or(written, |alias| &alias.kind.text).into();
                    columns.push(Column { output: self.output(expression)?, heading });
                }
            }
        }
        for node in implied {
            if columns.iter().all(|column| column.output.variable() != Some(node)) {
                columns.push(Column { output: Output::Entity(node.clone()), heading: node.clone() });
            }
        }
        if columns.is_empty() { fault(returned.span, "no pattern names anything to return") } else { Ok(columns) }
    }

    fn output(&self, expression: &Expr) -> Outcome<Output> {
        if let ExprKind::Function(function) = &expression.kind
            && name_of(function) == "count"
        {
            return self.count(function, expression);
        }
        match self.operand(expression)? {
            Operand::Node(node) => Ok(Output::Entity(node)),
            Operand::Value(value) if !self.scope.nodes.contains(&value.variable) => {
                unsupported(expression.span, "returning a property of an edge, which the proof shows,")
            }
            Operand::Value(value) if value.case.is_none() => {
                Ok(Output::Property { variable: value.variable, property: value.property })
            }
            _ => unsupported(expression.span, "returning anything but nodes, their properties and counts"),
        }
    }

    fn count(&self, function: &FunctionInvocation, expression: &Expr) -> Outcome<Output> {
        let [counted] = &function.arguments[..] else { return fault(expression.span, "count() takes one argument") };
        if function.quantifier.as_ref().is_some_and(|own| own.kind == SetQuantifier::Distinct) {
            let Some(node) = self.identity(self.operand(counted)?) else {
                return unsupported(counted.span, "counting the distinct values of a property, and not the nodes,");
            };
            return Ok(Output::Count(vec![node]));
        }
        let is_never_null = match &counted.kind {
            ExprKind::Wildcard => true,
            ExprKind::Variable(name) => self.meaning(name).map(|_| true)?,
            _ => matches!(self.operand(counted)?, Operand::Value(value) if value.is_always_present),
        };
        if !is_never_null || self.scope.has_choice_of_edges {
            let construct =
                "count() without DISTINCT of a property, or over edges of several types, directions or lengths,";
            return unsupported(expression.span, construct);
        }
        Ok(Output::Count(self.scope.nodes.clone()))
    }

    /// A name may be that of a column.
    fn sort_output(&self, expression: &Expr, columns: &[Column]) -> Outcome<Output> {
        let column = |own: &Expr| match &own.kind {
            ExprKind::Variable(name) => columns.iter().find(|column| column.heading == name.kind.text),
            _ => None,
        };
        if let ExprKind::Property { expression: owner, key } = &expression.kind
            && let Some(Column { output: Output::Entity(variable), .. }) = column(owner)
        {
            return Ok(Output::Property { variable: variable.clone(), property: key.kind.text.clone() });
        }
        column(expression).map_or_else(|| self.output(expression), |column| Ok(column.output.clone()))
    }

    fn whole_number(&self, expression: Option<&Expr>) -> Outcome<Option<usize>> {
        let Some(expression) = expression else { return Ok(None) };
        match self.constant(expression)?.as_f64() {
            Some(number) if number >= 0.0 && number.fract() == 0.0 => Ok(Some(number as usize)),
            _ => fault(expression.span, "expected a whole number"),
        }
    }
}

impl Meaning {
    fn nodes(&self) -> &[String] {
        match self {
            Self::Node(node) => std::slice::from_ref(node),
            Self::Edge { ends, .. } => ends,
            Self::Path(nodes) => nodes,
        }
    }
}
