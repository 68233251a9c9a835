//! The options that messages name.
//!
//! One option is `--rank-by` in a terminal, `rank_by` in Python and `"rank_by"` in JSON. So the core names it by a
//! [`Setting`], and the front end of the process says once how those are spelled.

use std::fmt;
use std::sync::RwLock;

use serde::Serialize;
use serde_json::{Value, json};

use super::words::word;

/// An option of some job. It displays as the user would write it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Setting {
    AcceptChanged,
    Add,
    Background,
    Beam,
    By,
    Candidates,
    Checkpoint,
    Columns,
    Count,
    Device,
    Dim,
    Effort,
    Entities,
    Epochs,
    Force,
    Known,
    LearningRate,
    Lists,
    MaxAnswers,
    Method,
    MinScore,
    Missing,
    Negatives,
    Nodes,
    Out,
    Parameters,
    Preset,
    Proofs,
    Properties,
    RankBy,
    Recipe,
    Reg,
    Relation,
    RelationName,
    RelationPrediction,
    Remove,
    Resume,
    Sample,
    Scaling,
    Score,
    Seed,
    Shapes,
    Shares,
    Split,
    Start,
    Symmetric,
    Templates,
    Test,
    Top,
    Valid,
    Where,
    /// Something that has one name everywhere, such as an environment variable.
    #[serde(untagged)]
    Other(&'static str),
}

/// How one front end writes options.
pub trait Spelling: Sync {
    /// The option alone.
    fn name(&self, setting: Setting) -> String;
    /// The option with a text, a list of texts, or `true` for a switch.
    fn with_value(&self, setting: Setting, value: &Value) -> String;
    /// An option that maps names to values, with one such name.
    fn with_entry(&self, setting: Setting, entry: &str) -> String;
    /// What stands between two options.
    fn separator(&self) -> &'static str {
        ", "
    }
}

/// For a program that calls the core itself.
struct Plain;

impl Spelling for Plain {
    fn name(&self, setting: Setting) -> String {
        setting.key()
    }

    fn with_value(&self, setting: Setting, value: &Value) -> String {
        format!("{} = {value}", setting.key())
    }

    fn with_entry(&self, setting: Setting, entry: &str) -> String {
        format!("{}[{entry:?}]", setting.key())
    }
}

static SPELLING: RwLock<&dyn Spelling> = RwLock::new(&Plain);

/// Makes all later messages of this process name options in this way.
pub fn spell_with(spelling: &'static dyn Spelling) {
    *SPELLING.write().expect("nothing panics with it") = spelling;
}

fn spelling() -> &'static dyn Spelling {
    *SPELLING.read().expect("nothing panics with it")
}

impl Setting {
    /// Its name in no front end's spelling, such as `rank_by`.
    pub fn key(self) -> String {
        word(self)
    }

    /// What a user would write to give it this value.
    pub fn set_to(self, value: impl Serialize) -> String {
        spelling().with_value(self, &json!(value))
    }

    /// What a user would write to give it an entry of this name.
    pub fn naming(self, entry: &str) -> String {
        spelling().with_entry(self, entry)
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&spelling().name(*self))
    }
}

/// Several options with their values, as a user would write them together.
pub(crate) fn together(options: &[String]) -> String {
    options.join(spelling().separator())
}
