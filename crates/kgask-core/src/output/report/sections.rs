//! The body of a report on one study.

use maud::{Markup, html};

use super::{HITS10, METRIC_TITLES, figures, interval, verdict};
use crate::answering::solve::{Method, Solving};
use crate::base::words::{counted, duration, grouped, word};
use crate::experiments::study::{Protocol, Results, ShapeResult, SolverResult};
use crate::graph::FEWEST_USEFUL;
use crate::learning::rank::{Judged, LinkMetrics};

/// The shapes whose figures are shown unfolded.
const MAIN_SHAPES: [&str; 4] = ["1p", "2p", "2i", "ip"];

pub fn all(results: &Results) -> Markup {
    html! {
        (verdict::section(results)) (solvers(results)) (relations(results)) (limits(results))
        (training(results)) (graph(results)) (method(results))
    }
}

fn solvers(results: &Results) -> Markup {
    let solvers = results.solvers();
    let row = |name: Markup, metric: usize, own: &[SolverResult]| {
        let top = own.iter().map(|it| it.all.get(metric)[0]).fold(0.0, f64::max);
        html! { tr { th.text { (name) } @for &solver in &solvers {
            @match own.iter().find(|it| it.solver == solver) {
                Some(it) => td.best[it.all.get(metric)[0] == top] { (interval(&it.all, metric)) },
                None => td.note { "cannot take it" },
            }
        } } }
    };
    html! {
        h2 { "Solvers" }
        p {
            "Each solver has the settings that were best on the shape's validation queries. “Frequent answers” ignores the question: it always gives the ten most frequent answers to those queries. "
            "CQD-Beam and CQD-CO are the published methods; they were not made for “not”, which is 1 − a here. "
            "Lines and brackets are 95% bootstrap intervals over the test queries."
        }
        div.figures { (figures::solvers(results, 0)) (figures::solvers(results, HITS10)) }
        @for (metric, title) in METRIC_TITLES.iter().enumerate() {
            details open[metric == 0] { summary { (title) ", %" } div.scroll { table {
                thead { tr { th.text { "Shape" } @for solver in &solvers { th { (solver.title()) } } } }
                tbody { @for shape in &results.shapes { (row(html! { (shape.shape.name) }, metric, &shape.solvers)) } }
                @if !results.means.is_empty() {
                    tfoot { (row(html! { span title=(results.mean_of.join(" ")) { "Mean of " (results.mean_of.len()) } }, metric, &results.means)) }
                }
            } } }
        }
        details { summary { "The best settings for each shape" } (settings(results)) }
    }
}

fn options(settings: Solving, has_variables: bool) -> String {
    let beam = if has_variables { format!(" --beam {}", settings.beam) } else { String::new() };
    let published = if settings.method == Method::Beam {
        format!(" --scaling {}{beam}", word(settings.scaling))
    } else {
        String::new()
    };
    format!("--t-norm {}{published}", word(settings.t_norm))
}

fn settings(results: &Results) -> Markup {
    html! { div.scroll { table {
        caption { "As options of " code { "kgask ask" } ". The solver that was best on the validation queries is in bold." }
        thead { tr { th.text { "Shape" } th.text { "Solver" } th.text { "Options" } th { "Validation MRR, %" } th { "Settings tried" } } }
        tbody { @for shape in &results.shapes { @for tried in &shape.tried {
            @if shape.of(tried.solver).is_some_and(|it| it.settings == Some(tried.settings)) {
                @let others = || shape.tried.iter().filter(|other| other.solver == tried.solver);
                tr.best[tried.solver == shape.chosen] {
                    th.text { (shape.shape.name) } td.text { (tried.solver.title()) }
                    td.text { code { "--method " (word(tried.settings.method)) " " (options(tried.settings, others().any(|it| it.settings.beam != tried.settings.beam))) } }
                    td { (format!("{:.1}", 100.0 * tried.validation.mrr)) } td { (others().count()) }
                }
            }
        } } }
    } } }
}

fn relations(results: &Results) -> Markup {
    let folded = |figure: fn(&ShapeResult) -> Markup, has_it: fn(&&ShapeResult) -> bool| {
        let is_main = |shape: &&ShapeResult| {
            results.shapes.len() <= MAIN_SHAPES.len() || MAIN_SHAPES.contains(&&shape.shape.name[..])
        };
        let (main, others): (Vec<_>, Vec<_>) = results.shapes.iter().filter(has_it).partition(is_main);
        html! {
            div.figures { @for shape in main { (figure(shape)) } }
            @if !others.is_empty() { details { summary { "The other shapes" } div.figures { @for shape in others { (figure(shape)) } } } }
        }
    };
    html! {
        h2 { "Which relations are hard" }
        p { "The last relation is the one that leads to the answer; ⁻¹ marks a relation that is followed from tail to head. Pale bars rest on few queries." }
        (folded(figures::last_relation, |shape| !shape.by_last_relation.is_empty()))
        @if results.shapes.iter().any(|shape| !shape.by_relation_pair.is_empty()) {
            p { "The maps show the most asked pairs of relations. An empty cell had no query; a larger " code { "--count" } " fills them." }
            (folded(figures::relation_pair, |shape| !shape.by_relation_pair.is_empty()))
        }
    }
}

fn limits(results: &Results) -> Markup {
    html! {
        h2 { "Which answers are hard" }
        p {
            "An answer is " i { "partly known" } " if one of its proofs has a training edge in it, and " i { "fully predicted" } " otherwise. "
            "The figure by degree pools the answers of all shapes that every solver takes."
        }
        div.figures { (figures::evidence(results)) @if !results.means.is_empty() { (figures::degree(results)) } }
    }
}

fn training(results: &Results) -> Markup {
    let (model, regs) = (&results.model, &results.protocol.regs);
    html! {
        h2 { "The model" }
        p {
            "The best of " (counted(results.trials.len(), "model")) " has dim " (model.dim) " and reg " (model.reg) ", at epoch " (model.epochs) ". "
            (format!("On single test edges, its MRR is {:.1}% and its Hits@10 {:.1}%.", 100.0 * results.links.overall.mrr, 100.0 * results.links.overall.hits10))
            @if regs.len() > 1 && [regs.first(), regs.last()].contains(&Some(&model.reg)) {
                " Its reg is at an end of the grid, so a value beyond that may do better: try " code { "--reg" } "."
            }
            @if results.calibration.share < 1.0 { (format!(" The calibration plot scores one head in {:.0}.", 1.0 / results.calibration.share)) }
        }
        div.figures { (figures::training(results)) (figures::calibration(results)) }
        (single_edges(&results.links))
    }
}

fn single_edges(links: &LinkMetrics) -> Markup {
    let percent = |value: f64| format!("{:.1}", 100.0 * value);
    let row = |name: &str, own: &Judged| {
        html! { tr.thin[own.few_edges] {
            th.text { (name) @if own.few_edges { " †" } }
            td { (percent(own.mrr)) @if let Some(&[low, high]) = own.intervals.get("mrr") { " " small { "(" (percent(low)) "–" (percent(high)) ")" } } }
            td { (own.by_degree.map_or("–".into(), |metrics| percent(metrics.mrr))) }
            @for value in &own.values()[1..] { td { (percent(*value)) } }
            td { (grouped(own.count)) }
        } }
    };
    html! { details open[links.relations.len() <= 30] { summary { "Single test edges by relation, %" } div.scroll { table {
        caption {
            "“By degree” is the MRR of always putting the best-connected candidate first. Brackets are 95% intervals."
            @if links.relations.values().any(|own| own.few_edges) { " † Fewer than " (FEWEST_USEFUL) " edges." }
        }
        thead { tr { th.text { "Relation" } th { "MRR" } th { "By degree" } @for title in &METRIC_TITLES[1..] { th { (title) } } th { "Edges" } } }
        tbody { @for (name, own) in &links.relations { (row(name, own)) } }
        tfoot { (row("All", &links.overall)) }
    } } } }
}

fn graph(Results { audit, .. }: &Results) -> Markup {
    html! {
        h2 { "The graph" }
        p {
            (counted(audit.entities, "entity")) " of " (counted(audit.by_kind.len(), "kind")) ", " (counted(audit.relations, "relation")) " and " (counted(audit.edges, "edge")) ". "
            "The median entity has " (counted(audit.degrees.median, "edge")) ", and the busiest " (grouped(audit.degrees.max)) "."
            @if audit.leaks.iter().all(|leak| leak.linked_in_training == 0) { " No held-out pair of entities is linked in training." }
        }
        ul.findings { @for finding in &audit.findings { li.warning[finding.changes_results] { (finding.fact) " " span.note { (finding.advice) } } } }
        details open[audit.by_relation.len() <= 30] { summary { "Relations" } div.scroll { table {
            thead { tr { th.text { "Relation" } th.text { "From" } th.text { "To" } th { "Training" } th { "Validation" } th { "Test" } } }
            tbody { @for it in &audit.by_relation { tr {
                th.text { (it.name) @if it.symmetric { span.note { " (symmetric)" } } } td.text { (it.heads.join(", ")) } td.text { (it.tails.join(", ")) }
                @for count in [it.train, it.valid, it.test] { td { (grouped(count)) } }
            } } }
        } } }
        details { summary { "Kinds and hubs" } div.figures {
            table {
                thead { tr { th.text { "Kind" } th { "Entities" } } }
                tbody { @for (kind, &count) in &audit.by_kind { tr { th.text { (kind) } td { (grouped(count)) } } } }
            }
            table {
                thead { tr { th.text { "Hub" } th.text { "Kind" } th { "Edges" } } }
                tbody { @for hub in &audit.hubs { tr { th.text { (hub.name) } td.text { (hub.kind) } td { (grouped(hub.degree)) } } } }
            }
        } }
    }
}

fn method(Results { protocol, seconds, .. }: &Results) -> Markup {
    html! {
        h2 { "How this was measured" }
        ul {
            li { @match protocol.split_by {
                Some(unit) => { "The edges were split 70/10/20 by " (word(unit)) ", with every entity kept in training." },
                None => "The split came with the graph.",
            } }
            li { "ComplEx-N3 was trained by the " (word(protocol.recipe)) " recipe. The model was chosen on validation edges, and the solvers' settings on validation queries. The test queries were answered once, from the training edges alone." }
            li {
                "Up to " (grouped(protocol.count)) " queries of each shape were drawn for each split, with rare relations as likely as common ones. Only " i { "hard" } " answers are ranked: those that need a held-out edge. "
                "A rank is among all entities that are no answer, and ties share their mean rank."
            }
            li { @if protocol.is_paper() {
                "Relations are followed forward only. But for 1p, entities with an in-degree above " (Protocol::PAPER_IN_DEGREE) " are neither steps nor hard answers. Metrics pool all hard answers."
            } @else {
                "Metrics are means over a query's hard answers, then over queries."
            } }
            li { "The seed was " (protocol.seed) ", and the study took " (duration(*seconds)) "." }
        }
    }
}
