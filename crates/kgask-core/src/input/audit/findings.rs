//! The audit's conclusions in words, each with what to do about it.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::pairs::Pairs;
use super::symmetry::{is_hardly_mirrored, is_mostly_mirrored, one_way_evidence};
use crate::base::progress::Observer;
use crate::base::setting::Setting;
use crate::base::words::{counted, grouped, some};
use crate::graph::{Graph, Relation, RelationId, Split, stands_for_no_number};

/// A split leaks, to a degree that shows in its metrics, from this share of its pairs.
const LEAKING_SHARE: f64 = 0.01;

/// What a finding is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Topic {
    Duplicates,
    SelfLoops,
    Placeholders,
    SimilarRelations,
    MostlyMirrored,
    StoredOneWay,
    RepeatingRelations,
    RepeatedEdges,
    LeakedPairs,
    UnseenEntities,
    UnmeasuredRelations,
    Hubs,
}

/// Something about a graph that deserves a look.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    /// What it is about.
    pub topic: Topic,
    /// What was found.
    pub fact: String,
    /// What to do about it.
    pub advice: String,
    /// Whether leaving it as it is changes a model's answers or metrics.
    pub changes_results: bool,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.fact, self.advice)
    }
}

/// Warns of each finding that changes results.
pub(crate) fn warn(findings: &[Finding], observer: &dyn Observer) {
    findings.iter().filter(|finding| finding.changes_results).for_each(|finding| observer.warn(finding.to_string()));
}

/// Whether it is a word for a missing value, or a prefix with such a word or nothing after it, as `Gene::` is.
fn is_placeholder(id: &str) -> bool {
    let local = id.rsplit(':').next().unwrap_or(id);
    local.is_empty() || stands_for_no_number(local) || ["?", "--", "#N/A", "<NA>"].contains(&local)
}

pub(crate) fn findings(graph: &Graph) -> Vec<Finding> {
    from_pairs(graph, &Pairs::of(graph))
}

pub(super) fn from_pairs(graph: &Graph, pairs: &Pairs) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut add = |is_found: bool, topic, changes_results, fact: String, advice: &str| {
        findings.extend(is_found.then(|| Finding { topic, fact, advice: advice.into(), changes_results }));
    };
    let relations = |test: &dyn Fn(RelationId, &Relation) -> bool| -> Vec<String> {
        graph
            .relations()
            .filter(|(id, relation)| test(*id, relation))
            .map(|(_, relation)| relation.name.clone())
            .collect()
    };

    let fact = format!("Found {}.", counted(graph.intake.duplicates, "duplicate row"));
    add(graph.intake.duplicates > 0, Topic::Duplicates, false, fact, "Each edge counts once, so nothing needs doing.");

    let looping = relations(&|id, _| pairs.self_loops[id.index()] > 0);
    let fact = format!("Found {}, in {}.", counted(pairs.self_loops.iter().sum(), "self-loop"), some(&looping));
    add(
        !looping.is_empty(),
        Topic::SelfLoops,
        false,
        fact,
        "These relations may predict an entity for itself; remove the loops if they are mistakes.",
    );

    let names = graph.relations().map(|(_, relation)| relation.name.as_str());
    let texts = graph.entities().map(|entity| graph.id(entity)).chain(names);
    let mut placeholders: Vec<String> =
        texts.filter(|text| is_placeholder(text)).map(|text| format!("{text:?}")).collect();
    placeholders.sort_unstable();
    placeholders.dedup();
    add(
        !placeholders.is_empty(),
        Topic::Placeholders,
        true,
        format!("Some ids or relations look like placeholders for a missing value: {}.", some(&placeholders)),
        &format!(
            "Each joins rows that have nothing in common; leave those rows out, as with {}.",
            Setting::Where.set_to("tail != \"NULL\"")
        ),
    );

    let mut by_spelling: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    graph.relations().for_each(|(_, it)| {
        by_spelling
            .entry(it.name.trim_end_matches('.').replace([' ', '-'], "_").to_lowercase())
            .or_default()
            .push(&it.name)
    });
    let similar: Vec<String> =
        by_spelling.into_values().filter(|names| names.len() > 1).map(|names| format!("{names:?}")).collect();
    let fact = format!("Some relations differ only in their spelling: {}.", some(&similar));
    add(
        !similar.is_empty(),
        Topic::SimilarRelations,
        true,
        fact,
        "They count as different relations; spell them alike if they are one.",
    );

    let declare = |names: &[String]| {
        format!(
            "Where a relation holds both ways, say so, or queries miss the other direction: {}",
            Setting::Symmetric.set_to(&names[..names.len().min(8)])
        )
    };
    let mirrored = relations(&|id, relation| is_mostly_mirrored(relation, pairs.mirrored[id.index()]));
    add(
        !mirrored.is_empty(),
        Topic::MostlyMirrored,
        true,
        format!("Most edges of {} are stored both ways, but not all.", some(&mirrored)),
        &declare(&mirrored),
    );

    let unmirrored =
        graph.relations().filter(|(id, relation)| is_hardly_mirrored(relation, pairs.mirrored[id.index()]));
    let evidence = |(id, relation): (RelationId, &Relation)| {
        one_way_evidence(graph, id).map(|why| (relation.name.clone(), format!("{} ({why})", relation.name)))
    };
    let (names, reasons): (Vec<String>, Vec<String>) = unmirrored.filter_map(evidence).unzip();
    add(
        !names.is_empty(),
        Topic::StoredOneWay,
        true,
        format!("These look symmetric but are stored one way: {}.", some(&reasons)),
        &declare(&names),
    );

    let overlaps: Vec<String> = (pairs.overlaps.iter())
        .map(|it| {
            format!(
                "{} {} {} ({:.0}%)",
                it.relation,
                if it.inverse { "inverts" } else { "repeats" },
                it.other,
                100.0 * it.share
            )
        })
        .collect();
    let advice = "Each gives the other away, so split by entity pair, as kgask does when it holds edges out itself.";
    add(!overlaps.is_empty(), Topic::RepeatingRelations, false, format!("{}.", some(&overlaps)), advice);

    for leak in &pairs.leaks {
        let word = leak.split.word();
        let fact = format!("An earlier split also has {}.", counted(leak.repeated_edges, &format!("{word} edge")));
        add(
            leak.repeated_edges > 0,
            Topic::RepeatedEdges,
            true,
            fact,
            &format!("Those are left out of the {word} split."),
        );
        let fact = format!(
            "{} of {} {word} pairs are already linked in training.",
            grouped(leak.linked_in_training),
            grouped(leak.pairs)
        );
        let matters = leak.linked_in_training as f64 >= LEAKING_SHARE * leak.pairs as f64;
        add(
            leak.linked_in_training > 0,
            Topic::LeakedPairs,
            matters,
            fact,
            "That flatters the metrics; put all edges between two entities in one split.",
        );
        let fact =
            format!("The {word} split has {} that training never sees.", counted(leak.unseen_entities, "entity"));
        add(
            leak.unseen_entities > 0,
            Topic::UnseenEntities,
            true,
            fact,
            "Their triples are skipped; move an edge of each to training to have them predicted.",
        );
    }
    for split in [Split::Valid, Split::Test].into_iter().filter(|&split| graph.edge_count(split) > 0) {
        let lacking = relations(&|_, relation| relation.counts[split as usize] == 0);
        let advice = if split == Split::Valid {
            "Their probabilities follow the other relations'."
        } else {
            "The test metrics say nothing of them."
        };
        add(
            !lacking.is_empty(),
            Topic::UnmeasuredRelations,
            true,
            format!("No {} edge for {}.", split.word(), some(&lacking)),
            advice,
        );
    }

    let degree = |entity| graph.degree(entity, Split::EVERYTHING);
    let mean = graph.entities().map(degree).sum::<usize>() / graph.entity_count();
    let hubs = graph.entities().filter(|&entity| degree(entity) > 50 * mean.max(2)).count();
    let advice = "They are easy to guess and carry many proofs; leave one out of a query with `!=`.";
    add(
        hubs > 0,
        Topic::Hubs,
        false,
        format!("Found {} with over 50 times the mean number of edges.", counted(hubs, "hub")),
        advice,
    );
    findings
}
