//! The entities and the known edges that meet a condition.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::properties::{Owner, Properties};
use super::{Comparison, Condition, EntityId, Graph, Literal, RelationId, Triple, Value, ascending, closest};
use crate::{Error, Result};

/// Something that an entity has.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Field {
    Id,
    Name,
    Kind,
    /// By its place among the columns.
    Property(usize),
}

/// A name without its prefix, its letter case and the marks between its words, so that `SideEffect` finds `Side Effect`.
pub(crate) fn plain_spelling(name: &str) -> String {
    let last = name.rsplit(['/', '#', ':']).next().unwrap_or(name);
    last.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Properties {
    /// The place of the property of the `owners` that has this name.
    fn find(&self, name: &str, owners: &str, built_in: &[&str]) -> Result<usize> {
        let found = self.columns.iter().position(|column| column.name == name && column.count > 0);
        found.ok_or_else(|| {
            let names = built_in.iter().copied().chain(self.columns().map(|column| &column.name[..]));
            let names: Vec<String> = names.map(String::from).collect();
            let hint = match closest(name, names.iter().map(String::as_str)) {
                _ if names.is_empty() => "; they have none at all".into(),
                hint if hint.is_empty() => format!("; they have {}", crate::base::words::some(&names)),
                hint => hint,
            };
            Error::Name(format!("the graph's {owners} have no property {name:?}{hint}"))
        })
    }
}

fn no_number(name: &str) -> Error {
    Error::Name(format!("the values of {name} are text, which cannot be compared with a number"))
}

impl Graph {
    /// An entity's property, or else its `id`, `name` or `kind`. With `:` before them, those are never a property.
    pub(crate) fn find_field(&self, name: &str) -> Result<Field> {
        let is_property = self.entity_properties.columns().any(|column| column.name == name);
        match name.strip_prefix(':').unwrap_or(name) {
            "id" if !is_property => Ok(Field::Id),
            "name" if !is_property => Ok(Field::Name),
            "kind" if !is_property => Ok(Field::Kind),
            _ => self.entity_properties.find(name, "entities", &["id", "name", "kind"]).map(Field::Property),
        }
    }

    /// The kind with this name, or else the only one that differs from it just in its spelling.
    pub(crate) fn find_kind(&self, name: &str) -> Result<usize> {
        if let Some(kind) = self.kind_names.iter().position(|own| own == name) {
            return Ok(kind);
        }
        let plain = plain_spelling(name);
        let alike: Vec<usize> =
            (0..self.kind_names.len()).filter(|&kind| plain_spelling(&self.kind_names[kind]) == plain).collect();
        if let [only] = alike[..] {
            return Ok(only);
        }
        let hint = closest(name, self.kind_names.iter().map(String::as_str));
        let hint = if hint.is_empty() { "; `kgask schema` lists them" } else { &hint };
        Err(Error::Name(format!("no kind is called {name:?}{hint}")))
    }

    /// The entities of one kind, ascending.
    pub(crate) fn members(&self, kind: usize) -> &Arc<[EntityId]> {
        let by_kind = self.derived.members.get_or_init(|| {
            let mut by_kind = vec![Vec::new(); self.kind_names.len()];
            for entity in self.entities() {
                by_kind[self.kinds[entity.index()] as usize].push(entity);
            }
            by_kind.into_iter().map(Arc::from).collect()
        });
        &by_kind[kind]
    }

    /// The value of one of an entity's properties.
    pub(crate) fn property(&self, entity: EntityId, column: usize) -> Option<Value> {
        let values = self.values_of_property(column);
        let first = values.partition_point(|own| own.entity < entity);
        let own = values[first..].iter().take_while(|own| own.entity == entity);
        let mut found: Vec<Value> = own.filter_map(|own| self.entity_properties.value(column, &own.text)).collect();
        if found.len() > 1 { Some(Value::Several(found)) } else { found.pop() }
    }

    fn values_of_property(&self, column: usize) -> &[Held] {
        let properties = &self.entity_properties;
        let columns = self.derived.values.get_or_init(|| vec![OnceLock::new(); properties.columns.len()]);
        columns[column].get_or_init(|| {
            let mut values = Vec::new();
            for block in 0..properties.firsts.len() {
                properties.visit_block(block, &[column], |[entity, ..], texts| {
                    if !texts[0].is_empty() && (entity as usize) < self.entity_count() {
                        values.push(Held { entity: EntityId(entity), text: texts[0].into() });
                    }
                });
            }
            values.sort();
            values.dedup();
            values
        })
    }

    /// The ascending entities whose field meets the comparison. Of several values, one is enough.
    ///
    /// Those that are not `relevant` may be left out, which spares a look at each entity.
    pub(crate) fn entities_where(
        &self,
        name: &str,
        comparison: &Comparison,
        relevant: Option<&[EntityId]>,
    ) -> Result<Arc<[EntityId]>> {
        let field = self.find_field(name)?;
        let is_numeric = matches!(field, Field::Property(column) if self.entity_properties.columns[column].numeric);
        if comparison.orders_numbers() && !is_numeric {
            return Err(no_number(name));
        }
        let holds = |value: &str| comparison.holds(value) == Some(true);
        let those = |meets: &dyn Fn(EntityId) -> bool| -> Vec<EntityId> {
            match relevant {
                Some(entities) => entities.iter().copied().filter(|&entity| meets(entity)).collect(),
                None => self.entities().filter(|&entity| meets(entity)).collect(),
            }
        };
        let found: Vec<EntityId> = match (field, comparison.wanted_texts()) {
            (Field::Id, Some(ids)) => ids.into_iter().filter_map(|id| self.entity_with_id(id)).collect(),
            (Field::Name, Some(names)) => names.into_iter().flat_map(|name| self.entities_named(name)).collect(),
            (Field::Kind, Some(names)) => {
                let kinds: Vec<usize> = names.into_iter().map(|name| self.find_kind(name)).collect::<Result<_>>()?;
                if let [only] = kinds[..] {
                    return Ok(Arc::clone(self.members(only)));
                }
                kinds.into_iter().flat_map(|kind| self.members(kind).iter().copied()).collect()
            }
            (Field::Id, None) if matches!(comparison, Comparison::Unequal(Literal::Text(id)) if id.is_empty()) => {
                those(&|_| true)
            }
            (Field::Id, None) => those(&|entity| holds(self.id(entity))),
            (Field::Name, None) => those(&|entity| holds(self.name(entity))),
            (Field::Kind, None) if let Comparison::Unequal(Literal::Text(name)) = comparison => {
                let kind = self.find_kind(name)? as u32;
                those(&|entity| self.kinds[entity.index()] != kind)
            }
            (Field::Kind, None) => {
                let admitted: Vec<bool> = self.kind_names.iter().map(|kind| holds(kind)).collect();
                those(&|entity| admitted[self.kinds[entity.index()] as usize])
            }
            (Field::Property(column), _) => {
                let mut meets = vec![holds(""); self.entity_count()];
                for own in self.values_of_property(column).chunk_by(|a, b| a.entity == b.entity) {
                    meets[own[0].entity.index()] = own.iter().any(|held| holds(&held.text));
                }
                those(&|entity| meets[entity.index()])
            }
        };
        Ok(ascending(found))
    }
}

/// One value that an entity has for some property.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Held {
    entity: EntityId,
    text: Box<str>,
}

/// A condition on known edges. An edge meets it if one of its records does, or if it has none and no values would.
#[derive(Debug)]
pub(crate) struct EdgeFilter {
    condition: Condition,
    /// The column of each of the condition's names.
    columns: Vec<usize>,
    holds_without_values: bool,
    /// The blocks that hold the records of the relations.
    blocks: Range<usize>,
    /// For each of those that has been read: its records' owners, ascending, and whether each meets the condition.
    verdicts: Vec<OnceLock<Box<[Verdict]>>>,
}

#[derive(Debug)]
struct Verdict {
    owner: Owner,
    meets: bool,
}

impl EdgeFilter {
    /// For edges of the `relations`.
    pub fn new(graph: &Graph, condition: Condition, relations: &[RelationId]) -> Result<Self> {
        let properties = &graph.edge_properties;
        let mut columns = Vec::new();
        for (at, name) in condition.names().iter().enumerate() {
            let column = properties.find(name, "edges", &[])?;
            if condition.orders_numbers(at) && !properties.columns[column].numeric {
                return Err(no_number(name));
            }
            columns.push(column);
        }
        let numbers = || relations.iter().map(|relation| relation.0);
        let (first, last) = (numbers().min().unwrap_or(0), numbers().max().unwrap_or(0));
        let blocks = properties.blocks_between([first, 0, 0], [last, u32::MAX, u32::MAX]);
        Ok(Self {
            holds_without_values: condition.holds(&|_| "") == Ok(true),
            verdicts: blocks.clone().map(|_| OnceLock::new()).collect(),
            condition,
            columns,
            blocks,
        })
    }

    /// Whether a known edge meets the condition. It calls `on_read` for each block that it is the first to need.
    pub fn admits(&self, graph: &Graph, edge: Triple, on_read: impl Fn()) -> bool {
        let (properties, owner, mut has_record) = (&graph.edge_properties, graph.stored(edge).owner(), false);
        for block in properties.blocks_between(owner, owner).filter(|block| self.blocks.contains(block)) {
            let verdicts = self.verdicts[block - self.blocks.start].get_or_init(|| {
                on_read();
                let mut verdicts = Vec::new();
                properties.visit_block(block, &self.columns, |owner, texts| {
                    verdicts.push(Verdict { owner, meets: self.condition.holds(&|name| texts[name]) == Ok(true) });
                });
                verdicts.into()
            });
            let first = verdicts.partition_point(|verdict| verdict.owner < owner);
            for verdict in verdicts[first..].iter().take_while(|verdict| verdict.owner == owner) {
                if verdict.meets {
                    return true;
                }
                has_record = true;
            }
        }
        !has_record && self.holds_without_values
    }
}
