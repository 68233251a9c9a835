//! How many of a list's predicted answers should turn out true.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Answer;

/// What the probabilities of a list's predicted answers add up to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Expectation {
    /// How many predicted answers the list has.
    pub of: usize,
    /// How many of them are expected to hold by their best proofs.
    pub to_hold: f64,
    /// The chance that none does. Answers that rest on one predicted edge fail together.
    pub chance_of_none: f64,
    /// The share of all true edges that the graph is assumed to lack, at random.
    pub missing: f64,
    /// The same in words.
    pub text: String,
}

/// The answers that rest on one predicted edge.
struct Group {
    edge: f64,
    /// The chance that all of them fail, though that edge holds.
    all_fail: f64,
}

impl Expectation {
    /// `None` if no answer is predicted. The scores must be probabilities, and the groups marked.
    pub(super) fn of(answers: &[Answer], missing: f64) -> Option<Self> {
        let (mut of, mut to_hold, mut chance_of_none) = (0, 0.0, 1.0);
        let mut groups: BTreeMap<usize, Group> = BTreeMap::new();
        for answer in answers.iter().filter(|answer| !answer.known) {
            let score = f64::from(answer.score);
            of += 1;
            to_hold += score;
            match answer.group.zip(answer.weakest_prediction()) {
                Some((number, edge)) if edge.score > 0.0 => {
                    let group = groups.entry(number).or_insert(Group { edge: edge.score.into(), all_fail: 1.0 });
                    group.all_fail *= 1.0 - (score / group.edge).min(1.0);
                }
                _ => chance_of_none *= 1.0 - score,
            }
        }
        for Group { edge, all_fail } in groups.values() {
            chance_of_none *= 1.0 - edge + edge * all_fail;
        }
        let together = if groups.is_empty() { "" } else { "The answers of a group stand or fall together. " };
        let text = format!(
            "{} of these {} predictions should hold, if the graph lacks {:.0}% of the true edges, at random. \
             {together}The chance that none holds is {}.",
            show_amount(to_hold),
            crate::base::words::grouped(of),
            100.0 * missing,
            show_percent(chance_of_none),
        );
        (of > 1).then_some(Self { of, to_hold, chance_of_none, missing, text })
    }
}

fn show_amount(amount: f64) -> String {
    match amount {
        ..0.05 => "Fewer than 0.1".into(),
        ..20.0 => format!("About {amount:.1}"),
        _ => format!("About {}", crate::base::words::grouped(amount.round() as usize)),
    }
}

fn show_percent(share: f64) -> String {
    match share {
        ..0.01 => "under 1%".into(),
        ..0.99 => format!("{:.0}%", 100.0 * share),
        _ => "over 99%".into(),
    }
}
