//! Queries evaluated by their definition: every variable over every entity.

use std::collections::HashMap;
use std::fmt;

use kgask_core::Model;
use kgask_core::answering::solve::TNorm;
use kgask_core::graph::{Directed, EntityId, RelationId, Split, Triple};

pub const VARIABLES: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    Variable(usize),
    Entities(Vec<u32>),
}

#[derive(Clone, Debug)]
pub enum Formula {
    Atom {
        relation: u32,
        terms: [Term; 2],
        known: bool,
    },
    /// Known edges of any of the steps, each of which is a relation and whether it is followed backward.
    Path {
        steps: Vec<(u32, bool)>,
        length: Length,
        terms: [Term; 2],
    },
    Is(usize, Term),
    And(Vec<Formula>),
    Or(Vec<Formula>),
    Not(Box<Formula>),
}

#[derive(Clone, Copy, Debug)]
pub enum Length {
    /// `*` or `+`.
    AtLeast(usize),
    /// With no edge twice.
    Between(usize, usize),
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Variable(var) => write!(f, "?v{var}"),
            Self::Entities(entities) if entities.len() == 1 => write!(f, "\"e{:03}\"", entities[0]),
            Self::Entities(entities) => write!(
                f,
                "{{{}}}",
                entities.iter().map(|entity| format!("\"e{entity:03}\"")).collect::<Vec<_>>().join(", ")
            ),
        }
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let joined = |parts: &[Self], word: &str| parts.iter().map(Self::to_string).collect::<Vec<_>>().join(word);
        match self {
            Self::Atom { relation, terms: [head, tail], known } => {
                write!(f, "{}r{relation}({head}, {tail})", if *known { "known " } else { "" })
            }
            Self::Path { steps, length, terms: [head, tail] } => {
                let steps: Vec<_> =
                    steps.iter().map(|(id, back)| format!("{}r{id}", if *back { "^" } else { "" })).collect();
                let length = match *length {
                    Length::AtLeast(least) => ["*", "+"][least].into(),
                    Length::Between(least, most) => format!("{{{least},{most}}}"),
                };
                write!(f, "[{}]{length}({head}, {tail})", steps.join("|"))
            }
            Self::Is(var, term) => write!(f, "?v{var} in {term}"),
            Self::And(parts) => write!(f, "({})", joined(parts, ", ")),
            Self::Or(parts) => write!(f, "({})", joined(parts, " or ")),
            Self::Not(inner) => write!(f, "not {inner}"),
        }
    }
}

impl Formula {
    pub fn text(&self) -> String {
        format!("?v0 : {self}")
    }

    pub fn has_not(&self) -> bool {
        matches!(self, Self::Not(inner) if !matches!(**inner, Self::Is(..)))
            || self.children().iter().any(Self::has_not)
    }

    fn children(&self) -> &[Self] {
        match self {
            Self::And(parts) | Self::Or(parts) => parts,
            Self::Not(inner) => std::slice::from_ref(inner),
            _ => &[],
        }
    }

    fn uses(&self, var: usize) -> bool {
        match self {
            Self::Atom { terms, .. } | Self::Path { terms, .. } => terms.contains(&Term::Variable(var)),
            Self::Is(own, term) => *own == var || *term == Term::Variable(var),
            _ => self.children().iter().any(|child| child.uses(var)),
        }
    }

    /// Whether it holds the variable to a set.
    fn lists(&self, var: usize) -> bool {
        matches!(self, Self::And(parts) if parts.iter().any(|part| matches!(part, Self::Is(own, Term::Entities(_)) if *own == var)))
    }

    /// Whether `entity` fits one of the variable's places in a relation, or is listed for it.
    fn allows(&self, model: &Model, var: usize, entity: EntityId) -> bool {
        match self {
            Self::Atom { relation, terms, .. } => {
                let ends = [RelationId(*relation).backward(), RelationId(*relation).forward()];
                terms
                    .iter()
                    .zip(ends)
                    .any(|(term, end)| *term == Term::Variable(var) && model.graph().fits(entity, end))
            }
            Self::Path { .. } => unreachable!("a query with a path lists each variable's entities"),
            Self::Is(own, term) => *own == var && matches!(term, Term::Entities(listed) if listed.contains(&entity.0)),
            Self::Not(inner) if matches!(**inner, Self::Is(..)) => false,
            _ => self.children().iter().any(|child| child.allows(model, var, entity)),
        }
    }
}

/// The truth of every possible edge of a model: plain, and under `not`.
pub struct Truths {
    pub model: Model,
    table: HashMap<(u32, bool), Vec<f32>>,
}

impl Truths {
    pub fn new(model: Model) -> Self {
        let graph = model.graph();
        let degree =
            |directed: Directed, entity: EntityId| graph.tails(directed, entity, Split::EVERYTHING).len() as f32;
        let mut table = HashMap::new();
        for ((relation, _), negated) in graph.relations().flat_map(|relation| [(relation, false), (relation, true)]) {
            let [heads, tails] = [relation.forward(), relation.backward()]
                .map(|directed| graph.entities().filter(|&it| degree(directed, it) > 0.0).count() as f32);
            let edges: f32 = graph.entities().map(|it| degree(relation.forward(), it)).sum();
            let truth = |triple: Triple| match (
                model.probability(triple),
                degree(relation.forward(), triple.head),
                degree(relation.backward(), triple.tail),
            ) {
                _ if model.is_known(triple, Split::EVERYTHING) => 1.0,
                (predicted, ..) if !negated || predicted == 0.0 => predicted,
                (_, 0.0, 0.0) => edges / heads / tails,
                (_, 0.0, degree) => (degree / heads).min(0.9999),
                (_, degree, 0.0) => (degree / tails).min(0.9999),
                (predicted, ..) => predicted,
            };
            let pairs =
                graph.entities().flat_map(|head| graph.entities().map(move |tail| Triple { head, relation, tail }));
            table.insert((relation.0, negated), pairs.map(truth).collect());
        }
        Self { model, table }
    }

    /// The truth of an edge of a proof, by the ids of its ends.
    pub fn of_edge(&self, edge: &kgask_core::answering::solve::Edge, negated: bool) -> f32 {
        let number = |text: &str| text[1..].parse::<usize>().unwrap();
        let table = &self.table[&(number(&edge.relation) as u32, negated)];
        table[number(&edge.head.id) * self.model.graph().entity_count() + number(&edge.tail.id)]
    }

    /// Each entity's score. `crisp` takes every atom from the graph alone.
    pub fn scores(&self, formula: &Formula, t_norm: TNorm, crisp: bool) -> Vec<f32> {
        self.scores_of_rows(formula, 1, t_norm, crisp)
    }

    /// The score of each row of values of the first variables, in ascending order of the rows.
    pub fn scores_of_rows(&self, formula: &Formula, width: usize, t_norm: TNorm, crisp: bool) -> Vec<f32> {
        let entities = self.model.graph().entities();
        let allows = |var, entity| formula.lists(var) || formula.uses(var) && formula.allows(&self.model, var, entity);
        let domains: Vec<Vec<u32>> =
            (0..VARIABLES).map(|var| entities.clone().filter(|&it| allows(var, it)).map(|it| it.0).collect()).collect();
        let search = Search { truths: self, t_norm, crisp, domains: &domains };
        let (count, mut scores) = (entities.len() as u32, Vec::new());
        for row in 0..count.pow(width as u32) {
            let value = |var: usize| row / count.pow((width - 1 - var) as u32) % count;
            let is_allowed = (0..width).all(|var| domains[var].contains(&value(var)));
            let values = std::array::from_fn(|var| (var < width).then(|| value(var)));
            scores.push(if is_allowed { search.score(formula, values, false) } else { 0.0 });
        }
        scores
    }

    /// Whether some sequence of distinct edges leads from `here` to `end`, after those that are `used`.
    fn has_path(&self, steps: &[(u32, bool)], length: Length, [here, end]: [u32; 2], used: &mut Vec<Triple>) -> bool {
        let graph = self.model.graph();
        let (least, most) = match length {
            Length::Between(least, most) => (least, most),
            Length::AtLeast(least) => {
                let mut reached = if least == 0 { vec![here] } else { Vec::new() };
                while let Some(new) = graph.entities().map(|it| it.0).find(|&next| {
                    let is_step =
                        |&from: &u32| self.has_path(steps, Length::Between(1, 1), [from, next], &mut Vec::new());
                    !reached.contains(&next) && reached.iter().chain([&here]).any(is_step)
                }) {
                    reached.push(new);
                }
                return reached.contains(&end);
            }
        };
        if here == end && used.len() >= least {
            return true;
        }
        for &(id, back) in steps.iter().filter(|_| used.len() < most).collect::<Vec<_>>() {
            let directed = if back { RelationId(id).backward() } else { RelationId(id).forward() };
            for &next in graph.tails(directed, EntityId(here), Split::EVERYTHING) {
                let mut edge = directed.triple(EntityId(here), next);
                if graph.relation(edge.relation).symmetric && edge.tail < edge.head {
                    (edge.head, edge.tail) = (edge.tail, edge.head);
                }
                if !used.contains(&edge) {
                    used.push(edge);
                    if self.has_path(steps, length, [next.0, end], used) {
                        return true;
                    }
                    used.pop();
                }
            }
        }
        false
    }
}

struct Search<'a> {
    truths: &'a Truths,
    t_norm: TNorm,
    crisp: bool,
    domains: &'a [Vec<u32>],
}

impl Search<'_> {
    fn score(&self, formula: &Formula, mut values: [Option<u32>; VARIABLES], negated: bool) -> f32 {
        let lives_here = |&var: &usize| {
            values[var].is_none()
                && formula.uses(var)
                && formula.children().iter().filter(|child| child.uses(var)).count() != 1
        };
        if let Some(var) = (0..VARIABLES).find(lives_here) {
            let with = |&entity: &u32| {
                values[var] = Some(entity);
                self.score(formula, values, negated)
            };
            return self.domains[var].iter().map(with).fold(0.0, f32::max);
        }
        let options = |term: &Term| match term {
            Term::Variable(var) => vec![values[*var].unwrap()],
            Term::Entities(entities) => entities.clone(),
        };
        let parts = formula.children().iter().map(|part| self.score(part, values, negated));
        match formula {
            Formula::And(_) => parts.fold(1.0, |a, b| if self.t_norm == TNorm::Product { a * b } else { a.min(b) }),
            Formula::Or(_) => {
                let parts: Vec<f32> = parts.collect();
                let best = parts.iter().copied().fold(0.0, f32::max);
                let any = parts.into_iter().fold(0.0, |a, b| a + b - a * b);
                if self.t_norm == TNorm::Godel || best >= 0.9999 { best } else { any.min(0.9999) }
            }
            Formula::Not(inner) => 1.0 - self.score(inner, values, !negated),
            Formula::Is(var, term) => f32::from(options(term).contains(&values[*var].unwrap())),
            Formula::Path { steps, length, terms: [heads, tails] } => {
                let leads = |head, tail| self.truths.has_path(steps, *length, [head, tail], &mut Vec::new());
                f32::from(
                    options(heads).into_iter().any(|head| options(tails).into_iter().any(|tail| leads(head, tail))),
                )
            }
            Formula::Atom { relation, terms: [heads, tails], known } => {
                let (table, count) =
                    (&self.truths.table[&(*relation, negated)], self.truths.model.graph().entity_count());
                let best = options(heads)
                    .into_iter()
                    .flat_map(|head| {
                        options(tails).into_iter().map(move |tail| table[head as usize * count + tail as usize])
                    })
                    .fold(0.0, f32::max);
                if *known || self.crisp { best.floor() } else { best }
            }
        }
    }
}
