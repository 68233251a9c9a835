//! The known rows of a query alone, as a database would give them.

use serde::Serialize;
use serde::ser::SerializeStruct;

use super::known::KnownRows;
use crate::answering::query::{Output, Query};
use crate::answering::solve::{Budget, Phase, Request};
use crate::base::stop::Stop;
use crate::graph::{Field, Graph, Value};
use crate::learning::model::Model;
use crate::{Error, Result};

/// The rows that hold on the known edges, with no scores and no proofs.
pub struct Selection<'a> {
    graph: &'a Graph,
    query: Query,
    rows: KnownRows,
}

/// One value of a [`Selection`].
#[derive(Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Datum<'a> {
    /// An id, a name or a kind.
    Text(&'a str),
    /// A count.
    Count(usize),
    /// An entity's property, if it has it.
    Property(Option<Value>),
}

impl Model {
    /// All known answers to a query, up to its own limit. It fails where some would be missing.
    pub fn select(&self, query: &str, request: &Request) -> Result<Selection<'_>> {
        let query = request.read(query, &self.graph)?;
        let (budget, most) = (Budget::new(request.steps, Phase::Whole, &request.stop), request.most_rows);
        let asked = query.head.limit.unwrap_or(usize::MAX).min(most.saturating_add(1));
        let rows = Stop::catch(|| KnownRows::first(self.truth(), &query, &budget, asked, false))?;
        if rows.len() > most {
            return Err(Error::Unsupported(format!(
                "the result has more than {most} rows; add a condition or a limit"
            )));
        }
        if !rows.is_complete {
            return Err(Error::Unsupported("the query needs more than the work limit; add a condition".into()));
        }
        Ok(Selection { graph: &self.graph, query, rows })
    }
}

impl Selection<'_> {
    /// The heading of each column.
    pub fn headings(&self) -> Vec<&str> {
        self.query.head.columns.iter().map(|column| &column.name[..]).collect()
    }

    /// What looks like a mistake in the query or its lists.
    pub fn warnings(&self) -> &[String] {
        &self.query.warnings
    }

    /// The values of each row. An entity is given by its id.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = impl ExactSizeIterator<Item = Datum<'_>>> {
        (0..self.rows.len()).map(move |row| self.query.head.outputs.iter().map(move |output| self.datum(row, output)))
    }

    fn datum(&self, row: usize, output: &Output) -> Datum<'_> {
        let (var, field) = match output {
            Output::Count(place) => return Datum::Count(self.rows.counts(row)[*place]),
            Output::Entity(var) => (var, &Field::Id),
            Output::Field(var, field) => (var, field),
        };
        let entity = self.rows.values(row)[var.0];
        match *field {
            Field::Id => Datum::Text(self.graph.id(entity)),
            Field::Name => Datum::Text(self.graph.name(entity)),
            Field::Kind => Datum::Text(self.graph.kind(entity)),
            Field::Property(column) => Datum::Property(self.graph.property(entity, column)),
        }
    }
}

impl Serialize for Selection<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Selection", 3)?;
        fields.serialize_field("columns", &self.headings())?;
        fields.serialize_field("rows", &self.rows().map(Iterator::collect).collect::<Vec<Vec<Datum>>>())?;
        fields.serialize_field("warnings", self.warnings())?;
        fields.end()
    }
}
