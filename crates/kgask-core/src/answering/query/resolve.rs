//! From a query's syntax to a formula: names become entities, and variables get their scopes.

use std::sync::Arc;

use super::formula::{Atom, Formula, Other, Term, Var, Vars, Via};
use super::head::{Column, Head, Output, SortKey};
use super::pin::needless_in_counts;
use super::route_syntax::RouteSyntax;
use super::syntax::{Argument, Expression, OutputSyntax, Spanned, Statement, quote_entity};
use super::{EntityLists, Fault, Listing, Query, Route, Span, check, hierarchy};
use crate::base::setting::Setting;
use crate::base::words::{counted, some};
use crate::graph::{Comparison, Condition, Directed, EdgeFilter, EntityId, Field, Graph, Literal, closest};

/// The query that `statement` was read from the `text` of.
pub(super) fn resolve(
    statement: &Statement,
    text: &str,
    graph: &Graph,
    lists: &EntityLists,
    is_translated: bool,
) -> Result<Query, Fault> {
    let (variables, required, listings, warnings) = Default::default();
    Resolver { text, graph, lists, body: &statement.body, variables, required, atoms: 0, listings, warnings }
        .query(statement, is_translated)
}

struct Resolver<'a> {
    text: &'a str,
    graph: &'a Graph,
    lists: &'a EntityLists,
    body: &'a Expression,
    variables: Vec<Spanned<String>>,
    /// The sets that the whole query holds its variables to, as far as it has been read.
    required: Vec<(Var, Arc<[EntityId]>)>,
    atoms: usize,
    listings: Vec<Listing>,
    warnings: Vec<String>,
}

impl<'a> Resolver<'a> {
    fn query(mut self, statement: &Statement, is_translated: bool) -> Result<Query, Fault> {
        let mut head = self.head(statement)?;
        let mut free = (0..self.variables.len()).fold(0, |vars, number| vars | Var(number).bit());
        let mut formula = self.requirement(self.body)?;
        if let Some(unused) = Var::all(free & !formula.mentions()).next() {
            let (name, span) = &self.variables[unused.0];
            let others = closest(name, Var::all(formula.mentions()).map(|var| self.variables[var.0].0.as_str()));
            return Fault::at(span, format!("the answer {name} occurs in no condition{others}"));
        }
        let variables: Vec<String> = self.variables.iter().map(|(name, _)| name.clone()).collect();
        let listed: Vec<&[EntityId]> = self.listings.iter().map(|listing| &listing.members[..]).collect();
        self.warnings.extend(check::kinds(&formula, self.graph, &variables, self.text, &listed, is_translated)?);
        self.warnings.extend(check::unconnected(&formula, &variables, free));
        let named = self.listings.iter().filter(|it| !it.is_exclusion).fold(0, |vars, it| vars | it.var.bit());
        let widening = hierarchy::widen(&formula, self.graph, self.text, &variables, named);
        let domains: Vec<Domain> =
            Var::all(formula.mentions()).map(|var| self.domain(&formula, var)).collect::<Result<_, _>>()?;
        let sets = Var::all(formula.mentions()).filter(|var| !variables[var.0].starts_with('?'));
        let needless = needless_in_counts(&head, &formula);
        formula.pin(sets.fold(free & !needless, |vars, var| vars | var.bit()));
        free &= formula.mentions();
        for counted in &mut head.counts {
            counted.retain(|var| free & var.bit() != 0);
        }

        // Without this, `not causes(?drug, "nausea")` would hold for every gene and pathway too.
        let confined = |var: Var, inner: Formula| {
            if inner.confines(var) {
                return inner;
            }
            let entities = match &domains[var.0] {
                Domain::Everything => self.graph.entities().collect(),
                Domain::Fitting { ends, sets } => self.graph.fitting(ends, &sets.concat()),
            };
            let test = Formula::Test(var, Other::Entities(entities), variables[var.0].clone() + Formula::RIGHT_KIND);
            Formula::And(vec![test, inner])
        };
        let existential = formula.mentions() & !free;
        let formula = formula.quantify(existential, &|var, inner| Formula::Exists(var, Box::new(confined(var, inner))));
        let formula = Var::all(free).fold(formula, |inner, var| confined(var, inner));
        let mut query = Query::planned(formula, head, free, variables, self.atoms, self.graph);
        (query.listings, query.warnings) = (self.listings, self.warnings);
        if let Some(widening) = widening {
            query.warnings.push(widening.warning);
            query.with_narrower_terms = Some(widening.query);
        }
        Ok(query)
    }

    /// Numbers the answer variables, and after them those that are only counted.
    fn head(&mut self, statement: &Statement) -> Result<Head, Fault> {
        for column in &statement.columns {
            if let OutputSyntax::Variable { name: (name, span), .. } = &column.output {
                self.variable(name, span)?;
            }
        }
        let Statement { skip, limit, .. } = *statement;
        let (counts, outputs, columns, order) = Default::default();
        let mut head = Head { variables: self.variables.len(), counts, outputs, columns, order, skip, limit };
        for syntax in &statement.columns {
            let output = self.output(&syntax.output, &mut head)?;
            let mut column = Column { name: "count".into(), value: None, property: None, count: None };
            match (&output, &syntax.output) {
                (Output::Count(place), _) => column.count = Some(*place),
                (Output::Entity(var) | Output::Field(var, _), OutputSyntax::Variable { name: (name, _), property }) => {
                    column.property = property.as_ref().map(|(property, _)| property.clone());
                    column.name = column.property.as_ref().map_or_else(|| name.clone(), |own| format!("{name}.{own}"));
                    column.value = Some(var.0);
                }
                _ => unreachable!("only a variable gives an entity"),
            }
            column.name = syntax.alias.clone().unwrap_or(column.name);
            while head.columns.iter().any(|earlier| earlier.name == column.name) {
                column.name.push('_');
            }
            head.outputs.push(output);
            head.columns.push(column);
        }
        for key in &statement.order {
            let output = self.output(&key.output, &mut head)?;
            head.order.push(SortKey { output, is_descending: key.is_descending });
        }
        Ok(head)
    }

    fn output(&mut self, syntax: &OutputSyntax, head: &mut Head) -> Result<Output, Fault> {
        match syntax {
            OutputSyntax::Variable { name: (name, span), property } => {
                let var = self.variable(name, span)?;
                if var.0 >= head.variables {
                    return Fault::at(
                        span,
                        format!("answers can be ordered by ?{name} only if it is one of their columns"),
                    );
                }
                let Some((property, span)) = property else { return Ok(Output::Entity(var)) };
                Ok(Output::Field(var, self.graph.find_field(property).map_err(Fault::of(span))?))
            }
            OutputSyntax::Count(names) => {
                let mut counted = Vec::new();
                for (name, span) in names {
                    let var = self.variable(name, span)?;
                    if var.0 >= head.variables && !counted.contains(&var) {
                        counted.push(var);
                    }
                }
                let earlier = head.counts.iter().position(|other| *other == counted);
                Ok(Output::Count(earlier.unwrap_or_else(|| {
                    head.counts.push(counted);
                    head.counts.len() - 1
                })))
            }
        }
    }

    fn domain(&self, formula: &Formula, var: Var) -> Result<Domain, Fault> {
        // The second end of a loop is a variable of its own, under the same name.
        let is_same =
            |term: Term| matches!(term, Term::Variable(other) if self.variables[other.0].0 == self.variables[var.0].0);
        let mut ends = Vec::new();
        for atom in formula.atoms() {
            for at in (0..2).filter(|&at| is_same(atom.terms[at])) {
                if atom.may_be_empty() && !atom.negated {
                    return Ok(Domain::Everything);
                }
                ends.extend(atom.ends(at));
                ends.extend(atom.ends(1 - at).into_iter().filter(|_| atom.may_be_empty()));
            }
        }
        let mut sets = Vec::new();
        collect_sets(formula, var, &mut sets);
        if ends.is_empty() && sets.is_empty() {
            let (name, span) = &self.variables[var.0];
            return Fault::at(span, format!("{name} stands in no relation, so it could be anything; is it misspelt?"));
        }
        Ok(Domain::Fitting { ends, sets })
    }

    /// The formula of an expression that must hold for the whole query to.
    fn requirement(&mut self, expression: &Expression) -> Result<Formula, Fault> {
        if let Expression::And(parts) = expression {
            return Ok(Formula::And(parts.iter().map(|part| self.requirement(part)).collect::<Result<_, _>>()?));
        }
        let formula = self.formula(expression, false)?;
        if let Formula::Test(var, Other::Entities(entities), _) = &formula {
            self.required.push((*var, Arc::clone(entities)));
        }
        Ok(formula)
    }

    fn formula(&mut self, expression: &Expression, negated: bool) -> Result<Formula, Fault> {
        let mut each =
            |parts: &[Expression]| parts.iter().map(|part| self.formula(part, negated)).collect::<Result<_, _>>();
        Ok(match expression {
            Expression::And(parts) => Formula::And(each(parts)?),
            Expression::Or(parts) => Formula::Or(each(parts)?),
            Expression::Not(inner) => {
                let earlier = self.listings.len();
                let inner = self.formula(inner, !negated)?;
                if matches!(inner, Formula::Test(..)) {
                    self.listings[earlier..].iter_mut().for_each(|listing| listing.is_exclusion = true);
                }
                Formula::Not(Box::new(inner))
            }
            Expression::Test { variable: (name, span), other } => {
                let var = self.variable(name, span)?;
                match &other.0 {
                    Argument::Variable(same) if same == name => {
                        return Fault::at(&other.1, format!("this compares ?{name} with itself"));
                    }
                    Argument::Variable(second) => Formula::Test(
                        var,
                        Other::Variable(self.variable(second, &other.1)?),
                        format!("?{name} = ?{second}"),
                    ),
                    _ => {
                        let mut ends = Vec::new();
                        self.collect_ends(self.body, name, &mut ends);
                        let entities = self.entities(other, &ends)?;
                        self.note_listing(var, &entities, matches!(other.0, Argument::List(_)));
                        Formula::Test(var, Other::Entities(entities), format!("?{name} in {}", self.excerpt(&other.1)))
                    }
                }
            }
            Expression::Property { variable: (name, name_span), property, list, span } => {
                let var = self.variable(name, name_span)?;
                let entities = self.entities_with(var, property, list.as_deref(), span)?;
                Formula::Test(var, Other::Entities(entities), self.excerpt(&(name_span.start..span.end)))
            }
            Expression::Atom { route, arguments, condition, known, span } => {
                let (via, mut parts) = (self.via(route, condition.as_ref())?, Vec::new());
                let head = self.term(&arguments[0], &via.ends(0), &mut parts)?;
                let mut tail = self.term(&arguments[1], &via.ends(1), &mut parts)?;
                if let (Term::Variable(var), true) = (head, head == tail) {
                    let twin = self.new_variable(self.variables[var.0].0.clone(), span)?;
                    parts.push(Formula::Test(twin, Other::Variable(var), "both ends are the same".into()));
                    tail = Term::Variable(twin);
                }
                parts.push(Formula::Atom(Atom {
                    index: self.atoms,
                    known: *known || matches!(via, Via::Route(_)),
                    via,
                    terms: [head, tail],
                    negated,
                    span: span.clone(),
                    arguments: arguments.each_ref().map(|(_, span)| span.clone()),
                }));
                self.atoms += 1;
                if parts.len() == 1 { parts.remove(0) } else { Formula::And(parts) }
            }
        })
    }

    fn via(&self, (syntax, span): &Spanned<RouteSyntax>, condition: Option<&Span>) -> Result<Via, Fault> {
        if let (RouteSyntax::Relation((name, span)), None) = (syntax, condition) {
            return Ok(Via::Edge(vec![self.graph.find_relation(name).map_err(Fault::of(span))?.forward()]));
        }
        let mut route = Route::new(syntax, self.graph, &self.excerpt(span))?;
        match condition {
            Some(span) => {
                let parsed = self.text[span.start + 1..span.end - 1].parse::<Condition>();
                let condition = parsed.or_else(|cause| Fault::at(span, cause))?;
                route.filter =
                    Some(EdgeFilter::new(self.graph, condition, &route.relations()).map_err(Fault::of(span))?);
                route.text += &self.excerpt(span);
            }
            None if !route.is_long => {
                let mut steps: Vec<Directed> = route.steps().map(|step| self.graph.canonical(step)).collect();
                steps.sort_unstable();
                steps.dedup();
                return Ok(Via::Edge(steps));
            }
            None => {}
        }
        Ok(Via::Route(route.into()))
    }

    /// The entities whose `property` is in the `list`, or else meets the comparison at `span`.
    fn entities_with(
        &mut self,
        var: Var,
        (property, property_span): &Spanned<String>,
        list: Option<&str>,
        span: &Span,
    ) -> Result<Arc<[EntityId]>, Fault> {
        let comparison = match list {
            Some(name) => Comparison::one_of(self.members_of(name, span)?.iter().cloned().map(Literal::Text)),
            None => Comparison::at_start_of(&self.text[span.clone()]).ok().flatten().expect("the lexer has read it").0,
        };
        let field = self.graph.find_field(property).map_err(Fault::of(property_span))?;
        let required = self.required.iter().filter(|(own, _)| *own == var).map(|(_, entities)| &entities[..]);
        let relevant = required.min_by_key(|entities| entities.len());
        let entities = self.graph.entities_where(property, &comparison, relevant).map_err(Fault::of(span))?;
        if let (Field::Id | Field::Name, Some(mut texts)) = (&field, comparison.wanted_texts()) {
            self.note_listing(var, &entities, list.is_some());
            let spelling =
                |&entity: &EntityId| if field == Field::Id { self.graph.id(entity) } else { self.graph.name(entity) };
            let (found, all) = (entities.iter().map(spelling).collect::<hashbrown::HashSet<_>>(), texts.len());
            texts.retain(|text| !found.contains(text));
            texts.sort_unstable();
            match texts[..] {
                [] => {}
                [text] => {
                    let hint = self.graph.suggest_entities(text, &[]);
                    self.warnings.push(format!("no entity has exactly the {property} {}{hint}", quote_entity(text)));
                }
                _ => {
                    let (lacking, all) =
                        (some(&texts.iter().map(|it| quote_entity(it)).collect::<Vec<_>>()), counted(all, property));
                    self.warnings.push(format!("the graph lacks {} of the {all}: {lacking}", texts.len()));
                }
            }
        }
        Ok(entities)
    }

    fn note_listing(&mut self, var: Var, members: &Arc<[EntityId]>, is_named: bool) {
        self.listings.push(Listing { var, members: Arc::clone(members), is_named, is_exclusion: false });
    }

    /// A set becomes a variable of its own, with a test among `parts`.
    fn term(
        &mut self,
        argument: &Spanned<Argument>,
        ends: &[Directed],
        parts: &mut Vec<Formula>,
    ) -> Result<Term, Fault> {
        Ok(match &argument.0 {
            Argument::Variable(name) => Term::Variable(self.variable(name, &argument.1)?),
            Argument::Entity(_) => Term::Entity(self.entities(argument, ends)?[0]),
            Argument::Set(_) | Argument::List(_) => {
                let text = self.excerpt(&argument.1);
                let (var, entities) = (self.new_variable(text.clone(), &argument.1)?, self.entities(argument, ends)?);
                self.note_listing(var, &entities, matches!(argument.0, Argument::List(_)));
                parts.push(Formula::Test(var, Other::Entities(entities), format!("it is in {text}")));
                Term::Variable(var)
            }
        })
    }

    fn entities(&mut self, (argument, span): &Spanned<Argument>, ends: &[Directed]) -> Result<Arc<[EntityId]>, Fault> {
        let find = |text: &str, span: &Span| {
            let found = self.graph.find_entity(text, ends);
            found.or_else(|error| self.at_other_end(text, ends).ok_or(error)).map_err(Fault::of(span))
        };
        let mut entities = match argument {
            Argument::Entity(text) => vec![find(text, span)?],
            Argument::Set(members) => members.iter().map(|(text, span)| find(text, span)).collect::<Result<_, _>>()?,
            Argument::List(name) => self.list(name, span, ends)?,
            Argument::Variable(_) => unreachable!("callers handle variables"),
        };
        entities.sort_unstable();
        entities.dedup();
        Ok(entities.into())
    }

    /// For a shared name that fits nowhere here: the entity that it means if the atom is the wrong way round. The check of
    /// kinds then says so.
    fn at_other_end(&self, text: &str, ends: &[Directed]) -> Option<EntityId> {
        let [end] = *ends else { return None };
        let entity = self.graph.match_entity(text, &[end.inverse()]).ok()??;
        (self.graph.fits(entity, end.inverse()) && !self.graph.is_name_at(text, end)).then_some(entity)
    }

    fn members_of(&self, name: &str, span: &Span) -> Result<&'a [String], Fault> {
        let Some(members) = self.lists.get(name) else {
            let hint = closest(name, self.lists.keys().map(String::as_str));
            return Fault::at(
                span,
                format!("no list is called ${name}: give it with `{}`{hint}", Setting::Lists.naming(name)),
            );
        };
        Ok(members)
    }

    /// A real list usually has members that the graph lacks, so those are a warning.
    fn list(&mut self, name: &str, span: &Span, ends: &[Directed]) -> Result<Vec<EntityId>, Fault> {
        let members = self.members_of(name, span)?;
        let (mut found, mut unknown) = (Vec::new(), Vec::new());
        for member in members {
            let matched = self.graph.match_entity(member, ends);
            match matched
                .or_else(|error| self.at_other_end(member, ends).map(Some).ok_or(error))
                .map_err(Fault::of(span))?
            {
                Some(entity) => found.push(entity),
                None => unknown.push(quote_entity(member)),
            }
        }
        let examples = unknown[..unknown.len().min(5)].join(", ") + if unknown.len() > 5 { ", …" } else { "" };
        if found.is_empty() {
            return Fault::at(span, format!("nothing in ${name} is an id or a name of the graph: [{examples}]"));
        }
        if !unknown.is_empty() {
            self.warnings.push(format!(
                "the graph lacks {} of the {} in ${name}: {examples}",
                unknown.len(),
                counted(members.len(), "entry")
            ));
        }
        Ok(found)
    }

    fn variable(&mut self, name: &str, span: &Span) -> Result<Var, Fault> {
        let name = format!("?{name}");
        match self.variables.iter().position(|(known, _)| *known == name) {
            Some(number) => Ok(Var(number)),
            None => self.new_variable(name, span),
        }
    }

    fn new_variable(&mut self, name: String, span: &Span) -> Result<Var, Fault> {
        if self.variables.len() == Vars::BITS as usize {
            return Fault::at(span, format!("the query has more than {} variables and sets", Vars::BITS));
        }
        self.variables.push((name, span.clone()));
        Ok(Var(self.variables.len() - 1))
    }

    /// The directed relations that lead to the variable `name`, which settle a shared name that it is compared with.
    fn collect_ends(&self, expression: &Expression, name: &str, ends: &mut Vec<Directed>) {
        match expression {
            Expression::And(parts) | Expression::Or(parts) => {
                parts.iter().for_each(|part| self.collect_ends(part, name, ends))
            }
            Expression::Not(inner) => self.collect_ends(inner, name, ends),
            Expression::Atom { route: (RouteSyntax::Relation(relation), _), arguments, .. } => {
                let both =
                    self.graph.find_relation(&relation.0).into_iter().flat_map(|id| [id.backward(), id.forward()]);
                let is_wanted = |argument: &Argument| matches!(argument, Argument::Variable(other) if other == name);
                ends.extend(both.zip(arguments).filter(|(_, argument)| is_wanted(&argument.0)).map(|(end, _)| end));
            }
            _ => {}
        }
    }

    fn excerpt(&self, span: &Span) -> String {
        let text = &self.text[span.clone()];
        text.char_indices().nth(60).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
    }
}

/// What a variable ranges over.
enum Domain {
    Everything,
    /// Whatever fits one of its places in a relation, or is listed for it.
    Fitting {
        ends: Vec<Directed>,
        sets: Vec<Arc<[EntityId]>>,
    },
}

fn collect_sets(formula: &Formula, var: Var, sets: &mut Vec<Arc<[EntityId]>>) {
    match formula {
        Formula::Test(tested, Other::Entities(entities), _) if *tested == var => sets.push(Arc::clone(entities)),
        Formula::Not(inner) if matches!(**inner, Formula::Test(..)) => {}
        _ => formula.children().iter().for_each(|child| collect_sets(child, var, sets)),
    }
}
