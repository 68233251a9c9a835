//! What a user can say about how a file is read.

use serde::Deserialize;

use super::columns::edge::{ABOUT, HEAD, RELATION, TAIL};
use super::columns::{Choice, node};
use crate::base::limits;
use crate::base::setting::Setting;
use crate::graph::Condition;
use crate::{Error, Result};

/// Which other columns are kept as properties.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Vec<String>")]
pub enum Kept {
    /// All of them.
    #[default]
    All,
    /// The columns with these headings.
    Only(Vec<String>),
}

impl Kept {
    /// No property at all.
    pub const NONE: Self = Self::Only(Vec::new());
}

impl From<Vec<String>> for Kept {
    /// `all` and `none` stand for themselves.
    fn from(names: Vec<String>) -> Self {
        match &names[..] {
            [word] if word == "all" => Self::All,
            [word] if word == "none" || word.is_empty() => Self::NONE,
            _ => Self::Only(names),
        }
    }
}

/// How to read a file of edges.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EdgeOptions {
    /// The columns of the head, the relation and the tail, or with a `relation_name` of the head and the tail. Each is
    /// a heading or a number from 1. If there are none, the headings or the shape must tell.
    pub columns: Vec<String>,
    /// The relation of the rows of a table that has no column for it.
    pub relation_name: Option<String>,
    /// Whether that name holds even where the table has such a column.
    #[serde(skip)]
    pub relation_is_fixed: bool,
    /// Only rows for which this holds are read.
    #[serde(rename = "where")]
    pub filter: Option<Condition>,
    /// The other columns to keep.
    pub properties: Kept,
    /// More about the heads, then about the tails.
    #[serde(skip)]
    pub ends: [EndOptions; 2],
}

/// What holds for all heads of a file, or all tails.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EndOptions {
    /// Goes before each id that does not start with it.
    pub prefix: String,
    /// Their kind.
    pub kind: Option<String>,
    /// The column of their kinds.
    pub kind_column: Option<String>,
    /// The column of their names.
    pub name_column: Option<String>,
}

impl EdgeOptions {
    /// With these columns, and nothing else set.
    pub fn with_columns(columns: &[&str]) -> Self {
        Self { columns: columns.iter().map(|&column| column.into()).collect(), ..Self::default() }
    }

    /// Refuses settings that contradict each other.
    pub fn check(&self) -> Result<()> {
        let Self { columns, relation_name, .. } = self;
        let is_sound =
            |name: &String| (1..=limits::ID_BYTES).contains(&name.trim().len()) && !name.contains(char::is_control);
        if !relation_name.as_ref().is_none_or(is_sound) {
            return Err(Error::setting(Setting::RelationName, "it must be a name on one line"));
        }
        let cause = match columns.len() {
            2 if relation_name.is_none() => "two columns are the head and the tail, so their relation needs a name too",
            1 | 4.. => "give three columns, for the head, the relation and the tail; or two, and name the relation",
            _ if (1..columns.len()).any(|at| columns[..at].contains(&columns[at])) => "give different columns",
            _ => return Ok(()),
        };
        Err(Error::setting(Setting::Columns, cause))
    }

    pub(super) fn choices(&self) -> Vec<Choice> {
        let roles: &[usize] = if self.columns.len() == 2 { &[HEAD, TAIL] } else { &[HEAD, RELATION, TAIL] };
        let mut choices: Vec<Choice> =
            roles.iter().zip(&self.columns).map(|(&role, column)| Choice::new(role, column)).collect();
        for (end, about) in self.ends.iter().zip(ABOUT) {
            choices.extend(end.name_column.iter().map(|column| Choice::new(about.name, column)));
            choices.extend(end.kind_column.iter().map(|column| Choice::new(about.kind, column)));
        }
        choices
    }
}

/// How to read a file of nodes. Each column is a heading or a number from 1.
#[derive(Clone, Debug, Default)]
pub struct NodeOptions {
    /// The column of the ids.
    pub id_column: Option<String>,
    /// The column of the synonyms.
    pub synonyms_column: Option<String>,
    /// The nodes' prefix, names and kinds.
    pub about: EndOptions,
    /// Only rows for which this holds are read.
    pub filter: Option<Condition>,
    /// The other columns to keep.
    pub properties: Kept,
}

impl NodeOptions {
    pub(super) fn choices(&self) -> Vec<Choice> {
        let columns = [
            (node::ID, &self.id_column),
            (node::NAME, &self.about.name_column),
            (node::KIND, &self.about.kind_column),
            (node::SYNONYMS, &self.synonyms_column),
        ];
        columns.into_iter().filter_map(|(role, column)| Some(Choice::new(role, column.as_ref()?))).collect()
    }
}
