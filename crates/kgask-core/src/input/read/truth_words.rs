//! The headings and the values by which a table says whether a row is true.

use super::columns::plain;
use crate::graph::flag;

/// How a column denies a row.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sense {
    /// By being true, as `negated` does.
    Negation,
    /// By being false, as a `label` of 0 does.
    Truth,
    /// By holding the word `NOT`.
    Qualifier,
}

pub(super) fn sense(heading: &str) -> Option<Sense> {
    const NEGATIONS: [&str; 9] =
        ["negated", "negation", "negative", "not", "denied", "excluded", "refuted", "false", "absent"];
    const TRUTHS: [&str; 9] = ["label", "truth", "true", "positive", "groundtruth", "class", "y", "exists", "fact"];
    let heading = plain(heading);
    let is_among = |words: &[&str]| words.contains(&heading.strip_prefix("is").unwrap_or(&heading));
    if is_among(&NEGATIONS) {
        Some(Sense::Negation)
    } else if is_among(&TRUTHS) {
        Some(Sense::Truth)
    } else {
        (heading.contains("qualifier") || heading.contains("modifier")).then_some(Sense::Qualifier)
    }
}

pub(super) fn is_denial_heading(heading: &str) -> bool {
    sense(heading).is_some()
}

/// If the heading says that its column holds labels: the value that marks a true row.
pub(super) fn label_sense(heading: &str) -> Option<bool> {
    sense(heading).filter(|&sense| sense != Sense::Qualifier).map(|sense| sense == Sense::Truth)
}

/// Whether a label says that its row is true.
pub(super) fn truth(label: &str) -> Option<bool> {
    let is_among = |words: [&str; 2]| words.iter().any(|word| word.eq_ignore_ascii_case(label));
    // NumPy writes 1 as 1.000000000000000000e+00.
    let number = || label.parse().ok().filter(|number| [-1.0, 0.0, 1.0].contains(number)).map(|it: f64| it == 1.0);
    flag(label)
        .or_else(number)
        .or_else(|| is_among(["positive", "pos"]).then_some(true))
        .or_else(|| is_among(["negative", "neg"]).then_some(false))
}
