//! Which kind each entity has, and which entities each relation can reach.
//!
//! An *end* is the set of entities that a directed relation reaches in training. Ends that overlap have one kind. A few
//! strays do not count as overlap, so a misplaced edge cannot fuse two kinds; they join the range of their end alone.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Directed, Direction, EntityId, Graph, RangeKinds, Split};

/// Whether `count` of an end's `size` entities are more than strays.
fn substantial(count: usize, size: usize) -> bool {
    count > 32 || 20 * count >= size
}

struct End {
    directed: Directed,
    /// Each entity with its number of edges there.
    members: Vec<(EntityId, usize)>,
}

/// The largest come first.
fn ends(graph: &Graph) -> Vec<End> {
    let members = |directed: Directed| {
        let rows = graph.rows(directed.inverse()).map(|row| (row.head, row.up_to(graph.given()).len()));
        rows.filter(|&(_, edges)| edges > 0).collect()
    };
    let mut ends: Vec<End> = graph.directions().map(|directed| End { directed, members: members(directed) }).collect();
    ends.sort_by_key(|end| Reverse(end.members.len()));
    ends
}

/// Fills in the graph's kinds and ranges, preferring the `declared` kinds.
pub(super) fn assign(graph: &mut Graph, declared: &[Option<&str>]) {
    let ends = ends(graph);
    let declared = &one_spelling(declared);
    let groups = group_entities(graph, &ends);
    let group_names = name_groups(graph, &ends, &groups, declared);
    let names: Vec<&str> =
        declared.iter().zip(&groups).map(|(kind, group)| kind.unwrap_or(&group_names[group])).collect();
    let kind_names: Vec<String> = tally(names.iter().copied()).into_keys().map(String::from).collect();
    let kinds: Vec<u32> =
        names.iter().map(|&name| kind_names.partition_point(|other| other.as_str() < name) as u32).collect();
    (graph.kinds, graph.kind_names) = (kinds.into(), kind_names);
    assign_ranges(graph);
}

/// Fills in the ranges of a graph that has its kinds.
pub(super) fn assign_ranges(graph: &mut Graph) {
    let (ends, kinds) = (ends(graph), graph.kinds.clone());
    let mut trained = vec![Vec::new(); graph.kind_names.len()];
    for entity in graph.entities().filter(|&entity| graph.degree(entity, Split::Train) > 0) {
        trained[kinds[entity.index()] as usize].push(entity);
    }
    let mut ends_by_kinds: BTreeMap<Vec<u32>, Vec<&End>> = BTreeMap::new();
    for end in &ends {
        let counts = tally(end.members.iter().map(|(entity, _)| kinds[entity.index()]));
        let reached = counts.into_iter().filter(|&(_, count)| substantial(count, end.members.len()));
        ends_by_kinds.entry(reached.map(|(kind, _)| kind).collect()).or_default().push(end);
    }
    let mut ranges = Vec::new();
    for (reached, ends) in ends_by_kinds {
        let mut range: Vec<EntityId> = reached.iter().flat_map(|&kind| &trained[kind as usize]).copied().collect();
        for end in ends {
            range.extend(
                end.members.iter().map(|member| member.0).filter(|entity| !reached.contains(&kinds[entity.index()])),
            );
            let relation = &mut graph.relations[end.directed.relation.index()];
            relation.ranges[end.directed.direction as usize] = ranges.len();
            if relation.symmetric {
                relation.ranges = [ranges.len(); 2];
            }
        }
        range.sort_unstable();
        range.dedup();
        ranges.push(range);
        graph.range_kinds.push(RangeKinds(reached));
    }
    graph.ranges = ranges.into_iter().collect();
}

/// Gives kinds that differ only in letter case or a final period the most common of their spellings.
fn one_spelling<'a>(declared: &[Option<&'a str>]) -> Vec<Option<&'a str>> {
    let mut spellings: Vec<(&str, usize)> = tally(declared.iter().flatten().copied()).into_iter().collect();
    spellings.sort_by_key(|&(_, count)| Reverse(count));
    let mut by_plain = BTreeMap::new();
    let mut usual = |kind: &'a str| *by_plain.entry(kind.trim_end_matches('.').to_lowercase()).or_insert(kind);
    let usual: BTreeMap<&str, &str> = spellings.into_iter().map(|(kind, _)| (kind, usual(kind))).collect();
    declared.iter().map(|kind| kind.map(|kind| usual[kind])).collect()
}

fn tally<T: Ord>(items: impl Iterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}

fn most_common<T: Ord>(items: impl Iterator<Item = T>) -> Option<(T, usize)> {
    tally(items).into_iter().min_by_key(|&(_, count)| Reverse(count))
}

/// For each entity, the group of ends in which it has the most edges. A group is known by its largest end.
fn group_entities(graph: &Graph, ends: &[End]) -> Vec<usize> {
    let mut group_of_end: Vec<usize> = (0..ends.len()).collect();
    let mut first_end: Vec<Option<usize>> = vec![None; graph.entity_count()];
    for (at, end) in ends.iter().enumerate() {
        let counts = tally(end.members.iter().filter_map(|(entity, _)| Some(group_of_end[first_end[entity.index()]?])));
        let most = counts.values().copied().max();
        // Where a relation's end has few entities, one stray is a large share of them. So only the commonest kind counts with so few.
        let joins = |count: usize| substantial(count, end.members.len()) && (count > 2 || Some(count) == most);
        let joined: Vec<usize> = counts.iter().filter(|&(_, &count)| joins(count)).map(|(&group, _)| group).collect();
        if let Some(&largest) = joined.first() {
            group_of_end[..at].iter_mut().filter(|group| joined.contains(group)).for_each(|group| *group = largest);
            group_of_end[at] = largest;
        }
        for (entity, _) in &end.members {
            first_end[entity.index()].get_or_insert(at);
        }
    }

    let mut votes: Vec<Vec<(usize, usize)>> = vec![Vec::new(); graph.entity_count()];
    for (end, &group) in ends.iter().zip(&group_of_end) {
        // Held-out edges do not decide which kinds there are. They only give a kind to an entity that has no other edge.
        for row in graph.rows(end.directed.inverse()) {
            let (votes, edges) = (&mut votes[row.head.index()], row.only(Split::Train).len());
            match votes.iter_mut().find(|vote| vote.0 == group) {
                Some(vote) => vote.1 += edges,
                None => votes.push((group, edges)),
            }
        }
    }
    let winner = |votes: &Vec<(usize, usize)>| votes.iter().min_by_key(|vote| Reverse(vote.1)).map_or(0, |vote| vote.0);
    votes.iter().map(winner).collect()
}

/// Names each group by its members' declared kind, else by their ids' prefix, else by its largest end.
fn name_groups(graph: &Graph, ends: &[End], groups: &[usize], declared: &[Option<&str>]) -> BTreeMap<usize, String> {
    let mut members: BTreeMap<usize, Vec<EntityId>> = BTreeMap::new();
    graph.entities().zip(groups).for_each(|(entity, &group)| members.entry(group).or_default().push(entity));
    let mut names: BTreeMap<usize, String> = BTreeMap::new();
    for (&group, members) in &members {
        let prefix = |&entity: &EntityId| graph.id(entity).split_once(':').map(|(prefix, _)| prefix);
        let by_declaration = most_common(members.iter().filter_map(|entity| declared[entity.index()]));
        let by_prefix = most_common(members.iter().filter_map(prefix)).filter(|&(prefix, count)| {
            10 * count >= 9 * members.len()
                && !prefix.is_empty()
                && !prefix.starts_with("http")
                && !names.values().any(|name| name == prefix)
        });
        let name = by_declaration.or(by_prefix).map(|(name, _)| name.to_owned()).unwrap_or_else(|| {
            let Directed { relation, direction } = ends[group].directed;
            match direction {
                _ if 10 * members.len() > 9 * graph.entity_count() && !names.values().any(|name| name == "entity") => {
                    "entity".into()
                }
                Direction::Forward => format!("tail of {}", graph.relation(relation).name),
                Direction::Backward => format!("head of {}", graph.relation(relation).name),
            }
        });
        names.insert(group, name);
    }
    names
}
