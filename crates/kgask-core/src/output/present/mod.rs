//! Answers and their proofs, for people and for tables.

mod evaluated;
mod explored;
mod methods;
mod network;
mod save;
mod table;
mod updated;
pub mod view;

use std::io::{self, Write};

pub use explored::Shown;
use maud::html;
pub use methods::Methods;
pub use network::{Network, Rows};
pub use save::{ResultFile, Saved};
pub use table::AnswerTable;

use crate::answering::query::Column;
use crate::answering::solve::{
    Answer, Answers, Chance, Edge, Enrichment, Filter, Hub, KnownEdge, Mention, Proof, Reason, SIGNIFICANT, Test,
};
use crate::base::words::show_score;
use crate::base::words::{counted, grouped};

const BY_VECTORS_ALONE: &str = "it rests on the vectors alone";

/// The title of the known answers, or of the others.
pub fn title(section: Filter, result: &Answers) -> String {
    match (section, &result.test) {
        (Filter::Known, Some(_)) => "Enrichment on known edges".into(),
        (Filter::Novel, Some(_)) => "Enrichment with predicted edges, without what is significant on known ones".into(),
        (Filter::All, Some(_)) => "Enrichment with predicted edges".into(),
        (Filter::Known, _) if result.known_count > result.answers.len() => {
            format!("Known answers ({} in all)", grouped(result.known_count))
        }
        (Filter::Known, _) => "Known answers".into(),
        _ => "Predicted answers".into(),
    }
}

/// The lists of a query with their titles: the known and the predicted answers, or the one list that `filter` asks for.
pub fn titled(filter: Filter, results: Vec<Answers>) -> Vec<(String, Answers)> {
    let sections = if results.len() == 2 { vec![Filter::Known, Filter::Novel] } else { vec![filter] };
    let mut lists: Vec<_> =
        sections.into_iter().zip(results).map(|(section, result)| (title(section, &result), result)).collect();
    // Only known answers are counted.
    if lists[0].1.columns.iter().any(|column| column.count.is_some()) {
        lists.truncate(1);
    }
    lists
}

/// Where an entity that was asked about stands among the answers.
pub fn standing(answer: &Answer) -> String {
    let standing = match (answer.rank, answer.known) {
        (0, _) if answer.score == 0.0 => "is no answer".into(),
        (0, true) => "is a known answer, and only predicted ones were asked for".into(),
        (0, false) => "is a predicted answer, and only known ones were asked for".into(),
        (rank, true) => format!("is a known answer, at rank {} among those", grouped(rank)),
        (rank, false) => format!("is a predicted answer, at rank {} among those", grouped(rank)),
    };
    format!("{} {standing}", answer.entity.name)
}

/// An entity's id, unless that is its name, and how well it is connected.
fn introduce(entity: &Mention) -> String {
    let id = if entity.id == entity.name { String::new() } else { format!("{}, ", entity.id) };
    id + &show_standing(entity)
}

fn show_standing(entity: &Mention) -> String {
    match (counted(entity.degree, "edge"), entity.degree_percentile) {
        (degree, 0) => degree,
        (degree, percentile) => format!("{degree}, more than {percentile}% of its kind"),
    }
}

/// The answer's name, or else its value in each of the query's columns.
fn show_columns(answer: &Answer, columns: &[Column]) -> String {
    let shown = |column: &Column| match (column.value.map(|at| &answer.values[at]), column.property.as_deref()) {
        (Some(entity), None | Some("name")) => entity.name.clone(),
        (Some(entity), Some(property)) => {
            format!("{} {}", column.name, table::field(entity, property).unwrap_or_else(|| "unknown".into()))
        }
        (None, _) => format!("{} {}", column.name, grouped(column.count.map_or(0, |at| answer.counts[at]))),
    };
    if columns.is_empty() {
        answer.entity.name.clone()
    } else {
        columns.iter().map(shown).collect::<Vec<_>>().join(" | ")
    }
}

fn show_totals(result: &Answers) -> Vec<String> {
    let total = |column: &Column| Some(format!("{} {}", column.name, grouped(*result.totals.get(column.count?)?)));
    result.columns.iter().filter_map(total).collect()
}

/// A p or a q, which can be very small.
fn show_chance(chance: f64) -> String {
    if chance < 0.001 { format!("{chance:.1e}") } else { format!("{chance:.3}") }
}

/// A number of members, which is a sum of scores where edges are predicted.
fn show_amount(amount: f64) -> String {
    if amount.fract() == 0.0 { grouped(amount as usize) } else { format!("{amount:.1}") }
}

fn show_enrichment(Enrichment { overlap, expected, size, p, q, .. }: &Enrichment) -> String {
    let verdict = if *q < SIGNIFICANT { "" } else { ", not significant" };
    let (overlap, size, expected, p, q) =
        (show_amount(*overlap), show_amount(*size), show_factor(*expected), show_chance(*p), show_chance(*q));
    format!("overlap {overlap} of its {size}, expected {expected}, p {p}, q {q}{verdict}")
}

fn show_members(enrichment: &Enrichment) -> String {
    const MOST_SHOWN: usize = 12;
    let mut shown = Vec::new();
    for member in enrichment.members.iter().take(MOST_SHOWN) {
        shown.push(if member.score == 1.0 {
            member.name.clone()
        } else {
            format!("{} {}", member.name, show_score(member.score))
        });
    }
    let more = enrichment.members.len() - shown.len();
    format!("members: {}{}", shown.join(", "), if more > 0 { format!(", and {more} more") } else { String::new() })
}

fn show_test(test: &Test) -> String {
    let chance = match test.chance {
        Chance::Hypergeometric => "by the hypergeometric test",
        Chance::LikeDegree => "against random lists of like degree, where each p is an upper bound",
    };
    let (list, background) = (counted(test.list_size, "member"), grouped(test.background_size));
    let (significant, tested) = (grouped(test.significant), counted(test.tested, "answer"));
    format!("{list} in a background of {background}, {chance}: {significant} of {tested} with q under {SIGNIFICANT}.")
}

/// Writes a titled list of answers with their proofs, and what a reader should know about it.
pub fn answers(out: &mut impl Write, title: &str, result: &Answers) -> io::Result<()> {
    writeln!(out, "{title}")?;
    if result.answers.is_empty() {
        let totals = show_totals(result);
        writeln!(out, "     {}", if totals.is_empty() { "none".into() } else { totals.join(" | ") })?;
    }
    for answer in &result.answers {
        let rank = if answer.rank == 0 { "-".into() } else { format!("{}.", answer.rank) };
        let sum = answer.all_proofs.map(|sum| format!(", all proofs {sum:.3}")).unwrap_or_default();
        let group = answer.group.map(|group| format!("  [group {group}]")).unwrap_or_default();
        let lift = answer.lift.map(|lift| format!(", lift {}", show_factor(lift))).unwrap_or_default();
        let merit = answer
            .enrichment
            .as_ref()
            .map_or_else(|| format!("{}{sum}{lift}", show_score(answer.score)), show_enrichment);
        let who = match &answer.values[..] {
            several @ [_, _, ..] => several.iter().map(|value| &value.id[..]).collect::<Vec<_>>().join(" | "),
            _ if answer.enrichment.is_some() => answer.entity.id.clone(),
            _ => introduce(&answer.entity),
        };
        writeln!(out, "{rank:>4} {}  {merit}  ({who}){group}", show_columns(answer, &result.columns))?;
        if let Some(enrichment) = &answer.enrichment {
            writeln!(out, "       {}", show_members(enrichment))?;
        }
        write_proofs(out, &answer.proofs, 7)?;
    }
    remarks(result).iter().try_for_each(|remark| writeln!(out, "  * {remark}"))
}

/// The same as a table for a notebook.
pub fn html_table(result: &Answers) -> String {
    const LEFT: &str = "text-align:left;vertical-align:top";
    let proofs = |answer: &Answer| {
        let mut text = Vec::new();
        _ = write_proofs(&mut text, &answer.proofs, 0);
        String::from_utf8_lossy(&text).into_owned()
    };
    // MathJax would take the text between two dollar signs for a formula.
    let table = html! { div.tex2jax_ignore.mathjax_ignore {
        table {
            thead { tr { @for heading in ["", "answer", "score", "", "proof"] { th style=(LEFT) { (heading) } } } }
            tbody { @for answer in &result.answers { tr {
                td style=(LEFT) { @if answer.rank > 0 { (answer.rank) } }
                td style=(LEFT) {
                    b { (show_columns(answer, &result.columns)) }
                    @if answer.values.len() < 2 { br; small { (answer.entity.id) } }
                    @if let Some(own) = &answer.enrichment { br; (show_enrichment(own)) br; small { (show_members(own)) } }
                }
                td style=(LEFT) { (show_score(answer.score)) }
                td style=(LEFT) {
                    @if answer.known { "known" } @else if answer.score > 0.0 { i { "predicted" } } @else { "no answer" }
                    @if let Some(group) = answer.group { br; small { "group " (group) } }
                }
                td style={ (LEFT) ";white-space:pre-wrap" } { (proofs(answer).trim_end()) }
            } } }
        }
        @for remark in show_totals(result).iter().chain(&result.warnings).chain(&remarks(result)) { p { (remark) } }
    } };
    table.into_string()
}

fn write_proofs(out: &mut impl Write, proofs: &[Proof], indent: usize) -> io::Result<()> {
    for (number, proof) in (1..).zip(proofs) {
        if proofs.len() > 1 {
            writeln!(out, "{:indent$}proof {number}: {}", "", show_score(proof.score()))?;
        }
        let parts = if let Proof::And { children, .. } = proof { children } else { std::slice::from_ref(proof) };
        parts.iter().try_for_each(|part| write_proof(out, part, indent + if proofs.len() > 1 { 2 } else { 0 }))?;
    }
    Ok(())
}

fn write_proof(out: &mut impl Write, proof: &Proof, indent: usize) -> io::Result<()> {
    let name = |mention: &Mention| match mention.variable {
        Some(_) => format!("{} ({})", mention.name, counted(mention.degree, "edge")),
        None => mention.name.clone(),
    };
    let line = match proof {
        Proof::Edge(edge) => {
            format!("{} -{}-> {}: {}", name(&edge.head), edge.verb(), name(&edge.tail), edge.status())
        }
        Proof::Fact { text, score } => format!("{text}: {}", if *score == 1.0 { "yes" } else { "no" }),
        Proof::And { score, .. } => format!("all of these: {}", show_score(*score)),
        Proof::Or { score, .. } => format!("any of these: {}", show_score(*score)),
        Proof::Not { score, note: None, .. } => format!("not this: {}", show_score(*score)),
        Proof::Not { score, note: Some(note), .. } => format!("not this: {} ({note})", show_score(*score)),
    };
    writeln!(out, "{:indent$}{line}", "")?;
    if let Proof::Edge(edge) = proof {
        reason_lines(edge).iter().try_for_each(|line| writeln!(out, "{:indent$}  {line}", ""))?;
    }
    proof.children().iter().try_for_each(|child| write_proof(out, child, indent + 2))
}

/// A factor to about two digits.
fn show_factor(factor: f64) -> String {
    match factor {
        ..0.095 => format!("{factor:.0e}"),
        ..9.95 => format!("{factor:.1}"),
        ..1e6 => grouped(factor.round() as usize),
        _ => format!("{factor:.0e}"),
    }
}

/// One edge of a path, and the entity that it leads to.
struct Step<'a> {
    edge: &'a Edge,
    is_forward: bool,
    next: &'a Mention,
}

fn walk<'a>(start: &'a Mention, path: &'a [KnownEdge]) -> Vec<Step<'a>> {
    let (mut here, mut steps) = (start, Vec::new());
    for edge in path {
        let is_forward = edge.head.id == here.id;
        here = if is_forward { &edge.tail } else { &edge.head };
        steps.push(Step { edge, is_forward, next: here });
    }
    steps
}

/// The first path in full, and the others by the entities between their ends.
fn show_paths(start: &Mention, paths: &[Vec<KnownEdge>]) -> String {
    let mut text = start.name.clone();
    let Some((strongest, others)) = paths.split_first() else { return text };
    for Step { edge, is_forward, next } in walk(start, strongest) {
        let (left, right) = if is_forward { ("-", "->") } else { ("<-", "-") };
        text += &format!(" {left}{}{right} {}", edge.verb(), next.name);
    }
    for (at, path) in others.iter().enumerate() {
        let steps = walk(start, path);
        let between: Vec<&str> = steps[..steps.len() - 1].iter().map(|step| step.next.name.as_str()).collect();
        text += if at == 0 { ", or through " } else { ", or " };
        text += &between.join(" and ");
    }
    text
}

/// What a reason says and what it weighs, without its paths.
fn show_claim(reason: &Reason) -> String {
    let count = match reason.peers {
        None => counted(reason.count, "path"),
        Some(peers) => format!("in {} of {}", grouped(reason.count), counted(peers, "case")),
    };
    let rule = if reason.peers.is_some() { "a rule that holds " } else { "" };
    let odds = show_factor(f64::from(reason.weight).exp());
    match (&reason.clause, reason.weight > 0.0) {
        (Some(clause), true) => format!("because {clause} ({count}, odds × {odds})"),
        (None, true) => format!("because of {rule}{count} like this (odds × {odds})"),
        (Some(clause), false) => format!("with no weight, {clause} ({count})"),
        (None, false) => format!("with no weight, {rule}{count} like this"),
    }
}

/// A line for each reason of a predicted edge.
fn reason_lines(edge: &Edge) -> Vec<String> {
    let Some(grounds) = &edge.grounds else { return Vec::new() };
    let mut lines = Vec::new();
    if grounds.reasons.iter().all(|reason| reason.weight == 0.0) {
        let mut line = String::from(BY_VECTORS_ALONE);
        for (at, like) in grounds.nearest.iter().enumerate() {
            line += if at == 0 { "; the nearest known edges: " } else { ", " };
            line += &format!("{} -{}-> {}", like.head.name, like.verb(), like.tail.name);
        }
        lines.push(line);
    }
    for reason in &grounds.reasons {
        lines.push(format!("{}: {}", show_claim(reason), show_paths(&edge.head, &reason.paths)));
    }
    lines
}

fn remarks(result: &Answers) -> Vec<String> {
    let hubs = result.hubs.iter().map(|hub| format!("{} To see others, add: , {}", show_hub(hub), hub.exclude));
    general_remarks(result).into_iter().chain(hubs).collect()
}

fn show_hub(Hub { entity, answers, .. }: &Hub) -> String {
    format!("{answers} of these go through {} ({}).", entity.name, counted(entity.degree, "edge"))
}

/// The remarks that read the same in a terminal and on a page.
fn general_remarks(result: &Answers) -> Vec<String> {
    let mut remarks: Vec<String> = result.test.iter().map(show_test).chain(result.caution.clone()).collect();
    remarks.extend(result.expected.iter().map(|expected| expected.text.clone()));
    for group in 1.. {
        let members: Vec<&Answer> = result.answers.iter().filter(|answer| answer.group == Some(group)).collect();
        let Some(edge) = members.first().and_then(|first| first.weakest_prediction()) else { break };
        let (count, head, tail) = (members.len(), &edge.head.name, &edge.tail.name);
        remarks.push(format!(
            "The {count} answers of group {group} rest on one predicted edge: {head} -{}-> {tail}.",
            edge.verb()
        ));
    }
    if result.more_tied > 0 {
        remarks.push(format!(
            "{} more with the same score; ties are ordered by their further proofs.",
            grouped(result.more_tied)
        ));
    }
    remarks
}
