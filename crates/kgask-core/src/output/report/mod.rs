//! A study as one HTML page that needs nothing else. All text goes through the template's escaping.

mod canvas;
mod charts;
mod compare;
mod curves;
mod figures;
mod sections;
mod verdict;

use std::collections::BTreeSet;
use std::path::Path;

pub use curves::CurveFile;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::base::files::Output;
use crate::base::setting::Setting;
use crate::experiments::sample::{STANDARD, Shape};
use crate::experiments::study::{Estimate, Folder, Results, Solver};
use crate::{Error, Result};

const METRIC_TITLES: [&str; 4] = ["MRR", "Hits@1", "Hits@3", "Hits@10"];
const HITS10: usize = 3;

/// Writes a study's figures and its report into its `folder`.
pub fn write_study(results: &Results, folder: &Folder) -> Result<()> {
    for (name, figure) in figures::all(results) {
        folder.write(&format!("figures/{name}.svg"), |out| writeln!(out, "{}", figure.0))?;
    }
    folder.write("report.html", |out| out.write_all(page(std::slice::from_ref(results)).as_bytes()))
}

/// Writes one report on the studies at `paths`, each a folder or its `results.json`. It replaces only another report.
pub fn write(paths: &[impl AsRef<Path>], out: &Path) -> Result<()> {
    let output = Output::new(out)?;
    let is_report = |text: Vec<u8>| text.is_empty() || memchr::memmem::find(&text, GENERATOR.as_bytes()).is_some();
    if out.exists() && !std::fs::read(out).is_ok_and(is_report) {
        return Err(Error::io("replace", out)(std::io::Error::other(format!(
            "it exists and is not a kgask report; choose another {}",
            Setting::Out
        ))));
    }
    let mut studies: Vec<Results> = paths.iter().map(|path| Results::read(path.as_ref())).collect::<Result<_>>()?;
    let places: Vec<String> = paths.iter().map(|path| place(path.as_ref())).collect();
    tell_apart(&mut studies, &places);
    tell_apart(&mut studies, &(1..=paths.len()).map(|number| number.to_string()).collect::<Vec<_>>());
    output.write(|out| out.write_all(page(&studies).as_bytes()))
}

/// The name of a study's folder, or of its file if that was renamed.
fn place(path: &Path) -> String {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let name = path.iter().rev().find(|&name| name != "results.json");
    name.unwrap_or_default().to_string_lossy().into()
}

/// Gives each study that shares its name with another its own one of the `marks`.
fn tell_apart(studies: &mut [Results], marks: &[String]) {
    let names: Vec<String> = studies.iter().map(|study| study.name.clone()).collect();
    for (study, mark) in studies.iter_mut().zip(marks) {
        if names.iter().filter(|&name| *name == study.name).count() > 1 {
            study.name = format!("{} ({mark})", study.name);
        }
    }
}

const GENERATOR: &str = r#"<meta name="generator" content="kgask">"#;

fn page(studies: &[Results]) -> String {
    let title = studies.iter().map(|study| &study.name[..]).collect::<Vec<_>>().join(", ");
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                (PreEscaped(GENERATOR))
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (title) ": a kgask study" }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                h1 { (title) }
                p.note { "How well multi-hop questions are answered when some of the edges that they need are missing." }
                @if let [study] = studies {
                    (sections::all(study))
                    @if study.protocol.is_paper() { (compare::beside_published(studies)) }
                } @else {
                    (compare::side_by_side(studies))
                    (compare::beside_published(studies))
                    h2 { "Each study" }
                    @for study in studies { details.study { summary { (study.name) } (sections::all(study)) } }
                }
            }
        }
    };
    page.into_string()
}

impl Results {
    fn solvers(&self) -> Vec<Solver> {
        let all: BTreeSet<Solver> = self.shapes.iter().flat_map(|shape| &shape.solvers).map(|it| it.solver).collect();
        all.into_iter().collect()
    }
}

/// A percentage with its interval.
fn interval(estimate: &Estimate, metric: usize) -> Markup {
    let [mean, low, high] = figures::percent(estimate, metric);
    html! { (format!("{mean:.1} ")) small { (format!("({low:.1}–{high:.1})")) } }
}

/// What a shape asks for, in words if it is a standard one.
fn meaning(shape: &Shape) -> &str {
    STANDARD.iter().find(|standard| standard.1 == shape.template).map_or(&shape.template, |standard| standard.2)
}
