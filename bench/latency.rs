//! `latency MODEL QUERIES.jsonl [CASE]`: the time of one query at a time, from its text to its top 10 with their proofs.
//!
//! Prints `{case: {shape: {"median", "p99"}}}` in milliseconds.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;
use std::time::Instant;

use kgask_core::Model;
use kgask_core::answering::solve::{Filter, Method, Request, Solving};
use kgask_core::input::read::Input;
use serde_json::{Value, json};

/// A name, a method, a filter, and how many reasons to give.
const CASES: [(&str, Method, Filter, usize); 6] = [
    ("exact", Method::Exact, Filter::All, 0),
    ("exact --novel", Method::Exact, Filter::Novel, 0),
    ("exact --novel --reasons 3", Method::Exact, Filter::Novel, 3),
    ("beam", Method::Beam, Filter::All, 0),
    ("beam --novel", Method::Beam, Filter::Novel, 0),
    ("continuous", Method::Continuous, Filter::All, 0),
];

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().collect();
    let [_, model, queries, only @ ..] = &args[..] else {
        return Err("usage: latency MODEL QUERIES.jsonl [CASE]".into());
    };
    rayon::ThreadPoolBuilder::new().use_current_thread().build_global()?;
    let model = Model::load_mapped(Path::new(model))?;
    let (mut lines, mut by_shape) = (Input::open(Path::new(queries))?.lines(), BTreeMap::<String, Vec<String>>::new());
    while let batch @ [_, ..] = &lines.batch(usize::MAX)?[..] {
        for (_, text) in batch {
            let line: Value = serde_json::from_str(&text.clone()?)?;
            let field = |name: &str| line[name].as_str().map(String::from).ok_or(format!("a line has no {name}"));
            by_shape.entry(field("shape")?).or_default().push(field("query")?);
        }
    }

    let mut results = json!({});
    for (case, method, filter, reasons) in CASES.into_iter().filter(|(case, ..)| only.iter().all(|only| only == case)) {
        let request = Request {
            filter,
            reasons: Some(reasons),
            solving: Solving { method, ..Solving::default() },
            ..Request::default()
        };
        for (shape, queries) in &by_shape {
            let time = |query: &String| {
                let start = Instant::now();
                model.ask(query, &request).map(|_| 1e3 * start.elapsed().as_secs_f64())
            };
            let mut times = queries.iter().map(time).collect::<Result<Vec<f64>, _>>()?;
            times.sort_by(f64::total_cmp);
            results[case][shape] = json!({ "median": times[times.len() / 2], "p99": times[times.len() * 99 / 100] });
        }
    }
    println!("{results}");
    Ok(())
}
