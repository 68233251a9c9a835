//! A path type in words.

use super::{PathType, Pivot};
use crate::graph::{Directed, Direction, Graph, RelationId};

impl PathType {
    /// Its kinds and relations, as in `Compound -binds-> Gene <-associates- Disease`. A rule has "one" before its pivot.
    pub fn pattern(&self, graph: &Graph, explained: RelationId) -> String {
        let kinds = |end: Directed| graph.reached_kinds(end).join("|");
        self.pattern_between(graph, &kinds(explained.backward()), &kinds(explained.forward()))
    }

    /// The same, from one kind to another.
    pub fn pattern_between(&self, graph: &Graph, first: &str, last: &str) -> String {
        let mut pattern = String::from(first);
        for (at, &step) in self.steps.iter().enumerate() {
            let relation = graph.relation(step.relation);
            let name = relation.alias.as_ref().unwrap_or(&relation.name);
            let reached = if at + 1 == self.steps.len() { last.into() } else { graph.reached_kinds(step).join("|") };
            let is_pivot = matches!((self.pivot, at), (Some(Pivot::AfterHead), 0) | (Some(Pivot::BeforeTail), 1));
            let reached = if is_pivot { format!("one {reached}") } else { reached };
            pattern += &match step.direction {
                Direction::Forward => format!(" -{name}-> {reached}"),
                Direction::Backward => format!(" <-{name}- {reached}"),
            };
        }
        pattern
    }

    /// A clause about the head, which is "it", and the tail with this name, as in "it binds what a compound that treats
    /// asthma binds". There is none if a relation's name is no words, but a code such as `CbG`.
    ///
    /// A rule's clause names its `pivot`.
    pub fn clause(&self, graph: &Graph, tail: &str, pivot: Option<&str>) -> Option<String> {
        let verbs: Vec<String> = self.steps.iter().map(|step| verb(graph, step.relation)).collect::<Option<_>>()?;
        if let (Some(place), Some(pivot)) = (self.pivot, pivot) {
            let says = |at: usize, from: &str, to: &str| match self.steps[at].direction {
                Direction::Forward => format!("{from} {} {to}", verbs[at]),
                Direction::Backward => format!("{to} {} {from}", verbs[at]),
            };
            return Some(match place {
                Pivot::AfterHead => {
                    format!("{}, and where {}, {} too", says(0, "it", pivot), says(0, "X", pivot), says(2, "X", tail))
                }
                Pivot::BeforeTail => {
                    format!("{}, and where {}, {} too", says(2, pivot, tail), says(2, pivot, "X"), says(0, "it", "X"))
                }
            });
        }
        // What stands after each step, described by its steps on to the tail.
        let mut phrases = vec![tail.to_owned(); self.steps.len()];
        for at in (0..self.steps.len() - 1).rev() {
            let (noun, verb, next) = (noun(graph, self.steps[at]), &verbs[at + 1], &phrases[at + 1]);
            phrases[at] = match self.steps[at + 1].direction {
                Direction::Forward => format!("{noun} that {verb} {next}"),
                Direction::Backward => format!("{noun} that {next} {verb}"),
            };
        }
        let (first, verb) = (self.steps[0], &verbs[0]);
        Some(match (first.direction, self.steps[1] == first.inverse()) {
            (Direction::Forward, true) if verb.contains(' ') || verb == "has" => {
                format!("it shares {} with {}", noun(graph, first), phrases[1])
            }
            (Direction::Forward, true) => format!("it {verb} what {} {verb}", phrases[1]),
            (Direction::Backward, true) => format!("{} that {verb} it also {verb} {}", noun(graph, first), phrases[1]),
            (Direction::Forward, false) => format!("it {verb} {}", phrases[0]),
            (Direction::Backward, false) => format!("{} {verb} it", phrases[0]),
        })
    }
}

/// The lower-case words of a name such as `associated_with`, `Side Effect` or `DRUG_TARGET`.
fn words_of(name: &str) -> Option<Vec<String>> {
    const LONGEST_ACRONYM: usize = 4;
    let is_shouted = name.len() > LONGEST_ACRONYM && !name.chars().any(char::is_lowercase);
    let is_word = |word: &str| {
        !word.is_empty()
            && word.chars().all(char::is_alphabetic)
            && (is_shouted || word.chars().skip(1).all(char::is_lowercase))
    };
    name.split(['_', ' ', '-']).map(|word| (is_word(word) && name.len() > 1).then(|| word.to_lowercase())).collect()
}

/// A relation's name as the verb between its head and its tail.
pub(crate) fn verb(graph: &Graph, id: RelationId) -> Option<String> {
    const PREPOSITIONS: [&str; 11] = ["a", "as", "at", "by", "for", "from", "in", "of", "on", "to", "with"];
    let is_preposition = |word: &String| PREPOSITIONS.contains(&word.as_str());
    let mut words = words_of(graph.caption(id))?;
    // `anatomy_expresses` brings its own subject.
    if words.len() > 1 && words[0] == graph.reached_kinds(id.backward()).concat().to_lowercase() {
        words.remove(0);
    }
    let is_finite = words[0].ends_with('s');
    let has_object = words.len() > 1 && !is_preposition(&words[words.len() - 1]);
    // `inhibits_enzyme` and `in_class` bring their own object.
    if has_object && (is_finite || is_preposition(&words[0])) {
        words.truncate(1);
    }
    // `part_of` and `in` need a verb before them.
    let lacks_verb = !is_finite && is_preposition(&words[words.len() - 1]);
    Some(if lacks_verb { format!("is {}", words.join(" ")) } else { words.join(" ") })
}

/// What the step leads to, with its article.
fn noun(graph: &Graph, step: Directed) -> String {
    match &graph.reached_kinds(step)[..] {
        [kind]
            if !kind.contains(" of ")
                && let Some(words) = words_of(&spaced(kind)).map(|words| words.join(" ")) =>
        {
            format!("{} {words}", if words.starts_with(['a', 'e', 'i', 'o', 'u']) { "an" } else { "a" })
        }
        _ => "something".into(),
    }
}

/// `SideEffect` as `Side Effect`.
fn spaced(name: &str) -> String {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    spaced
}
