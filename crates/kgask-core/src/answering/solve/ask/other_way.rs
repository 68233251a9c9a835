//! What a query misses where a relation looks symmetric but is stored one way.

use crate::answering::query::{Atom, Query, quote_relation};
use crate::answering::solve::{Budget, Evaluator, Phase, Settings, Solver};
use crate::base::setting::Setting;
use crate::base::words::counted;
use crate::graph::{EntityId, RelationId};
use crate::learning::model::Model;

impl Model {
    /// A warning if the known answers would differ were the query's relations that look symmetric declared so.
    pub(super) fn other_way(&self, query: &Query, budget: &Budget, known: &[EntityId]) -> Option<String> {
        let mut relations: Vec<RelationId> = query.formula.atoms().flat_map(Atom::relations).collect();
        relations.sort_unstable();
        relations.dedup();
        relations.retain(|&id| self.lacks_mirrors(id));
        if relations.is_empty() {
            return None;
        }
        budget.begin(Phase::OtherWay);
        let truth = self.truth().reading_both_ways(&relations);
        let both = Evaluator::new(truth, query, budget, Settings::KNOWN_ONLY).all();
        let mut score = both.reader();
        let kept = known.iter().filter(|&&entity| score(entity) > 0.0).count();
        let (more, fewer) = (both.len() - kept, if budget.was_cut() { 0 } else { known.len() - kept });
        let mut changes = Vec::new();
        if more > 0 {
            let (at_least, lie) =
                (if budget.was_cut() { "at least " } else { "" }, if more == 1 { "lies" } else { "lie" });
            changes.push(format!("{at_least}{} {lie} the other way", counted(more, "more known answer")));
        }
        if fewer > 0 {
            changes.push(format!("edges the other way would rule out {}", counted(fewer, "known answer")));
        }
        let names: Vec<&str> = relations.iter().map(|&id| &self.graph.relation(id).name[..]).collect();
        let (looks, first) = (
            if names.len() == 1 { "looks symmetric but is" } else { "look symmetric but are" },
            quote_relation(names[0]),
        );
        (!changes.is_empty()).then(|| {
            format!(
                "{} {looks} stored one way: {}. Train with {}, or write ({first}(a, b) or {first}(b, a))",
                names.join(" and "),
                changes.join(", and "),
                Setting::Symmetric.set_to(&names)
            )
        })
    }
}
