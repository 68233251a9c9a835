//! Files with one query on each line.

use serde::Deserialize;
use serde_json::Value;

/// One line of a query file.
#[derive(Deserialize)]
pub(crate) struct QueryLine {
    pub query: String,
    pub id: Option<Value>,
    pub shape: Option<String>,
    /// The ids of true answers that an evaluation does not rank.
    pub filtered: Option<Value>,
}

impl QueryLine {
    pub fn parse(text: Result<String, String>) -> Result<Self, String> {
        serde_json::from_str(&text?).map_err(|cause| {
            let cause = cause.to_string();
            format!(
                r#"expected JSON such as {{"query": "?x : …"}}: {}"#,
                cause.split(" at line ").next().unwrap_or(&cause)
            )
        })
    }
}
