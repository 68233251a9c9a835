//! What the API takes and gives. The doc comments are the OpenAPI document's descriptions.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::http::{Method, StatusCode};
use axum::routing::get;
use axum::{Json, Router};
use kgask_core::answering::batch::ScoredTriple;
use kgask_core::answering::examples::{Example, examples};
use kgask_core::answering::explore::{Connection, Description, Extent, Similar};
use kgask_core::answering::query::{self, Outline};
use kgask_core::answering::solve::{Answers, Request};
use kgask_core::base::sheet::{Format, Sheet};
use kgask_core::base::stop::Stop;
use kgask_core::graph::{Directed, Graph, Match, Matched};
use kgask_core::input::read::{EdgeRows, Frame, Input};
use kgask_core::learning::model::Schema;
use kgask_core::learning::rank::Judged;
use kgask_core::output::present::AnswerTable;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::App;
use super::failure::Refusal;
use super::routes::{Api, Reply};
use super::served::Current;

const QUERY_BYTES: usize = 1 << 15;
pub(super) const SEARCH_BYTES: usize = 500;
const TOP: usize = 1000;
const PROOFS_IN_ALL: usize = 5000;
const BEAM: usize = 1024;
pub(super) const ROWS: usize = 20_000;
const BACKGROUND: usize = 100_000;
const ASSUMED: usize = 200;
const SELECTED_ROWS: usize = 200_000;

pub(super) fn at_most(count: usize, most: usize, what: &str) -> Reply<()> {
    if count > most { Err(Refusal::over_limit(what, most)) } else { Ok(()) }
}

/// A query, with the options of `kgask ask`.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Question {
    /// Its text, such as `?drug : treats(?drug, "asthma")`.
    query: String,
    #[serde(flatten)]
    pub request: Request,
    /// All keys but the query, so that a misspelt option does not pass for its default.
    #[serde(flatten)]
    #[schemars(skip)]
    others: BTreeMap<String, serde_json::Value>,
}

impl Question {
    pub fn checked(self, stop: Stop) -> Reply<(String, Request)> {
        let Self { query, request, others } = self;
        let options = serde_json::json!(Request::default());
        if let Some(name) = others.keys().find(|name| options.get(name).is_none()) {
            return Err(Refusal::new(StatusCode::BAD_REQUEST, format!("there is no option {name:?}")));
        }
        at_most(query.len(), QUERY_BYTES, "bytes in a query")?;
        let top = request.top.filter(|&top| top != Request::ALL).unwrap_or(Request::USUAL_TOP);
        at_most(top, TOP, "answers")?;
        at_most(top.saturating_mul(request.proofs), PROOFS_IN_ALL, "proofs in all")?;
        at_most(request.background.as_ref().map_or(0, Vec::len), BACKGROUND, "members of a background")?;
        at_most(request.assume.len(), ASSUMED, "assumed edges")?;
        at_most(request.solving.beam, BEAM, "entities in a beam")?;
        at_most(request.lists.values().map(Vec::len).sum(), ROWS, "members of lists")?;
        Ok((query, Request { stop, most_rows: TOP.min(PROOFS_IN_ALL / request.proofs.max(1)), ..request }))
    }
}

fn ask(current: &Current, question: Question, stop: Stop) -> Reply<Answers> {
    let (query, request) = question.checked(stop)?;
    Ok(current.model.ask(&query, &request)?)
}

#[derive(Serialize, JsonSchema)]
struct Apart {
    /// The best answers that hold on the given edges alone.
    known: Answers,
    /// The best of the others.
    predicted: Answers,
    /// Both as CSV, as `kgask ask --format csv` prints answers.
    csv: String,
}

fn ask_apart(current: &Current, question: Question, stop: Stop) -> Reply<Apart> {
    let (query, request) = question.checked(stop)?;
    let [known, predicted] = current.model.ask_apart(&query, &request)?;
    Ok(Apart { csv: csv(&known, &predicted), known, predicted })
}

pub(super) fn csv(known: &Answers, predicted: &Answers) -> String {
    let (table, mut csv) = (AnswerTable::new([known, predicted]).with_origin(&[]), Vec::new());
    let written = Sheet::new(&mut csv, Format::Csv, &table.headings()).and_then(|mut sheet| {
        let lists = if known.totals.is_empty() { &[predicted, known][..] } else { &[known] };
        sheet.write(&(), || lists.iter().flat_map(|list| table.rows(list).expect("it has room for both")))?;
        sheet.finish()
    });
    written.expect("writing to memory does not fail");
    String::from_utf8_lossy(&csv).into()
}

/// A query with the values that it mentions.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Statement {
    /// In kgask's own language, Cypher or SPARQL.
    query: String,
    /// The ids or names that each `$name` stands for.
    #[serde(default)]
    lists: query::EntityLists,
    /// The values of Cypher's parameters.
    #[serde(default)]
    parameters: query::Parameters,
}

#[derive(Serialize, JsonSchema)]
struct Rows {
    /// The heading of each column.
    columns: Vec<String>,
    /// An entity is given by its id.
    rows: Vec<Vec<serde_json::Value>>,
    /// What looks like a mistake in the query or its lists.
    warnings: Vec<String>,
}

fn select(current: &Current, Statement { query, lists, parameters }: Statement, stop: Stop) -> Reply<Rows> {
    let request = Request { lists, parameters, ..Request::default() };
    let (query, request) = Question { query, request, others: BTreeMap::new() }.checked(stop)?;
    let selection = current.model.select(&query, &Request { most_rows: SELECTED_ROWS, ..request })?;
    Ok(Rows {
        columns: selection.headings().into_iter().map(String::from).collect(),
        rows: selection.rows().map(|row| row.map(|datum| serde_json::json!(datum)).collect()).collect(),
        warnings: selection.warnings().into(),
    })
}

fn translate(current: &Current, Statement { query, lists, parameters }: Statement, _: Stop) -> Reply<Text> {
    at_most(query.len(), QUERY_BYTES, "bytes in a query")?;
    Ok(Text { query: query::translate(&query, current.model.graph(), &lists, &parameters)? })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Subject {
    /// Its id or name.
    pub entity: String,
    /// The entries of each list: by default 5 in a description, and else 10.
    pub top: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Ends {
    /// The id or name of the entity to start from.
    pub start: String,
    /// The id or name of the entity to reach.
    pub end: String,
    /// How many types of path to give; 10 by default.
    pub top: Option<usize>,
}

pub(super) fn extent(top: Option<usize>, usual: usize, stop: Stop) -> Reply<Extent> {
    at_most(top.unwrap_or(usual), TOP, "entries").map(|()| Extent::new(top.unwrap_or(usual), stop))
}

pub(super) fn describe(current: &Current, Subject { entity, top }: Subject, stop: Stop) -> Reply<Description> {
    Ok(current.model.describe(&entity, &extent(top, Extent::USUAL_IN_DESCRIPTION, stop)?)?)
}

fn similar(current: &Current, Subject { entity, top }: Subject, stop: Stop) -> Reply<Similar> {
    Ok(current.model.similar(&entity, &extent(top, Extent::USUAL, stop)?)?)
}

pub(super) fn paths(current: &Current, Ends { start, end, top }: Ends, stop: Stop) -> Reply<Connection> {
    Ok(current.model.paths(&start, &end, &extent(top, Extent::USUAL, stop)?)?)
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Why {
    /// The id or name of the entity to explain.
    pub entity: String,
    #[serde(flatten)]
    pub question: Question,
}

pub(super) fn explain(current: &Current, Why { entity, question }: Why, stop: Stop) -> Reply<Answers> {
    let (query, request) = question.checked(stop)?;
    Ok(current.model.explain(&query, &entity, &request)?)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Triples {
    /// Each is a head, a relation and a tail, by id or name.
    triples: Vec<[String; 3]>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Scores {
    pub scores: Vec<ScoredTriple>,
}

pub(super) fn score(current: &Current, Triples { triples }: Triples, stop: Stop) -> Reply<Scores> {
    at_most(triples.len(), ROWS, "triples")?;
    let frame = Frame::of_triples("triples", &triples);
    Ok(Scores { scores: current.model.score_all(EdgeRows::new(Input::of_frame(&frame), &Default::default())?, &stop)? })
}

/// The end of a relation at which an entity must fit.
pub(super) fn place(graph: &Graph, head_of: Option<String>, tail_of: Option<String>) -> Reply<Vec<Directed>> {
    let head = head_of.map(|name| graph.find_relation(&name).map(|id| id.backward()));
    let tail = tail_of.map(|name| graph.find_relation(&name).map(|id| id.forward()));
    Ok(head.into_iter().chain(tail).collect::<Result<_, _>>()?)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Search {
    /// Words of a name, a synonym or an id, typos and all.
    text: String,
    /// Only entities of this kind.
    kind: Option<String>,
    /// Only those that can be the head of this relation.
    head_of: Option<String>,
    /// Only those that can be its tail.
    tail_of: Option<String>,
    /// How many to give; 10 by default.
    top: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Matches {
    pub matches: Vec<Match>,
}

pub(super) fn search(
    current: &Current,
    Search { text, kind, head_of, tail_of, top }: Search,
    _: Stop,
) -> Reply<Matches> {
    let (graph, top) = (current.model.graph(), top.unwrap_or(10));
    at_most(text.len(), SEARCH_BYTES, "bytes in a search")?;
    at_most(top, TOP, "matches")?;
    Ok(Matches { matches: graph.search(&text, kind.as_deref(), &place(graph, head_of, tail_of)?, top)? })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct List {
    /// Ids or names.
    texts: Vec<String>,
    /// The relation of which they are to be the head.
    head_of: Option<String>,
    /// The relation of which they are to be the tail.
    tail_of: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Members {
    members: Vec<Matched>,
}

fn match_list(current: &Current, List { texts, head_of, tail_of }: List, _: Stop) -> Reply<Members> {
    let graph = current.model.graph();
    at_most(texts.len(), ROWS, "members of lists")?;
    Ok(Members { members: graph.match_all(&texts, &place(graph, head_of, tail_of)?) })
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Text {
    /// A query.
    pub query: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Cursor {
    /// A query's text up to the cursor.
    query: String,
    /// The rest of it.
    #[serde(default)]
    after: String,
}

#[derive(Serialize, JsonSchema)]
struct Completions {
    /// The byte at which the word that they replace starts.
    start: usize,
    /// The byte at which it ends, which may be after the cursor.
    end: usize,
    options: Vec<String>,
}

fn complete(current: &Current, Cursor { query, after }: Cursor, _: Stop) -> Reply<Completions> {
    at_most(query.len(), QUERY_BYTES, "bytes in a query")?;
    let (start, options) = query::complete(current.model.graph(), &query);
    Ok(Completions { start, end: query.len() + query::rest_of_word(&query[start..], &after), options })
}

fn outline(current: &Current, Text { query }: Text, _: Stop) -> Reply<Outline> {
    at_most(query.len(), QUERY_BYTES, "bytes in a query")?;
    Ok(query::outline(&query, current.model.graph())?)
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Nothing {}

#[derive(Serialize, JsonSchema)]
pub(super) struct About {
    /// The name of the model's file.
    name: String,
    #[serde(flatten)]
    pub schema: Schema,
    /// Questions that fit this model.
    pub examples: Vec<Example>,
}

pub(super) fn schema(Current { name, model, .. }: &Current, _: Nothing, _: Stop) -> Reply<About> {
    Ok(About { name: name.clone(), schema: model.schema(), examples: examples(model.graph()) })
}

#[derive(Serialize, JsonSchema)]
struct Accuracy {
    /// For each relation that has validation edges.
    relations: BTreeMap<String, Judged>,
}

fn accuracy(current: &Current, _: Nothing, stop: Stop) -> Reply<Accuracy> {
    let relations = current.accuracy.get().cloned().map_or_else(|| current.model.accuracy(&stop), Ok)?;
    Ok(Accuracy { relations: current.accuracy.get_or_init(|| relations).clone() })
}

pub fn router() -> Router<Arc<App>> {
    let Api { router, document } = super::page::add_routes(Api::default())
        .add(Method::POST, "/api/ask", "The best answers to a query, with their proofs", ask)
        .add(
            Method::POST,
            "/api/ask-apart",
            "The best known and the best predicted answers, whatever the filter",
            ask_apart,
        )
        .add(Method::POST, "/api/explain", "Where one entity ranks, and why; rank 0 if it is no answer", explain)
        .add(Method::POST, "/api/select", "All known answers to a query as rows, with no proofs", select)
        .add(Method::POST, "/api/translate", "A query in kgask's own language", translate)
        .add(Method::GET, "/api/describe", "An entity's known edges, and its likeliest missing ones", describe)
        .add(Method::GET, "/api/similar", "The entities that are most like one", similar)
        .add(Method::GET, "/api/paths", "How two entities are connected", paths)
        .add(Method::POST, "/api/score", "The probability of each triple", score)
        .add(Method::GET, "/api/search", "Entities by name", search)
        .add(Method::POST, "/api/match", "What each member of a list stands for", match_list)
        .add(Method::POST, "/api/complete", "What the last word of a query can become", complete)
        .add(Method::POST, "/api/outline", "A query's structure", outline)
        .add(Method::GET, "/api/schema", "The model's relations, kinds and settings", schema)
        .add(Method::GET, "/api/accuracy", "Link prediction on a sample of each relation's validation edges", accuracy);
    let document = Json(document.finish());
    let unknown =
        || async { Refusal::new(StatusCode::NOT_FOUND, "there is no such address; /api/openapi.json lists them") };
    router.route("/api/openapi.json", get(|| async { document })).fallback(unknown)
}
