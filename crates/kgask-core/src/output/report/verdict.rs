//! The top of a report: what can be trusted on this graph, in words and in one table.

use maud::{Markup, html};

use super::figures::percent;
use super::{HITS10, interval, meaning};
use crate::base::words::{counted, grouped};
use crate::experiments::study::{Estimate, Results, ShapeResult, Solver, SolverResult};
use crate::learning::rank::Metrics;

/// A bin with fewer promised test edges says little.
const FEWEST_PROMISED: f64 = 20.0;
/// Nor does a figure that rests on fewer queries or answers.
const FEWEST_CASES: usize = 20;

fn chosen(results: &Results) -> Vec<(&ShapeResult, &SolverResult)> {
    let mut shapes: Vec<_> = results.shapes.iter().filter_map(|shape| Some((shape, shape.of(shape.chosen)?))).collect();
    shapes.sort_by(|a, b| b.1.all.mean.hits10.total_cmp(&a.1.all.mean.hits10));
    shapes
}

fn beats_guessing(shape: &ShapeResult, own: &SolverResult) -> bool {
    shape.of(Solver::Frequent).is_none_or(|guess| own.all.get(HITS10)[1] > guess.all.get(HITS10)[2])
}

fn share(value: f64) -> String {
    format!("{:.0}%", 100.0 * value)
}

/// "44 of 132", for answers that all weigh the same.
fn hits_among(pooled: &Metrics) -> String {
    format!("{} of {}", grouped((pooled.hits10 * pooled.count as f64).round() as usize), grouped(pooled.count))
}

/// The shapes whose Hits@10 reads the same as that of `own`, and that figure.
fn standing(results: &Results, own: &SolverResult) -> (Markup, usize) {
    let mut level = chosen(results);
    level.retain(|(_, other)| share(other.all.mean.hits10) == share(own.all.mean.hits10));
    let pooled = Metrics::pooled(level.iter().map(|(_, other)| other.pooled));
    let names: Vec<&str> = level.iter().map(|(shape, _)| &shape.shape.name[..]).collect();
    let text = html! {
        @match &level[..] {
            [(shape, _)] => { "questions for “" (meaning(&shape.shape)) "” (" (shape.shape.name) "). " },
            _ => { (counted(level.len(), "shape")) " that tie (" (names.join(", ")) "). " },
        }
        @if results.protocol.is_paper() {
            b { (share(own.all.mean.hits10)) } " of their missing answers reach the top 10: " (hits_among(&pooled)) "."
        } @else {
            "The average question has " b { (share(own.all.mean.hits10)) } " of its missing answers in the top 10. "
            "Counted answer by answer, " (hits_among(&pooled)) " get there (" (share(pooled.hits10)) ")."
        }
    };
    (text, level.len())
}

fn best_and_worst(results: &Results) -> Vec<Markup> {
    let shapes = chosen(results);
    let [(_, top), .., (_, bottom)] = shapes[..] else { return Vec::new() };
    let (best, tied) = standing(results, top);
    if tied == shapes.len() {
        return vec![html! { "No shape stands out among the " (best) }];
    }
    let close = shapes[tied..].iter().filter(|(_, own)| own.all.get(HITS10)[2] >= top.all.get(HITS10)[1]).count();
    vec![
        html! { "Best are " (best) @if close > 0 { " Within the intervals, " (counted(close, "other shape")) " could be as good." } },
        html! { "Worst are " (standing(results, bottom).0) },
    ]
}

/// Every answer weighs the same here, so a shape with a handful of one sort cannot sway the result.
fn by_evidence(results: &Results) -> Option<Markup> {
    let mut both: Vec<[Metrics; 2]> = chosen(results).iter().map(|(_, own)| own.pooled_by_evidence).collect();
    both.retain(|parts| parts.iter().all(|part| part.count > 0));
    let [partly, fully] = [0, 1].map(|part| Metrics::pooled(both.iter().map(|parts| parts[part])));
    let is_thin = partly.count.min(fully.count) < FEWEST_CASES;
    (!both.is_empty()).then(|| html! {
        "Of the missing answers with a known edge in their proof, " b { (share(partly.hits10)) } " reach the top 10 (" (hits_among(&partly)) "). "
        "Of those whose edges must all be predicted, " b { (share(fully.hits10)) } " do (" (hits_among(&fully)) "). "
        "These counts are from the " (counted(both.len(), "shape")) " with both sorts" @if is_thin { ", and too small to compare" } "."
    })
}

fn calibration(results: &Results) -> Option<Markup> {
    let (mut solid, mut thin) = (Vec::new(), Vec::new());
    for bin in &results.calibration.bins {
        match bin.ratio {
            Some(ratio) if bin.promised >= FEWEST_PROMISED => solid.push(ratio),
            Some(ratio) => thin.push(format!("{ratio:.2} between {} and {}", bin.above, bin.up_to)),
            None => {}
        }
    }
    solid.sort_by(f64::total_cmp);
    let range = match solid[..] {
        [] if thin.is_empty() => return None,
        [] => None,
        [only] => Some(format!("{only:.2}")),
        [least, .., most] => Some(format!("{least:.2} to {most:.2}")),
    };
    Some(html! {
        @match range {
            Some(range) => { "Predicted edges turn out true " b { (range) } " times as often as their probabilities promise." },
            None => "There are too few test edges to check the probabilities.",
        }
        @if !thin.is_empty() {
            " For some ranges of probability, fewer than " (FEWEST_PROMISED) " test edges were promised, so the ratio of found to promised edges says little: " (thin.join("; ")) "."
        }
    })
}

fn findings(results: &Results) -> Vec<Markup> {
    let (shapes, mut found) = (chosen(results), best_and_worst(results));
    found.extend(by_evidence(results));
    let weak: Vec<&str> = shapes
        .iter()
        .filter(|(shape, own)| !beats_guessing(shape, own))
        .map(|(shape, _)| &shape.shape.name[..])
        .collect();
    if !weak.is_empty() {
        found.push(html! { "For " b { (weak.join(", ")) } ", the model is not clearly better than always giving the same ten answers." });
    }
    found.extend(calibration(results));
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

/// Hits@10 with the number of queries that it rests on. On a narrow screen, the `label` stands in for the heading.
fn part(label: &str, estimate: Option<&Estimate>) -> Markup {
    let is_thin = estimate.is_some_and(|own| own.mean.count < FEWEST_CASES);
    html! { td.thin[is_thin] data-label=(label) { @match estimate {
        Some(own) => { (format!("{:.1} ", percent(own, HITS10)[0])) small.count { "(" (own.mean.count) @if is_thin { "†" } ")" } },
        None => "–",
    } } }
}

pub fn section(results: &Results) -> Markup {
    html! {
        h2 { "What you can trust" }
        ul.findings { @for finding in findings(results) { li { (finding) } } }
        div.scroll { table.verdict {
            caption {
                "Hits@10 is the share of held-out answers that come within the top 10, once the query's other true answers are set aside. "
                @if !results.protocol.is_paper() { "It is taken for each query, and then averaged. " }
                "The columns for partly known and fully predicted answers give in brackets how many queries have such an answer; † marks fewer than " (FEWEST_CASES) ". "
                "Each shape has the solver that was best on its validation queries."
            }
            thead { tr {
                th.text { "Shape" } th.text { "The question asks for" } th.text { "Solver" } th.text colspan="2" { "Hits@10, % (95% interval)" }
                th { "Partly known" } th { "Fully predicted" } th { "Guessing" } th { "Queries" }
            } }
            tbody { @for (shape, own) in chosen(results) { tr {
                th.text { (shape.shape.name) }
                td.text.meaning { (meaning(&shape.shape)) }
                td.text data-label="Solver" { (shape.chosen.title()) }
                td.meter { span style={ "width:" (format!("{:.0}", percent(&own.all, HITS10)[0])) "%" } {} }
                td data-label="Hits@10, %" { (interval(&own.all, HITS10)) }
                (part("Partly known", own.partly_known.as_ref()))
                (part("Fully predicted", own.fully_predicted.as_ref()))
                td data-label="Guessing" { (shape.of(Solver::Frequent).map_or("–".into(), |it| format!("{:.1}", percent(&it.all, HITS10)[0]))) }
                td data-label="Queries" { (own.all.mean.count) }
            } } }
        } }
        p.note { "These figures are for edges that were hidden at random. Facts that nobody has looked for yet are usually harder, and every prediction is a hypothesis." }
    }
}
