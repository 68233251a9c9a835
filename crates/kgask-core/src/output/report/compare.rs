//! Several studies side by side, and beside the published one.

use maud::{Markup, html};

use super::canvas::colour;
use super::charts::{self, Dots};
use super::figures::percent;
use super::{HITS10, METRIC_TITLES};
use crate::base::words::{grouped, word};
use crate::experiments::study::{Results, ShapeResult, Solver};

const PUBLISHED_SHAPES: [&str; 4] = ["1p", "2p", "2i", "ip"];
/// Hits@1, 3 and 10 in percent on BioKG, from Skjelvik, *Complex Query Answering in the Biomedical Domain*.
const PUBLISHED: [(Solver, [[f64; 3]; 4]); 2] = [
    (Solver::Beam, [[43.34, 54.97, 65.91], [8.64, 13.95, 21.95], [29.27, 48.44, 66.72], [12.88, 20.63, 31.07]]),
    (Solver::Continuous, [[43.34, 54.97, 65.91], [13.08, 18.42, 25.08], [27.28, 44.02, 59.13], [10.72, 17.27, 26.02]]),
];
/// Hits@10 of its baseline.
const PUBLISHED_FREQUENT: [f64; 4] = [4.14, 0.29, 0.74, 0.63];

fn shape<'a>(study: &'a Results, name: &str) -> Option<&'a ShapeResult> {
    study.shapes.iter().find(|shape| shape.shape.name == name)
}

pub fn side_by_side(studies: &[Results]) -> Markup {
    let mut names: Vec<String> = Vec::new();
    for shape in studies.iter().flat_map(|study| &study.shapes) {
        names.extend((!names.contains(&shape.shape.name)).then(|| shape.shape.name.clone()));
    }
    let figure = |metric: usize| {
        let dots = |(at, study): (usize, &Results)| Dots {
            name: study.name.clone(),
            colour: colour(at),
            values: names
                .iter()
                .map(|name| shape(study, name).and_then(|it| it.of(it.chosen)).map(|it| percent(&it.all, metric)))
                .collect(),
        };
        let (title, series) = (METRIC_TITLES[metric], studies.iter().enumerate().map(dots).collect::<Vec<_>>());
        charts::dots(&format!("{title} of each shape's best solver"), &format!("{title}, %"), &names, &series)
    };
    html! {
        h2 { "Side by side" }
        div.scroll { table {
            thead { tr {
                th.text { "Graph" } th { "Entities" } th { "Relations" } th { "Edges" } th.text { "Preset" } th.text { "Split" } th { "dim" } th { "reg" }
                th { "Single edges: MRR, %" } th { "Hits@10, %" }
            } }
            tbody { @for Results { name, audit, protocol, model, links, .. } in studies { tr {
                th.text { (name) } @for count in [audit.entities, audit.relations, audit.edges] { td { (grouped(count)) } }
                td.text { (word(protocol.preset)) } td.text { (protocol.split_by.map_or("given".into(), |unit| format!("by {}", word(unit)))) }
                td { (model.dim) } td { (model.reg) }
                @for value in [links.overall.mrr, links.overall.hits10] { td { (format!("{:.1}", 100.0 * value)) } }
            } } }
        } }
        p.note { "A small graph has fewer wrong answers to rank, so higher figures do not mean a better model. Nor do figures from different presets compare." }
        div.figures { (figure(0)) (figure(HITS10)) }
    }
}

pub fn beside_published(studies: &[Results]) -> Markup {
    let hits = |values: &[f64]| values.iter().map(|value| format!("{value:.1}")).collect::<Vec<_>>().join(" / ");
    html! {
        h2 { "Beside the published study" }
        div.scroll { table {
            caption {
                "Hits@1 / 3 / 10, %, pooled over all hard answers. The BioKG rows are as published in Skjelvik, " i { "Complex Query Answering in the Biomedical Domain" }
                "; they were not measured here. Only " code { "--preset paper" } " draws its queries as that study did."
            }
            thead { tr { th.text { "Graph" } th.text { "Solver" } @for name in PUBLISHED_SHAPES { th { (name) } } } }
            @for study in studies { tbody { @for solver in study.solvers() { tr {
                th.text { (study.name) span.note { ", preset " (word(study.protocol.preset)) } } td.text { (solver.title()) }
                @for name in PUBLISHED_SHAPES {
                    td { (shape(study, name).and_then(|it| it.of(solver)).map_or("–".into(), |it| hits(&it.pooled.values().map(|it| 100.0 * it)[1..]))) }
                }
            } } } }
            tbody.published {
                @for (solver, shapes) in PUBLISHED { tr { th.text { "BioKG, published" } td.text { (solver.title()) } @for values in shapes { td { (hits(&values)) } } } }
                tr { th.text { "BioKG, published" } td.text { (Solver::Frequent.title()) } @for value in PUBLISHED_FREQUENT { td { "– / – / " (hits(&[value])) } } }
            }
        } }
    }
}
