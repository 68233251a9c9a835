//! Following a route over the known edges, breadth first.

use hashbrown::HashMap;

use super::budget::cost;
use super::{Budget, Scored, Scores};
use crate::answering::query::{Automaton, Lengths, Route};
use crate::graph::{Directed, EntityId, Triple};
use crate::learning::model::Truth;

#[derive(Clone, Copy)]
pub(super) struct Walker<'a> {
    pub truth: Truth<'a>,
    pub budget: &'a Budget,
    pub route: &'a Route,
    /// The end of the route that it walks to: 0 for the head, and 1 for the tail.
    pub toward: usize,
}

/// The end of a path, which the visits before it spell out.
#[derive(Clone, Copy)]
struct Visit {
    entity: EntityId,
    state: u32,
    /// Its edges.
    length: u32,
    /// The place of the visit before it.
    before: u32,
}

/// A set of small numbers, one bit each.
struct Bits(Vec<u64>);

impl Bits {
    fn new(count: usize, budget: &Budget) -> Self {
        budget.spend(count / 256);
        Self(vec![0; count.div_ceil(64)])
    }

    /// Whether it was new.
    fn insert(&mut self, number: usize) -> bool {
        let (word, bit) = (&mut self.0[number / 64], 1 << (number % 64));
        let is_new = *word & bit == 0;
        *word |= bit;
        is_new
    }
}

/// One search in progress.
struct Search {
    /// The queue, and all that has left it.
    visits: Vec<Visit>,
    /// How many of those have been followed further.
    followed: usize,
    /// For each entity that is reached, the place of the first visit that ends a whole path there.
    arrivals: Vec<u32>,
    has_arrival: Bits,
    /// Each entity with each state, unless the route is a trail.
    is_visited: Bits,
    /// For a trail that may be short: the first edges by which each entity has been visited, as places of visits.
    first_edges: HashMap<EntityId, [Option<u32>; 2]>,
}

impl<'a> Walker<'a> {
    /// For each entity, the best score among the sources that lead to it. They come best first.
    pub fn spread(self, sources: &[Scored]) -> Scores {
        let (mut search, mut reached) = (self.search(), Vec::new());
        for source in sources {
            // An entity that was reached from a better source need not be visited again. That is not so where no edge
            // may be used twice, because the edges that are left then depend on the source.
            search.visits.clear();
            search.followed = 0;
            search.first_edges.clear();
            self.start(&mut search, source.entity);
            while self.advance(&mut search) {}
            for arrival in search.arrivals.drain(..) {
                reached.push(Scored { entity: search.visits[arrival as usize].entity, score: source.score });
            }
        }
        self.budget.spend(reached.len() * cost::LOOKUP);
        Scores::best_of_each(reached)
    }

    /// The edges of a shortest path from the head to the tail, if there is one.
    pub fn path(self, ends: [EntityId; 2]) -> Option<Vec<Triple>> {
        // One direction may fan out far more than the other, so both search by turns.
        let walkers = [0, 1].map(|toward| Self { toward, ..self });
        let mut searches = walkers.map(|walker| {
            let mut search = walker.search();
            walker.start(&mut search, ends[1 - walker.toward]);
            search
        });
        loop {
            let toward = usize::from(searches[1].visits.len() <= searches[0].visits.len());
            let (walker, search) = (walkers[toward], &mut searches[toward]);
            let visits = &search.visits;
            if let Some(arrival) = search.arrivals.drain(..).find(|&at| visits[at as usize].entity == ends[toward]) {
                let mut edges: Vec<Triple> = walker.edges_back_from(visits, arrival).collect();
                if toward == 1 {
                    edges.reverse();
                }
                return Some(edges);
            }
            if !walker.advance(search) {
                return None;
            }
        }
    }

    fn automaton(self) -> &'a Automaton {
        &self.route.toward[self.toward]
    }

    fn search(self) -> Search {
        let entities = self.truth.graph.entity_count();
        let states = if self.route.trail.is_some() { 0 } else { self.automaton().states.len() };
        Search {
            visits: Vec::new(),
            followed: 0,
            arrivals: Vec::new(),
            has_arrival: Bits::new(entities, self.budget),
            is_visited: Bits::new(entities * states, self.budget),
            first_edges: HashMap::new(),
        }
    }

    fn start(self, search: &mut Search, entity: EntityId) {
        self.visit(search, Visit { entity, state: 0, length: 0, before: 0 });
    }

    /// Follows the edges from the next visit in the queue. False if there is none, or no budget.
    fn advance(self, search: &mut Search) -> bool {
        let (place, states) = (search.followed as u32, &self.automaton().states);
        let Some(&here) = search.visits.get(search.followed) else { return false };
        search.followed += 1;
        if self.route.trail.is_some_and(|lengths| here.length as usize >= lengths.most) {
            return true;
        }
        for &state in &states[here.state as usize].next {
            let step = states[state].entered_by.expect("nothing leads to the start");
            let mut steps = cost::LOOKUP;
            for entity in self.truth.known_tails(step, here.entity) {
                steps += cost::ENTRY;
                let visit = Visit { entity, state: state as u32, length: here.length + 1, before: place };
                if self.admits(step, here.entity, entity) {
                    self.visit(search, visit);
                }
            }
            if !self.budget.affords(steps) {
                return false;
            }
        }
        true
    }

    fn admits(self, step: Directed, from: EntityId, to: EntityId) -> bool {
        self.route.filter.as_ref().is_none_or(|filter| {
            self.budget.spend(2 * cost::LOOKUP);
            filter.admits(self.truth.graph, step.triple(from, to), || self.budget.spend(cost::RECORD_BLOCK))
        })
    }

    fn visit(self, search: &mut Search, visit: Visit) {
        let (states, length) = (&self.automaton().states, visit.length as usize);
        let (goes_on, may_end) = match self.route.trail {
            None if !search.is_visited.insert(visit.entity.index() * states.len() + visit.state as usize) => return,
            None => (true, states[visit.state as usize].is_final),
            Some(_) if length > 0 && self.repeats_an_edge(&search.visits, visit) => return,
            Some(lengths) => {
                (length < lengths.most && self.is_worth_following(search, visit, lengths), length >= lengths.least)
            }
        };
        let arrives = may_end && search.has_arrival.insert(visit.entity.index());
        if arrives {
            search.arrivals.push(search.visits.len() as u32);
        }
        if arrives || goes_on {
            self.budget.spend(if self.route.trail.is_some() { cost::KEPT } else { cost::ENTRY });
            search.visits.push(visit);
        }
    }

    /// A trail that may be short reaches each entity by a shortest path, which repeats no edge. Only the way back to its
    /// start needs more: a path that began by another edge than it ends with. Two first edges for each entity ensure one.
    fn is_worth_following(self, search: &mut Search, visit: Visit, lengths: Lengths) -> bool {
        if lengths.least > 1 || visit.length == 0 {
            return true;
        }
        let (mut first, mut before) = (search.visits.len() as u32, visit.before);
        while before != 0 {
            (first, before) = (before, search.visits[before as usize].before);
        }
        let earlier = search.first_edges.entry(visit.entity).or_default();
        let is_new = !earlier.contains(&Some(first)) && visit.entity != search.visits[0].entity;
        let Some(free) = earlier.iter_mut().find(|slot| slot.is_none()).filter(|_| is_new) else { return false };
        *free = Some(first);
        true
    }

    fn repeats_an_edge(self, visits: &[Visit], visit: Visit) -> bool {
        let graph = self.truth.graph;
        self.budget.spend(visit.length as usize * 4 * cost::ENTRY);
        let new = graph.stored(self.edge_into(visits, visit));
        self.edges_back_from(visits, visit.before).any(|edge| graph.stored(edge) == new)
    }

    fn edge_into(self, visits: &[Visit], visit: Visit) -> Triple {
        let step = self.automaton().states[visit.state as usize].entered_by.expect("it is no start");
        step.triple(visits[visit.before as usize].entity, visit.entity)
    }

    /// The edges of the path that ends with the visit at this place, last first.
    fn edges_back_from(self, visits: &[Visit], place: u32) -> impl Iterator<Item = Triple> {
        let back = std::iter::successors(Some(visits[place as usize]), |visit| Some(visits[visit.before as usize]));
        back.take_while(|visit| visit.length > 0).map(move |visit| self.edge_into(visits, visit))
    }
}
