//! Paths of known edges that fit a pattern, such as `is_a*`, in the form in which they are followed.

use super::Fault;
use super::route_syntax::RouteSyntax;
use crate::graph::{Directed, EdgeFilter, Graph, RelationId};

/// A pattern from the head of an atom to its tail.
#[derive(Debug)]
pub(crate) struct Route {
    /// From the tail to the head, then from the head to the tail: in the order of the terms that they lead to.
    pub toward: [Automaton; 2],
    /// If no edge may come twice: how many a path has.
    pub trail: Option<Lengths>,
    /// What each edge must meet.
    pub filter: Option<EdgeFilter>,
    /// Whether a path can have several edges.
    pub is_long: bool,
    /// As the query writes it.
    pub text: String,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Lengths {
    pub least: usize,
    pub most: usize,
}

/// Glushkov's automaton: it has a state for each relation that the pattern names, and one to start from.
#[derive(Debug)]
pub(crate) struct Automaton {
    /// The first is the start.
    pub states: Vec<State>,
}

#[derive(Debug)]
pub(crate) struct State {
    /// The edge by which it is entered; none for the start.
    pub entered_by: Option<Directed>,
    pub next: Vec<usize>,
    pub is_final: bool,
}

/// The states at which a part of the pattern can begin and end.
struct Fragment {
    first: Vec<usize>,
    last: Vec<usize>,
    may_be_empty: bool,
}

impl Automaton {
    fn new(syntax: &RouteSyntax, graph: &Graph, is_backward: bool) -> Result<Self, Fault> {
        let mut automaton = Self { states: vec![State { entered_by: None, next: Vec::new(), is_final: false }] };
        let whole = automaton.add(syntax, graph, is_backward)?;
        automaton.join(&[0], &whole.first);
        automaton.states[0].is_final = whole.may_be_empty;
        for state in whole.last {
            automaton.states[state].is_final = true;
        }
        Ok(automaton)
    }

    fn join(&mut self, from: &[usize], to: &[usize]) {
        for &state in from {
            let next = &mut self.states[state].next;
            next.extend(to);
            next.sort();
            next.dedup();
        }
    }

    fn add(&mut self, syntax: &RouteSyntax, graph: &Graph, is_backward: bool) -> Result<Fragment, Fault> {
        Ok(match syntax {
            RouteSyntax::Relation((name, span)) => {
                let relation = graph.find_relation(name).map_err(Fault::of(span))?;
                let directed = if is_backward { relation.backward() } else { relation.forward() };
                self.states.push(State { entered_by: Some(directed), next: Vec::new(), is_final: false });
                let own = vec![self.states.len() - 1];
                Fragment { first: own.clone(), last: own, may_be_empty: false }
            }
            RouteSyntax::Inverse(inner) => self.add(inner, graph, !is_backward)?,
            RouteSyntax::Choice(parts) => {
                let mut any = Fragment { first: Vec::new(), last: Vec::new(), may_be_empty: false };
                for part in parts {
                    let part = self.add(part, graph, is_backward)?;
                    any.first.extend(part.first);
                    any.last.extend(part.last);
                    any.may_be_empty |= part.may_be_empty;
                }
                any
            }
            RouteSyntax::Sequence(parts) => {
                let mut all = Fragment { first: Vec::new(), last: Vec::new(), may_be_empty: true };
                for at in 0..parts.len() {
                    let part = &parts[if is_backward { parts.len() - 1 - at } else { at }];
                    let part = self.add(part, graph, is_backward)?;
                    self.join(&all.last, &part.first);
                    if all.may_be_empty {
                        all.first.extend(part.first);
                    }
                    if !part.may_be_empty {
                        all.last.clear();
                    }
                    all.last.extend(part.last);
                    all.may_be_empty &= part.may_be_empty;
                }
                all
            }
            RouteSyntax::Repeat { inner, may_be_empty } => self.repeat(inner, *may_be_empty, graph, is_backward)?,
            RouteSyntax::Trail { inner, least: 0, most: Some(1), .. } => {
                Fragment { may_be_empty: true, ..self.add(inner, graph, is_backward)? }
            }
            RouteSyntax::Trail { span, .. } => {
                return Fault::at(span, "only a whole path of single edges takes a length, as in r{1,3} or [r|^s]{2}");
            }
        })
    }

    fn repeat(
        &mut self,
        inner: &RouteSyntax,
        may_be_empty: bool,
        graph: &Graph,
        is_backward: bool,
    ) -> Result<Fragment, Fault> {
        let inner = self.add(inner, graph, is_backward)?;
        self.join(&inner.last, &inner.first);
        Ok(Fragment { may_be_empty: may_be_empty || inner.may_be_empty, ..inner })
    }

    /// The directed relations that its paths end with.
    pub fn last_steps(&self) -> Vec<Directed> {
        self.states.iter().filter(|state| state.is_final).filter_map(|state| state.entered_by).collect()
    }

    /// Whether each of its paths has exactly one edge.
    pub fn is_one_edge(&self) -> bool {
        !self.states[0].is_final && self.states[1..].iter().all(|state| state.next.is_empty())
    }
}

impl Route {
    pub(super) fn new(syntax: &RouteSyntax, graph: &Graph, text: &str) -> Result<Self, Fault> {
        let both_ways = |syntax: &RouteSyntax, is_inverse: bool| -> Result<[Automaton; 2], Fault> {
            Ok([Automaton::new(syntax, graph, !is_inverse)?, Automaton::new(syntax, graph, is_inverse)?])
        };
        let (whole, is_inverse) =
            if let RouteSyntax::Inverse(inner) = syntax { (&**inner, true) } else { (syntax, false) };
        let (toward, trail) = match whole {
            RouteSyntax::Trail { inner, least, most, .. }
                if let mut toward = both_ways(inner, is_inverse)?
                    && toward[0].is_one_edge() =>
            {
                for automaton in &mut toward {
                    let steps = automaton.states[0].next.clone();
                    automaton.join(&steps, &steps);
                    automaton.states[0].is_final = *least == 0;
                }
                (toward, Some(Lengths { least: *least, most: most.unwrap_or(usize::MAX) }))
            }
            _ => (both_ways(syntax, false)?, None),
        };
        let mut route = Self { is_long: !toward[0].is_one_edge(), toward, trail, filter: None, text: text.into() };
        // The shortest path has no edge twice, unless it must return to its start and can do so the way that it came.
        let is_any_length = |lengths: &mut Lengths| lengths.most == usize::MAX && lengths.least <= 1;
        if route.may_be_empty() || !route.can_turn_back(graph) {
            route.trail.take_if(is_any_length);
        }
        Ok(route)
    }

    /// Whether it leads from each entity to itself by no edge at all.
    pub fn may_be_empty(&self) -> bool {
        self.toward[0].states[0].is_final
    }

    /// The directed relations that it follows from the head to the tail.
    pub fn steps(&self) -> impl Iterator<Item = Directed> {
        self.toward[1].states.iter().filter_map(|state| state.entered_by)
    }

    pub fn relations(&self) -> Vec<RelationId> {
        self.steps().map(|step| step.relation).collect()
    }

    fn can_turn_back(&self, graph: &Graph) -> bool {
        self.steps().any(|step| self.steps().any(|other| graph.canonical(other.inverse()) == graph.canonical(step)))
    }
}
