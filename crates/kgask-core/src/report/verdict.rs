//! The top of a report: what can be trusted on this graph, in words and in one table.

use maud::{Markup, html};

use super::figures::percent;
use super::{HITS10, interval, meaning};
use crate::control::counted;
use crate::study::{Results, ShapeResult, Solver, SolverResult};

/// A bin with fewer promised test edges says little.
const FEWEST_PROMISED: f64 = 20.0;

fn chosen(results: &Results) -> Vec<(&ShapeResult, &SolverResult)> {
    let mut shapes: Vec<_> = results.shapes.iter().filter_map(|shape| Some((shape, shape.of(shape.chosen)?))).collect();
    shapes.sort_by(|a, b| b.1.all.mean.hits10.total_cmp(&a.1.all.mean.hits10));
    shapes
}

fn beats_guessing(shape: &ShapeResult, own: &SolverResult) -> bool {
    shape.of(Solver::Frequent).is_none_or(|guess| own.all.get(HITS10)[1] > guess.all.get(HITS10)[2])
}

fn findings(results: &Results) -> Vec<Markup> {
    let (shapes, mut found) = (chosen(results), Vec::new());
    let share = |value: f64| format!("{:.0}%", 100.0 * value);
    let asked = |shape: &ShapeResult| html! { "“" (meaning(&shape.shape)) "” (" (shape.shape.name) ")" };
    if let [(best, top), .., (worst, bottom)] = &shapes[..] {
        found.push(html! {
            "Questions for " (asked(best)) " do best: " b { (share(top.all.mean.hits10)) } " of their missing answers reach the top 10. Worst is "
            (asked(worst)) ", with " b { (share(bottom.all.mean.hits10)) } "."
        });
    }
    let both: Vec<[f64; 2]> = shapes
        .iter()
        .filter_map(|(_, it)| {
            Some([&it.partly_known, &it.fully_predicted].map(Option::as_ref))
                .and_then(|[a, b]| Some([a?.mean.hits10, b?.mean.hits10]))
        })
        .collect();
    if !both.is_empty() {
        let [partly, fully] = [0, 1].map(|part| share(both.iter().map(|it| it[part]).sum::<f64>() / both.len() as f64));
        found.push(html! {
            "An answer with a known edge in its proof reaches the top 10 in " b { (partly) } " of cases, and one whose edges must all be predicted in "
            b { (fully) } " (means of the " (counted(both.len(), "shape")) " that have both)."
        });
    }
    let weak: Vec<&str> = shapes
        .iter()
        .filter(|(shape, own)| !beats_guessing(shape, own))
        .map(|(shape, _)| &shape.shape.name[..])
        .collect();
    if !weak.is_empty() {
        found.push(html! { "For " b { (weak.join(", ")) } ", the model is not clearly better than always giving the same ten answers." });
    }
    let ratios =
        results.calibration.bins.iter().filter(|bin| bin.promised >= FEWEST_PROMISED).filter_map(|bin| bin.ratio);
    if let Some((least, most)) = ratios.map(|ratio| (ratio, ratio)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) {
        found.push(html! { "Predicted edges turn out true " b { (format!("{least:.2} to {most:.2}")) } " times as often as their probabilities promise." });
    }
    let flaws = results.audit.findings.iter().filter(|finding| finding.changes_results).count();
    if flaws > 0 {
        found
            .push(html! { "The audit below has " b { (counted(flaws, "finding")) } " that can change these figures." });
    }
    let missing: Vec<&str> = results
        .protocol
        .shapes
        .iter()
        .filter(|it| results.shapes.iter().all(|shape| shape.shape != **it))
        .map(|it| &it.name[..])
        .collect();
    if !missing.is_empty() {
        found.push(
            html! { "Left out, for want of queries or of a solver that can take them: " (missing.join(", ")) "." },
        );
    }
    found
}

pub fn section(results: &Results) -> Markup {
    let hits = |estimate: Option<&crate::study::Estimate>| {
        estimate.map_or("–".into(), |it| format!("{:.1}", percent(it, HITS10)[0]))
    };
    html! {
        h2 { "What you can trust" }
        ul.findings { @for finding in findings(results) { li { (finding) } } }
        div.scroll { table {
            caption { "Hits@10 is the share of held-out answers that come within the top 10, once the query's other true answers are set aside. Each shape has the solver that was best on its validation queries." }
            thead { tr {
                th.text { "Shape" } th.text { "The question asks for" } th.text { "Solver" } th.text colspan="2" { "Hits@10, % (95% interval)" }
                th { "Partly known" } th { "Fully predicted" } th { "Guessing" } th { "Queries" }
            } }
            tbody { @for (shape, own) in chosen(results) { tr {
                th.text { (shape.shape.name) }
                td.text { (meaning(&shape.shape)) }
                td.text { (shape.chosen.title()) }
                td.meter { span style={ "width:" (format!("{:.0}", percent(&own.all, HITS10)[0])) "%" } {} }
                td { (interval(&own.all, HITS10)) }
                td { (hits(own.partly_known.as_ref())) }
                td { (hits(own.fully_predicted.as_ref())) }
                td { (hits(shape.of(Solver::Frequent).map(|it| &it.all))) }
                td { (own.all.mean.count) }
            } } }
        } }
        p.note { "These figures are for edges that were hidden at random. Facts that nobody has looked for yet are usually harder, and every prediction is a hypothesis." }
    }
}
