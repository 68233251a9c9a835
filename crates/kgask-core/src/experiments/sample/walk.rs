//! Filling a template's blanks by a walk that starts on a held-out edge, so that the query is likely to need one.

use rand::seq::IndexedRandom;

use crate::answering::query::{Filling, Place, Slot, Template};
use crate::base::random::Rng;
use crate::graph::{Directed, Direction, EntityId, Graph, Lists, RelationId, Split};

pub(super) struct Walker<'a> {
    graph: &'a Graph,
    split: Split,
    forward_only: bool,
    /// For each entity, the indexes of the directed relations that leave it in the splits up to `split`.
    exits: Lists<u32>,
    /// For each directed relation, the heads that have an edge in `split`.
    held_out: Vec<Vec<EntityId>>,
}

fn directed(index: u32) -> Directed {
    if index.is_multiple_of(2) { RelationId(index / 2).forward() } else { RelationId(index / 2).backward() }
}

impl<'a> Walker<'a> {
    pub fn new(graph: &'a Graph, split: Split, forward_only: bool) -> Self {
        let mut exits = vec![Vec::new(); graph.entity_count()];
        let mut held_out = vec![Vec::new(); 2 * graph.relations().len()];
        for (index, heads) in (0..).zip(&mut held_out) {
            for row in graph.rows(directed(index)).filter(|row| !row.up_to(split).is_empty()) {
                exits[row.head.index()].push(index);
                heads.extend((!row.only(split).is_empty()).then_some(row.head));
            }
        }
        Self { graph, split, forward_only, exits: exits.into_iter().collect(), held_out }
    }

    /// Whether the slot can have `relation` from its first end to its second.
    fn allows(&self, slot: &Slot, relation: Directed) -> bool {
        match slot.relation {
            Some(named) => relation == named.forward(),
            None => {
                relation.direction == Direction::Forward
                    || !self.forward_only && self.graph.canonical(relation) == relation
            }
        }
    }

    /// Each slot outside `not` that can hold a held-out edge, with the relations by which it can.
    pub fn starts(&self, template: &Template) -> Vec<(usize, Vec<Directed>)> {
        let held_out =
            || (0..).zip(&self.held_out).filter(|(_, heads)| !heads.is_empty()).map(|(index, _)| directed(index));
        let positive = template.slots.iter().enumerate().filter(|(_, slot)| !slot.negated);
        let starts =
            positive.map(|(at, slot)| (at, held_out().filter(|&it| self.allows(slot, it)).collect::<Vec<_>>()));
        starts.filter(|(_, relations)| !relations.is_empty()).collect()
    }

    /// Draws a relation, then an entity, at each step, so that rare relations get their turn. `None` at a dead end.
    pub fn walk(&self, template: &Template, starts: &[(usize, Vec<Directed>)], random: &mut Rng) -> Option<Filling> {
        let given = |place: &Place| if let Place::Entity(entity) = place { Some(*entity) } else { None };
        let mut entities: Vec<Option<EntityId>> = template.places.iter().map(given).collect();
        let mut relations: Vec<Option<Directed>> = vec![None; template.slots.len()];

        let (first, choices) = starts.choose(random)?;
        let (relation, [from, to]) = (*choices.choose(random)?, template.slots[*first].ends);
        let (step, from, to) =
            if entities[to].is_some() { (relation.inverse(), to, from) } else { (relation, from, to) };
        let head = *entities[from].get_or_insert(*self.held_out[step.index()].choose(random)?);
        entities[to].get_or_insert(*self.graph.row(step, head)?.only(self.split).choose(random)?);
        relations[*first] = Some(relation);

        while let Some((slot, relation)) = (template.slots.iter().zip(&mut relations))
            .find(|(slot, relation)| relation.is_none() && slot.ends.iter().any(|&end| entities[end].is_some()))
        {
            let goes_back = entities[slot.ends[0]].is_none();
            let [from, to] = if goes_back { [slot.ends[1], slot.ends[0]] } else { slot.ends };
            let (head, along) = (entities[from]?, |step: Directed| if goes_back { step.inverse() } else { step });
            if let (Some(named), true, Some(_)) = (slot.relation, slot.negated, entities[to]) {
                *relation = Some(named.forward());
                continue;
            }
            let closes = |step: Directed| {
                entities[to]
                    .is_none_or(|tail| self.graph.row(step, head).is_some_and(|row| row.contains(tail, self.split)))
            };
            let exits = self.exits.get(head.index()).iter().map(|&index| directed(index));
            let steps: Vec<Directed> = exits.filter(|&step| self.allows(slot, along(step)) && closes(step)).collect();
            let step = *steps.choose(random)?;
            entities[to].get_or_insert(*self.graph.tails(step, head, self.split).choose(random)?);
            *relation = Some(along(step));
        }
        Some(Filling {
            entities: entities.into_iter().collect::<Option<_>>()?,
            relations: relations.into_iter().collect::<Option<_>>()?,
        })
    }
}
