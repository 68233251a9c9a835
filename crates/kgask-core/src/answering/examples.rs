//! Questions that fit a graph, to show a newcomer what can be asked.

use std::cmp::Reverse;

use serde::Serialize;

use crate::answering::query::{EntityLists, Query, quote_entity, quote_relation, variable_for};
use crate::graph::{Directed, Direction, EntityId, Graph, Split};
use crate::learning::paths::verb;

/// Most users look for drugs for a disease, so kinds with these words in their names are asked about first.
const SOUGHT: [&str; 4] = ["drug", "compound", "chemical", "molecule"];
const GIVEN: [&str; 3] = ["disease", "disorder", "phenotype"];
const BETWEEN: [&str; 2] = ["protein", "gene"];

/// A question, in words and as a query.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
#[allow(missing_docs)]
pub struct Example {
    pub title: String,
    /// The kind of its answers.
    pub kind: String,
    pub query: String,
}

struct Maker<'a>(&'a Graph);

impl Maker<'_> {
    fn kind(&self, step: Directed) -> String {
        self.0.reached_kinds(step).into_iter().next().unwrap_or_default()
    }

    fn is(&self, step: Directed, words: &[&str]) -> bool {
        words.iter().any(|word| self.kind(step).to_lowercase().contains(word))
    }

    /// Of the steps that pass, the one with the greatest `merit`, and then with edges from the most entities.
    fn pick<M: Ord>(&self, merit: impl Fn(Directed) -> Option<M>) -> Option<Directed> {
        let steps = self.0.directions().filter(|&step| !self.0.range(step).is_empty());
        steps.filter_map(|step| Some((merit(step)?, self.0.rows(step).len(), Reverse(step)))).max().map(|best| best.2.0)
    }

    /// The entity that the most edges of `step` lead to.
    fn busiest(&self, step: Directed) -> Option<EntityId> {
        self.0.rows(step.inverse()).max_by_key(|row| row.up_to(Split::EVERYTHING).len()).map(|row| row.head)
    }

    fn atom(&self, step: Directed, from: &str, to: &str) -> String {
        let (head, tail) = if step.direction == Direction::Forward { (from, to) } else { (to, from) };
        format!("{}({head}, {tail})", quote_relation(&self.0.relation(step.relation).name))
    }

    /// The atom from a variable to the step's busiest entity, and that entity's name.
    fn anchored(&self, step: Directed, from: &str) -> Option<(String, &str)> {
        let entity = self.busiest(step)?;
        Some((self.atom(step, from, &quote_entity(self.0.shortest_text(entity, &[step]))), self.0.name(entity)))
    }

    fn variable(&self, step: Directed, taken: &str) -> String {
        let name = format!("?{}", variable_for(&self.kind(step)));
        if name == taken { name + "2" } else { name }
    }

    fn kinds(&self, step: Directed) -> String {
        self.0.kinds_caption(&self.0.reached_kinds(step))
    }

    /// Words that follow a noun, and say that the step leads from it to `end`. An abbreviation makes no verb.
    fn clause(&self, step: Directed, end: &str) -> String {
        let caption = self.0.caption(step.relation);
        match (verb(self.0, step.relation), step.direction) {
            (Some(verb), Direction::Forward) => format!("that {verb} {end}"),
            (Some(verb), Direction::Backward) => format!("that {end} {verb}"),
            (None, Direction::Forward) => format!("with {caption} to {end}"),
            (None, Direction::Backward) => format!("with {caption} from {end}"),
        }
    }

    fn examples(&self) -> Option<Vec<Example>> {
        let apart = |a: Directed, b: Directed| self.kind(a) != self.kind(b);
        let direct = self.pick(|step| {
            Some((self.is(step.inverse(), &SOUGHT), self.is(step, &GIVEN), apart(step, step.inverse())))
        })?;
        let (answer, kind) = (self.variable(direct.inverse(), ""), self.kind(direct.inverse()));
        let example = |title: String, body: String| Example {
            title: format!("{} {title}", self.kinds(direct.inverse())),
            kind: kind.clone(),
            query: format!("{answer} : {body}"),
        };
        let leaves_answer =
            |step: Directed| !apart(step.inverse(), direct.inverse()) && step.relation != direct.relation;

        let (linked, name) = self.anchored(direct, &answer)?;
        let mut examples = vec![example(self.clause(direct, name), linked.clone())];
        let onward = |first: Directed| {
            self.pick(|step| {
                (!apart(step.inverse(), first) && step.relation != first.relation)
                    .then(|| (!apart(step, direct), self.0.rows(step.inverse()).len()))
            })
        };
        let first = self.pick(|step| {
            (leaves_answer(step) && onward(step).is_some())
                .then(|| (self.is(step, &BETWEEN), apart(step, step.inverse())))
        });
        if let Some((first, second)) = first.and_then(|first| Some((first, onward(first)?))) {
            let (middle, between) = (self.variable(first, &answer), self.kinds(first));
            let (step, (last, end)) = (self.atom(first, &answer, &middle), self.anchored(second, &middle)?);
            let title = self.clause(first, &format!("some {between} {}", self.clause(second, end)));
            examples.push(example(title, format!("{step}, {last}")));

            let other = self.busiest(first.inverse())?;
            let quoted = quote_entity(self.0.shortest_text(other, &[first.inverse()]));
            let body = format!("{step}, {}, {answer} != {quoted}", self.atom(first, &quoted, &middle));
            examples.push(example(format!("that shares some {between} with {}", self.0.name(other)), body));
        }
        let edges = |step: Directed| self.0.relation(step.relation).edges();
        let third =
            self.pick(|step| leaves_answer(step).then(|| (apart(step, direct), Some(step) != first, edges(step))));
        if let Some(third) = third
            && let Some((atom, unwanted)) = self.anchored(third, &answer)
        {
            let title = format!("{}, but none {}", self.clause(direct, name), self.clause(third, unwanted));
            examples.push(example(title, format!("{linked}, not {atom}")));
        }
        Some(examples)
    }
}

/// Up to four questions about the graph's best-connected entities, the simplest first.
pub fn examples(graph: &Graph) -> Vec<Example> {
    let is_sound =
        |it: &Example| Query::parse(&it.query, graph, &EntityLists::new()).is_ok_and(|query| query.warnings.is_empty());
    Maker(graph).examples().into_iter().flatten().filter(is_sound).collect()
}
