//! Which list of a query is tested, and against which background.

use crate::answering::query::{Formula, Listing, Query, Term, Var, Via, quote_entity};
use crate::answering::solve::prove::Prover;
use crate::base::setting::Setting;
use crate::base::words::{counted, some};
use crate::graph::{Directed, EntityId, Graph, Split, ascending};
use crate::{Error, Result};

/// A list and its background.
pub(in crate::answering::solve) struct Experiment<'a> {
    pub(super) prover: Prover<'a>,
    pub(super) listing: &'a Listing,
    pub(super) members: Vec<Start>,
    /// The rest of the background.
    pub(super) others: Vec<Start>,
    pub(super) strata: Vec<StratumSize>,
    /// Whether one edge leads from a member to an answer, closures aside.
    pub(super) is_direct: bool,
}

/// An entity that is put in the list's place.
#[derive(Clone, Copy)]
pub(super) struct Start {
    pub entity: EntityId,
    /// The entities of one stratum have degrees within a factor of two.
    pub stratum: usize,
}

#[derive(Clone, Copy, Default)]
pub(super) struct StratumSize {
    pub entities: usize,
    pub members: usize,
}

fn refusal(cause: &str) -> Error {
    Error::setting(Setting::RankBy, format!("enrichment {cause}"))
}

impl<'a> Experiment<'a> {
    /// What it leaves out of the list or the background goes into the `notes`.
    pub fn new(prover: Prover<'a>, notes: &mut Vec<String>) -> Result<Self> {
        let (graph, query) = (&prover.model.graph, prover.query);
        let listing = tested_listing(query)?;
        let atoms = query.formula.atoms().filter(|atom| !atom.negated);
        let mut ends: Vec<Directed> =
            atoms.filter_map(|atom| Some(atom.ends(atom.toward(listing.var)?.1))).flatten().collect();
        ends.sort_unstable();
        ends.dedup();
        let (background, lack) = match &prover.request.background {
            Some(texts) => (given_background(graph, texts, &ends, notes)?, "that the background lacks"),
            None => {
                let with_edges = ends.iter().flat_map(|end| graph.rows(end.inverse())).map(|row| row.head);
                (ascending(with_edges.collect()).to_vec(), "with no such edge at all")
            }
        };
        let outside = listing.members.iter().filter(|member| background.binary_search(member).is_err());
        let outside: Vec<String> = outside.map(|&member| quote_entity(graph.name(member))).collect();
        if outside.len() == listing.members.len() {
            return Err(refusal(&format!("has nothing to test: the list has only members {lack}")));
        }
        if !outside.is_empty() {
            notes.push(format!("the test leaves out {} {lack}: {}", counted(outside.len(), "member"), some(&outside)));
        }

        let (mut members, mut others, mut strata) = (Vec::new(), Vec::new(), Vec::<StratumSize>::new());
        for entity in background {
            let degree: usize =
                ends.iter().map(|end| graph.tails(end.inverse(), entity, Split::EVERYTHING).len()).sum();
            let (stratum, is_member) = ((degree + 1).ilog2() as usize, listing.members.binary_search(&entity).is_ok());
            strata.resize(strata.len().max(stratum + 1), StratumSize::default());
            strata[stratum].entities += 1;
            strata[stratum].members += usize::from(is_member);
            if is_member { &mut members } else { &mut others }.push(Start { entity, stratum });
        }
        Ok(Self { prover, listing, members, others, strata, is_direct: is_direct(&query.formula, listing.var) })
    }
}

/// The one `$list` that the query starts from, or else its one set.
fn tested_listing(query: &Query) -> Result<&Listing> {
    let mut starts: Vec<&Listing> =
        query.listings.iter().filter(|it| !it.is_exclusion && it.var != Var::ANSWER).collect();
    let has_named = starts.iter().any(|listing| listing.is_named);
    starts.retain(|listing| if has_named { listing.is_named } else { listing.members.len() > 1 });
    match starts[..] {
        [] => Err(refusal("needs a list to start from, as in `?pathway : participates($genes, ?pathway)`")),
        [only] if query.is_required(only) => Ok(only),
        _ => Err(refusal("tests one list, named once and outside any `or` or `not`: write `?gene in $genes, …`")),
    }
}

fn given_background(
    graph: &Graph,
    texts: &[String],
    ends: &[Directed],
    notes: &mut Vec<String>,
) -> Result<Vec<EntityId>> {
    let (mut found, mut unknown) = (Vec::new(), Vec::new());
    for text in texts {
        match graph.match_entity(text, ends)?.filter(|&entity| ends.iter().any(|&end| graph.fits(entity, end))) {
            Some(entity) => found.push(entity),
            None => unknown.push(quote_entity(text)),
        }
    }
    if !unknown.is_empty() {
        let (lacking, all) = (unknown.len(), counted(texts.len(), "entry"));
        notes.push(format!("the graph lacks {lacking} of the {all} of the background: {}", some(&unknown)));
    }
    Ok(ascending(found).to_vec())
}

/// Whether no chain of several edges leads from the variable to the answer.
fn is_direct(formula: &Formula, start: Var) -> bool {
    let mut chains = vec![(vec![start], 0)];
    // A query with more chains than this is not one direct edge, so the search may stop there.
    for _ in 0..1000 {
        let Some((chain, edges)) = chains.pop() else { return true };
        let here = chain[chain.len() - 1];
        if here == Var::ANSWER && edges > 1 {
            return false;
        }
        for atom in formula.atoms().filter(|atom| !atom.negated && here != Var::ANSWER) {
            if let Some((Term::Variable(next), _)) =
                atom.toward(here).filter(|it| !matches!(it.0, Term::Variable(var) if chain.contains(&var)))
            {
                let own = match &atom.via {
                    Via::Route(route) if route.may_be_empty() => 0,
                    Via::Route(route) if route.is_long => 2,
                    _ => 1,
                };
                chains.push(([&chain[..], &[next]].concat(), edges + own));
            }
        }
    }
    false
}
