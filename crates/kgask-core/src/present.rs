//! Answers and their proofs, for people and for tables.

use std::io::{self, Write};

use maud::html;

use crate::control::{counted, grouped};
use crate::row;
use crate::sheet::{Cell, Holds};
use crate::solve::{Answer, Answers, Edge, KnownEdge, Mention, Proof, Reason, show_score};

/// The columns of [`answer_row`].
pub const ANSWER_COLUMNS: [(&str, Holds); 12] = [
    ("rank", Holds::Count),
    ("id", Holds::Text),
    ("name", Holds::Text),
    ("kind", Holds::Text),
    ("degree", Holds::Count),
    ("score", Holds::Score),
    ("known", Holds::Flag),
    ("all_proofs", Holds::Number),
    ("group", Holds::Count),
    ("proof", Holds::Text),
    ("lift", Holds::Number),
    ("reasons", Holds::Text),
];

/// An answer with its proofs on one line.
pub fn answer_row(Answer { rank, entity, score, known, all_proofs, lift, group, proofs }: &Answer) -> Vec<Cell> {
    let mut reasons = Vec::new();
    for edge in proofs.iter().flat_map(Proof::edges).filter(|edge| edge.grounds.is_some()) {
        let own =
            format!("{}({}, {}): {}", edge.relation, edge.head.name, edge.tail.name, reason_lines(edge).join("; "));
        if !reasons.contains(&own) {
            reasons.push(own);
        }
    }
    let reasons = (!reasons.is_empty()).then(|| reasons.join(" | "));
    let proofs = proofs.iter().map(Proof::to_string).collect::<Vec<_>>().join(" | ");
    row![
        *rank,
        &entity.id,
        &entity.name,
        &entity.kind,
        entity.degree,
        *score,
        *known,
        *all_proofs,
        *group,
        proofs,
        *lift,
        reasons.as_ref()
    ]
}

/// Writes a titled list of answers with their proofs, and what a reader should know about it.
pub fn answers(out: &mut impl Write, title: &str, result: &Answers) -> io::Result<()> {
    writeln!(out, "{title}")?;
    if result.answers.is_empty() {
        writeln!(out, "     none")?;
    }
    for answer in &result.answers {
        let Answer { rank, entity, score, .. } = answer;
        let id = if entity.id == entity.name { String::new() } else { format!("{}, ", entity.id) };
        let rank = if *rank == 0 { "-".into() } else { format!("{rank}.") };
        let sum = answer.all_proofs.map(|sum| format!(", all proofs {sum:.3}")).unwrap_or_default();
        let group = answer.group.map(|group| format!("  [group {group}]")).unwrap_or_default();
        let lift = answer.lift.map(|lift| format!(", lift {}", show_factor(lift))).unwrap_or_default();
        let (name, score, degree) = (&entity.name, show_score(*score), counted(entity.degree, "edge"));
        let percentile = match entity.degree_percentile {
            0 => String::new(),
            percentile => format!(", more than {percentile}% of its kind"),
        };
        writeln!(out, "{rank:>4} {name}  {score}{sum}{lift}  ({id}{degree}{percentile}){group}")?;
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
                td style=(LEFT) { b { (answer.entity.name) } br; small { (answer.entity.id) } }
                td style=(LEFT) { (show_score(answer.score)) }
                td style=(LEFT) {
                    @if answer.known { "known" } @else if answer.score > 0.0 { i { "predicted" } } @else { "no answer" }
                    @if let Some(group) = answer.group { br; small { "group " (group) } }
                }
                td style={ (LEFT) ";white-space:pre-wrap" } { (proofs(answer).trim_end()) }
            } } }
        }
        @for remark in result.warnings.iter().chain(&remarks(result)) { p { (remark) } }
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
        let mut line = String::from("it rests on the vectors alone");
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
    let mut remarks: Vec<String> = result.caution.iter().cloned().collect();
    for group in 1.. {
        let members: Vec<&Answer> = result.answers.iter().filter(|answer| answer.group == Some(group)).collect();
        let Some(edge) = members.first().and_then(|first| first.weakest_prediction()) else { break };
        let (count, head, tail) = (members.len(), &edge.head.name, &edge.tail.name);
        remarks.push(format!(
            "The {count} answers of group {group} rest on one predicted edge: {head} -{}-> {tail}.",
            edge.relation
        ));
    }
    if result.more_tied > 0 {
        remarks.push(format!(
            "{} more with the same score; ties are ordered by their further proofs.",
            grouped(result.more_tied)
        ));
    }
    for hub in &result.hubs {
        let (count, name, edges) = (hub.answers, &hub.entity.name, counted(hub.entity.degree, "edge"));
        remarks.push(format!("{count} of these go through {name} ({edges}). To see others, add: , {}", hub.exclude));
    }
    remarks
}
