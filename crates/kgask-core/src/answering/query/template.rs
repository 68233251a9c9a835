//! A query with blanks: `_` for any relation or entity, and `_name` for an entity that is the same wherever it stands.

use super::lexer::{Token, tokens};
use super::route_syntax::RouteSyntax;
use super::syntax::{Argument, Expression, Spanned, parse_tokens};
use super::{Fault, Span, quote_entity, quote_relation};
use crate::base::limits;
use crate::base::setting::Setting;
use crate::base::words::counted;
use crate::graph::{Directed, Direction, EntityId, Graph, RelationId};
use crate::{Error, Result};

/// What stands at an end of an atom.
#[derive(Clone, PartialEq)]
pub(crate) enum Place {
    Variable(String),
    /// An entity to be drawn, by its name or by where it stands.
    Blank(String),
    Entity(EntityId),
    /// A set, by where it stands.
    Other(usize),
}

pub(crate) struct Slot {
    /// `None` for a blank, which may be followed either way.
    pub relation: Option<RelationId>,
    /// Indexes into [`Template::places`].
    pub ends: [usize; 2],
    pub negated: bool,
    /// The same for atoms that are parts of one `and` or `or`, and so can change places.
    group: usize,
    span: Span,
    arguments: [Span; 2],
}

/// The answer is place 0.
pub(crate) struct Template {
    text: String,
    pub places: Vec<Place>,
    pub slots: Vec<Slot>,
    /// The blanks in comparisons, with their places.
    compared: Vec<(Span, usize)>,
}

/// A value for each place, and a relation for each slot that leads from its first end to its second.
pub(crate) struct Filling {
    pub entities: Vec<EntityId>,
    pub relations: Vec<Directed>,
}

impl Template {
    pub fn parse(text: &str, graph: &Graph) -> Result<Self> {
        if text.len() > limits::QUERY_BYTES {
            return Err(Error::setting(
                Setting::Templates,
                format!("it is longer than {}", counted(limits::QUERY_BYTES, "byte")),
            ));
        }
        let read = || {
            let mut tokens = tokens(text)?;
            for at in 1..tokens.len() {
                if let [(Token::Word(word), _), (next, _)] = &tokens[at - 1..=at]
                    && word.starts_with('_')
                    && *next != Token::Mark("(")
                {
                    tokens[at - 1].0 = Token::List(word.clone());
                }
            }
            let statement = parse_tokens(text, tokens, graph)?;
            let Some((answer, answer_span)) = statement.only_variable().cloned() else {
                return Fault::at(&(0..text.len()), "a template has one answer variable, and no order or limit");
            };
            let mut template = Self {
                text: text.into(),
                places: vec![Place::Variable(answer)],
                slots: Vec::new(),
                compared: Vec::new(),
            };
            template.add(&statement.body, graph, false, 0)?;
            if let Some((span, _)) =
                template.compared.iter().find(|(_, place)| !template.slots.iter().any(|slot| slot.ends.contains(place)))
            {
                return Fault::at(
                    span,
                    "a blank in a comparison needs a name, such as _drug, that stands in a relation too",
                );
            }
            let reached = |known: &[usize]| -> Vec<usize> {
                template
                    .slots
                    .iter()
                    .filter(|slot| slot.ends.iter().any(|end| known.contains(end)))
                    .flat_map(|slot| slot.ends)
                    .collect()
            };
            let joined = template.slots.iter().fold(vec![0], |known, _| reached(&known));
            if let Some(apart) = template.slots.iter().find(|slot| !joined.contains(&slot.ends[0])) {
                let span = if joined.is_empty() { &answer_span } else { &apart.span };
                return Fault::at(span, "in a template, a chain of relations must link every part to the answer");
            }
            if template.slots.iter().all(|slot| slot.negated) {
                return Fault::at(&(0..text.len()), "a template needs a relation outside `not`");
            }
            Ok(template)
        };
        read().map_err(|fault| fault.in_query(text))
    }

    fn add(&mut self, expression: &Expression, graph: &Graph, negated: bool, group: usize) -> Result<(), Fault> {
        match expression {
            Expression::And(parts) | Expression::Or(parts) => {
                let group = group * 31 + 1 + self.slots.len();
                parts.iter().try_for_each(|part| self.add(part, graph, negated, group % (1 << 32)))?;
            }
            Expression::Not(inner) => self.add(inner, graph, !negated, group)?,
            Expression::Test { other: other @ (Argument::List(_), span), .. } => {
                let place = self.place(other, graph, None)?;
                self.compared.push((span.clone(), place));
            }
            Expression::Test { .. } | Expression::Property { .. } => {}
            Expression::Atom {
                route: (RouteSyntax::Relation((name, name_span)), _),
                arguments,
                condition: None,
                span,
                ..
            } => {
                let named = (&self.text[name_span.clone()] != "_").then(|| graph.find_relation(name));
                let relation = named.transpose().map_err(Fault::of(name_span))?;
                let ends = [
                    self.place(&arguments[0], graph, relation.map(RelationId::backward))?,
                    self.place(&arguments[1], graph, relation.map(RelationId::forward))?,
                ];
                let arguments = arguments.each_ref().map(|(_, span)| span.clone());
                self.slots.push(Slot { relation, ends, negated, group, span: span.clone(), arguments });
            }
            Expression::Atom { span, .. } => return Fault::at(span, "a template takes plain relations only"),
        }
        Ok(())
    }

    fn place(
        &mut self,
        (argument, span): &Spanned<Argument>,
        graph: &Graph,
        end: Option<Directed>,
    ) -> Result<usize, Fault> {
        let place = match argument {
            Argument::Variable(name) => Place::Variable(name.clone()),
            Argument::List(_) if self.text[span.clone()].starts_with('$') => {
                return Fault::at(span, "a template takes no lists; write the entities as a {set}");
            }
            Argument::List(name) => Place::Blank(if name == "_" { span.start.to_string() } else { name.clone() }),
            Argument::Entity(text) => Place::Entity(graph.find_entity(text, end.as_slice()).map_err(Fault::of(span))?),
            Argument::Set(_) => Place::Other(span.start),
        };
        Ok(self.places.iter().position(|other| *other == place).unwrap_or_else(|| {
            self.places.push(place);
            self.places.len() - 1
        }))
    }

    /// The query, and a text that is the same for all queries that differ only in the order of their parts. `None` if
    /// an atom stands twice.
    pub fn fill(&self, graph: &Graph, filling: &Filling) -> Option<(String, String)> {
        let written = |place: usize, span: &Span| match self.places[place] {
            Place::Blank(_) => quote_entity(graph.id(filling.entities[place])),
            _ => self.text[span.clone()].into(),
        };
        let mut pieces: Vec<(&Span, String)> = Vec::new();
        let mut key = Vec::new();
        for (slot, directed) in self.slots.iter().zip(&filling.relations) {
            let mut ends = [0, 1].map(|end| written(slot.ends[end], &slot.arguments[end]));
            if directed.direction == Direction::Backward {
                ends.reverse();
            }
            let atom = format!("{}({}, {})", quote_relation(&graph.relation(directed.relation).name), ends[0], ends[1]);
            if pieces.iter().any(|(_, earlier)| *earlier == atom) {
                return None;
            }
            key.push(format!("{} {} {atom}", slot.group, slot.negated));
            pieces.push((&slot.span, atom));
        }
        pieces.extend(self.compared.iter().map(|(span, place)| (span, written(*place, span))));
        pieces.sort_by_key(|(span, _)| span.start);
        let (mut query, mut copied) = (String::new(), 0);
        for (span, piece) in pieces {
            query.extend([&self.text[copied..span.start], &piece]);
            copied = span.end;
        }
        key.sort_unstable();
        Some((query + &self.text[copied..], key.concat()))
    }
}
