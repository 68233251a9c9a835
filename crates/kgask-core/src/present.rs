//! Answers and their proofs, for people and for tables.

use std::io::{self, Write};

use maud::html;

use crate::control::{counted, grouped};
use crate::row;
use crate::sheet::{Cell, Holds};
use crate::solve::{Answer, Answers, Mention, Proof, show_score};

/// The columns of [`answer_row`].
pub const ANSWER_COLUMNS: [(&str, Holds); 10] = [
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
];

/// An answer with its proofs on one line.
pub fn answer_row(Answer { rank, entity, score, known, all_proofs, group, proofs }: &Answer) -> Vec<Cell> {
    let proofs = proofs.iter().map(Proof::to_string).collect::<Vec<_>>().join(" | ");
    row![*rank, &entity.id, &entity.name, &entity.kind, entity.degree, *score, *known, *all_proofs, *group, proofs]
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
        writeln!(
            out,
            "{rank:>4} {}  {}{sum}  ({id}{}){group}",
            entity.name,
            show_score(*score),
            counted(entity.degree, "edge")
        )?;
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
            format!(
                "{} -{}-> {}: {}",
                name(&edge.head),
                edge.alias.as_ref().unwrap_or(&edge.relation),
                name(&edge.tail),
                edge.status()
            )
        }
        Proof::Fact { text, score } => format!("{text}: {}", if *score == 1.0 { "yes" } else { "no" }),
        Proof::And { score, .. } => format!("all of these: {}", show_score(*score)),
        Proof::Or { score, .. } => format!("any of these: {}", show_score(*score)),
        Proof::Not { score, .. } => format!("not this: {}", show_score(*score)),
    };
    writeln!(out, "{:indent$}{line}", "")?;
    proof.children().iter().try_for_each(|child| write_proof(out, child, indent + 2))
}

fn remarks(result: &Answers) -> Vec<String> {
    let mut remarks = Vec::new();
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
