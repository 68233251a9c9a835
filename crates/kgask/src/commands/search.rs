use kgask_core::Model;

use crate::Outcome;
use crate::output::{self, Format, row};

pub fn run(model: &Model, text: &str, kind: Option<&str>, top: usize, format: Format) -> Outcome {
    let matches = model.graph().search(text, kind, &[], top)?;
    let rows = matches.iter().map(|found| {
        let synonym = Some(&found.matched).filter(|&matched| ![&found.name, &found.id].contains(&matched));
        row![&found.id, &found.name, &found.kind, found.degree, synonym]
    });
    Ok(output::print(
        format,
        &serde_json::json!({ "matches": matches }),
        &["id", "name", "kind", "degree", "synonym"],
        rows,
    )?)
}
