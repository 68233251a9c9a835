//! A whole translated query, and the names of its variables.

use super::logic::{Logic, property_of};
use super::{Source, Translation};
use crate::answering::query::quote_entity;
use crate::graph::Field;

/// What a column holds, or answers are ordered by.
#[derive(Clone, PartialEq)]
pub(super) enum Output {
    Entity(String),
    Property {
        variable: String,
        property: String,
    },
    /// The number of distinct values of these variables together.
    Count(Vec<String>),
}

pub(super) struct Column {
    pub output: Output,
    pub heading: String,
}

pub(super) struct Key {
    pub output: Output,
    pub is_descending: bool,
}

pub(super) struct Statement {
    pub columns: Vec<Column>,
    pub body: Logic,
    pub order: Vec<Key>,
    pub skip: usize,
    pub limit: Option<usize>,
    pub is_distinct: bool,
    /// Whether its own language could give a row several times, were it not distinct.
    pub may_repeat: bool,
}

impl Output {
    /// The answer variable that it shows.
    pub fn variable(&self) -> Option<&str> {
        match self {
            Self::Entity(variable) | Self::Property { variable, .. } => Some(variable),
            Self::Count(_) => None,
        }
    }

    fn text(&self) -> String {
        match self {
            Self::Entity(variable) => format!("?{variable}"),
            Self::Property { variable, property } => property_of(variable, property),
            Self::Count(counted) => format!("count(?{})", counted.join(", ?")),
        }
    }
}

impl Statement {
    /// The error names a construct that is not supported.
    pub fn finish(mut self, source: Source, mut warnings: Vec<String>) -> Result<Translation, String> {
        let has_count = self.columns.iter().any(|column| column.output.variable().is_none());
        if self.is_distinct || has_count {
            self.check_rows_differ(source)?;
        } else if self.may_repeat {
            warnings.push("each answer comes once, as with DISTINCT".into());
        }
        if self.body == Logic::FALSE {
            let variables = self.columns.iter().flat_map(|column| match &column.output {
                Output::Entity(variable) | Output::Property { variable, .. } => std::slice::from_ref(variable),
                Output::Count(counted) => counted,
            });
            self.body = Logic::all(variables.map(|variable| source.nothing(variable)));
        }
        let column = |Column { output, heading }: &Column| match output.text() {
            text if text.strip_prefix('?') == Some(heading) => text,
            text => format!("{text} as {}", quote_entity(heading)),
        };
        let mut text = format!("{} : {}", self.columns.iter().map(column).collect::<Vec<_>>().join(", "), self.body);
        for (at, Key { output, is_descending }) in self.order.iter().enumerate() {
            if !has_count && output.variable().is_none() {
                return Err("ordering by a count that is no column".into());
            }
            text.extend([
                if at == 0 { " order by " } else { ", " },
                &output.text(),
                if *is_descending { " desc" } else { "" },
            ]);
        }
        text.extend((self.skip > 0).then(|| format!(" skip {}", self.skip)));
        text.extend(self.limit.map(|limit| format!(" limit {limit}")));
        Ok(Translation { text, warnings })
    }

    /// A row is one of entities, so rows that show only a property of them would not be distinct.
    fn check_rows_differ(&self, source: Source) -> Result<(), String> {
        let tells_apart = |output: &Output| match output {
            Output::Property { property, .. } => {
                !matches!(source.graph.find_field(property), Ok(Field::Kind | Field::Property(_)))
            }
            _ => true,
        };
        for column in &self.columns {
            let mut of_same_entity =
                self.columns.iter().filter(|other| other.output.variable() == column.output.variable());
            if !of_same_entity.any(|other| tells_apart(&other.output)) {
                return Err(format!(
                    "grouping by {} alone, without its entity or that one's id or name,",
                    column.heading
                ));
            }
        }
        Ok(())
    }
}

/// The variables of a translation, each of which has a name of its own.
#[derive(Default)]
pub(super) struct Names(hashbrown::HashSet<String>);

impl Names {
    /// A name that is as like the wanted one as can be.
    pub fn fresh(&mut self, wanted: &str) -> String {
        let plain: String = wanted.chars().map(|letter| if letter.is_alphanumeric() { letter } else { '_' }).collect();
        let stem = if plain.is_empty() { "_" } else { &plain };
        let numbered = (2..).map(|number| format!("{stem}{number}"));
        let name =
            [stem.into()].into_iter().chain(numbered).find(|name| !self.0.contains(name)).expect("numbers go on");
        self.0.insert(name.clone());
        name
    }
}
