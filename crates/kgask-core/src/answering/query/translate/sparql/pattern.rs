//! What follows `WHERE`.

use std::collections::BTreeSet;

use spargebra::algebra::{Expression, GraphPattern};
use spargebra::term::{GroundTerm, Variable};

use super::super::compare::Predicate;
use super::super::logic::{End, Logic};
use super::{Meaning, Outcome, Translator, unsupported};
use crate::base::words::some;

/// The variables and blank nodes of a pattern.
#[derive(Clone, Default)]
pub(super) struct Bound {
    /// Those that have a value in each of its solutions.
    pub certain: BTreeSet<String>,
    /// The variables that only one side of a union has.
    pub partial: BTreeSet<String>,
}

impl Bound {
    fn join(&mut self, other: Self) {
        self.certain.extend(other.certain);
        self.partial.extend(other.partial);
        self.partial.retain(|name| !self.certain.contains(name));
    }
}

fn in_scope(pattern: &GraphPattern) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    pattern.on_in_scope_variable(|variable| _ = names.insert(variable.to_string()));
    names
}

impl Translator<'_> {
    pub(super) fn pattern(&mut self, pattern: &GraphPattern) -> Outcome<(Logic, Bound)> {
        let mut bound = Bound::default();
        let logic = match pattern {
            GraphPattern::Bgp { patterns } => {
                Logic::all(patterns.iter().map(|triple| self.triple(triple, &mut bound)).collect::<Outcome<Vec<_>>>()?)
            }
            GraphPattern::Path { subject, path, object } => {
                let ends = [self.end(subject, &mut bound)?, self.end(object, &mut bound)?];
                self.path(path, ends)?
            }
            GraphPattern::Join { .. } => self.join(pattern, &mut bound)?,
            GraphPattern::Filter { inner, .. } if matches!(**inner, GraphPattern::Group { .. }) => {
                return unsupported("HAVING");
            }
            GraphPattern::Filter { expr, inner } => {
                let (logic, bound) = self.pattern(inner)?;
                return Ok((Logic::all([logic, self.filter(expr, true, &bound)?]), bound));
            }
            GraphPattern::Union { left, right } => {
                let [(left, first), (right, second)] = [self.pattern(left)?, self.pattern(right)?];
                bound.certain = &first.certain & &second.certain;
                bound.partial = &(&first.certain ^ &second.certain) | &(&first.partial | &second.partial);
                self.has_repeats = true;
                Logic::any([left, right])
            }
            GraphPattern::Minus { left, right } => {
                let (logic, bound) = self.pattern(left)?;
                return Ok((Logic::all([logic, self.minus(right, &bound)?]), bound));
            }
            GraphPattern::Values { variables, bindings } => self.values(variables, bindings, &mut bound)?,
            GraphPattern::Extend { inner, variable, expression: Expression::NamedNode(iri) } => {
                let (logic, mut bound) = self.pattern(inner)?;
                let value =
                    self.values(std::slice::from_ref(variable), &[vec![Some(iri.clone().into())]], &mut bound)?;
                return Ok((Logic::all([logic, value]), bound));
            }
            GraphPattern::Extend { .. } => {
                return unsupported("BIND or AS of anything but an IRI, a variable or a count");
            }
            GraphPattern::LeftJoin { .. } => return unsupported("OPTIONAL"),
            GraphPattern::Graph { .. } => return unsupported("GRAPH"),
            GraphPattern::Service { .. } => return unsupported("SERVICE"),
            _ => return unsupported("a subquery"),
        };
        Ok((logic, bound))
    }

    /// `VALUES` come last, when the triples have said which variables are literals.
    fn join(&mut self, pattern: &GraphPattern, bound: &mut Bound) -> Outcome<Logic> {
        let (mut pending, mut parts) = (vec![pattern], Vec::new());
        while let Some(next) = pending.pop() {
            match next {
                GraphPattern::Join { left, right } => pending.extend([&**right, &**left]),
                part => parts.push(part),
            }
        }
        parts.sort_by_key(|part| matches!(part, GraphPattern::Values { .. }));
        let mut all = Vec::new();
        for part in parts {
            let (logic, own) = self.pattern(part)?;
            bound.join(own);
            all.push(logic);
        }
        Ok(Logic::all(all))
    }

    /// A pattern whose variables are its own, but for those that are `shared`. Its filters see those that are `outer`.
    fn apart(&mut self, pattern: &GraphPattern, shared: &BTreeSet<String>, outer: Bound) -> Outcome<(Logic, Bound)> {
        let (meanings, has_repeats) = (self.meanings.clone(), self.has_repeats);
        self.meanings.retain(|name, _| shared.contains(name));
        let outer = std::mem::replace(&mut self.outer, outer);
        let translated = self.pattern(pattern);
        (self.meanings, self.outer, self.has_repeats) = (meanings, outer, has_repeats);
        translated
    }

    pub(super) fn exists(&mut self, pattern: &GraphPattern, bound: &Bound) -> Outcome<Logic> {
        let mut outer = self.outer.clone();
        outer.join(bound.clone());
        if let Some(name) = in_scope(pattern).intersection(&outer.partial).next() {
            return unsupported(&format!("EXISTS with {name}, which may have no value,"));
        }
        Ok(self.apart(pattern, &outer.certain.clone(), outer)?.0)
    }

    /// With no variable in common, it takes nothing away.
    fn minus(&mut self, pattern: &GraphPattern, bound: &Bound) -> Outcome<Logic> {
        let shared = &in_scope(pattern) & &(&bound.certain | &bound.partial);
        let (logic, own) = self.apart(pattern, &shared, Bound::default())?;
        if !self.outer.certain.is_empty() || !shared.is_subset(&bound.certain) || !shared.is_subset(&own.certain) {
            return unsupported("MINUS inside EXISTS, or with a variable that may have no value,");
        }
        Ok(if shared.is_empty() { Logic::TRUE } else { logic.negated() })
    }

    fn values(
        &mut self,
        variables: &[Variable],
        rows: &[Vec<Option<GroundTerm>>],
        bound: &mut Bound,
    ) -> Outcome<Logic> {
        let rows: Vec<Vec<&GroundTerm>> = rows.iter().map(|row| row.iter().flatten().collect()).collect();
        if rows.iter().any(|row| row.len() < variables.len()) {
            return unsupported("UNDEF");
        }
        self.has_repeats |= rows.iter().collect::<hashbrown::HashSet<_>>().len() < rows.len();
        let meanings: Vec<Meaning> =
            variables.iter().map(|own| self.bind(own.to_string(), own.as_str(), bound)).collect();
        if let [only] = &meanings[..] {
            return self.is_among(only, &rows.concat(), true);
        }
        let mut alternatives = Vec::new();
        for row in rows {
            let equal = meanings.iter().zip(row).map(|(meaning, term)| self.is_among(meaning, &[term], true));
            alternatives.push(Logic::all(equal.collect::<Outcome<Vec<_>>>()?));
        }
        Ok(Logic::any(alternatives))
    }

    /// The condition that it is one of the terms, or else none of them. An id that the graph lacks is a warning.
    pub(super) fn is_among(&mut self, meaning: &Meaning, terms: &[&GroundTerm], holds: bool) -> Outcome<Logic> {
        let variable = match meaning {
            Meaning::Entity(variable) => variable.clone(),
            Meaning::Value(value) => {
                let literals = terms.iter().map(|term| self.constant(term)).collect::<Outcome<_>>()?;
                return value.meets(Predicate::OneOf(literals), holds).or_else(unsupported);
            }
        };
        let (mut others, mut lacking) = (Vec::new(), Vec::new());
        for term in terms {
            let GroundTerm::NamedNode(iri) = term else {
                return Err(format!("?{variable} stands for an entity, which is written as <id> and not as {term}"));
            };
            match self.id(iri) {
                Ok(id) => others.push(End::Entity(id)),
                Err(id) => lacking.push(format!("<{id}>")),
            }
        }
        if !lacking.is_empty() {
            self.warnings.push(format!("the graph lacks {}", some(&lacking)));
        }
        let among = if others.is_empty() { Logic::FALSE } else { Logic::Among { variable, others } };
        Ok(if holds { among } else { among.negated() })
    }
}
