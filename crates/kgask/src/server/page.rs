//! The routes of the page. They give what the other routes give, in words.

use std::collections::BTreeMap;

use axum::http::Method;
use kgask_core::answering::examples::{Example, examples};
use kgask_core::answering::explore::Extent;
use kgask_core::answering::query::translate;
use kgask_core::answering::solve::{Answers, Filter, Request};
use kgask_core::base::stop::Stop;
use kgask_core::base::words::{counted, grouped};
use kgask_core::graph::Graph;
use kgask_core::output::present::view::{
    AnswerView, ConnectionView, DescriptionView, ListView, NameView, Viewer, Vocabulary,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::api::{self, Ends, Nothing, Question, Subject, Text, Why};
use super::routes::{Api, Reply};
use super::served::Current;

/// For the known answers, and again for the predicted ones.
const EXPORTED_ROWS: usize = 50_000;
/// Nearly every pair of entities is predicted with some tiny score, and each takes a search of its own.
const EXPORTED_PREDICTED_TUPLES: usize = 2000;
const SUGGESTIONS: usize = 10;

#[derive(Serialize, JsonSchema)]
struct ModelView {
    /// The name of the model's file.
    name: String,
    /// What the header `Kgask-Model` holds for this model.
    version: String,
    /// Whether its scores are probabilities.
    calibrated: bool,
    #[serde(flatten)]
    vocabulary: Vocabulary,
    /// Questions that fit it.
    examples: Vec<Example>,
}

fn model(current: &Current, _: Nothing, _: Stop) -> Reply<ModelView> {
    let graph = current.model.graph();
    Ok(ModelView {
        name: current.name.clone(),
        version: current.version.clone(),
        calibrated: current.model.summary().calibrated,
        vocabulary: Viewer(graph).vocabulary(),
        examples: examples(graph),
    })
}

#[derive(Serialize, JsonSchema)]
struct Status {
    /// Why the model's file was not taken up, if it has changed and is damaged.
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<String>,
}

fn status(current: &Current, _: Nothing, _: Stop) -> Reply<Status> {
    Ok(Status { problem: current.problem() })
}

/// The page sends each list as it was pasted.
fn read(graph: &Graph, mut question: Question, stop: Stop) -> Reply<(String, Request)> {
    let Request { lists, background, .. } = &mut question.request;
    for list in lists.values_mut().chain(background) {
        *list = graph.entries_of(&list.join("\n"));
    }
    question.checked(stop)
}

fn distinct_warnings([known, predicted]: &[Answers; 2]) -> Vec<String> {
    let others = predicted.warnings.iter().filter(|warning| !known.warnings.contains(warning));
    known.warnings.iter().chain(others).cloned().collect()
}

#[derive(Serialize, JsonSchema)]
struct Results {
    lists: Vec<ListView>,
    /// Whether a greater `top` could give more.
    has_more: bool,
    /// Whether each answer is one entity, so that any other can be explained too.
    can_explain: bool,
    warnings: Vec<String>,
    /// The query that includes the narrower terms of a hierarchy, if this one leaves some out.
    #[serde(skip_serializing_if = "Option::is_none")]
    with_narrower_terms: Option<String>,
}

fn answers(current: &Current, question: Question, stop: Stop) -> Reply<Results> {
    let graph = current.model.graph();
    let (query, request) = read(graph, question, stop)?;
    let both @ [known, predicted] = &current.model.ask_apart(&query, &request)?;
    let is_full = |list: &Answers| Some(list.answers.len()) == request.top;
    let has_more_known = is_full(known) && (known.test.is_some() || known.known_count > known.answers.len());
    let lists = Viewer(graph).lists(&query, both, !request.assume.is_empty());
    Ok(Results {
        has_more: has_more_known || is_full(predicted),
        lists,
        can_explain: known.columns.is_empty() && known.test.is_none(),
        warnings: distinct_warnings(both),
        with_narrower_terms: known.with_narrower_terms.clone(),
    })
}

#[derive(Serialize, JsonSchema)]
struct Explanation {
    answer: AnswerView,
    /// Those that a list of answers would have too, and those about this answer's rank and proofs.
    warnings: Vec<String>,
}

fn explain(current: &Current, Why { entity, question }: Why, stop: Stop) -> Reply<Explanation> {
    let graph = current.model.graph();
    let (query, request) = read(graph, question, stop)?;
    let result = current.model.explain(&query, &entity, &request)?;
    Ok(Explanation { answer: Viewer(graph).explained(&result), warnings: result.warnings })
}

#[derive(Serialize, JsonSchema)]
struct Export {
    /// As `kgask ask --format csv` prints answers.
    csv: String,
    /// What it holds.
    summary: String,
    /// Among them, whatever it lacks.
    warnings: Vec<String>,
}

fn export(current: &Current, question: Question, stop: Stop) -> Reply<Export> {
    let (query, request) = read(current.model.graph(), question, stop)?;
    let request = Request { top: Some(Request::ALL), most_rows: EXPORTED_ROWS, proofs: 1, ..request };
    let known = current.model.ask(&query, &Request { filter: Filter::Known, ..request.clone() })?;
    let has_tuples = known.columns.iter().any(|column| column.value.is_some_and(|place| place > 0));
    let most_rows = if has_tuples { EXPORTED_PREDICTED_TUPLES } else { EXPORTED_ROWS };
    let predicted = current.model.ask(&query, &Request { filter: Filter::Novel, most_rows, ..request })?;
    let both @ [known, predicted] = &[known, predicted];
    let summary = if !known.totals.is_empty() {
        "The file holds the counts.".into()
    } else if known.test.is_some() {
        let (tested, others) = (counted(known.answers.len(), "answer"), counted(predicted.answers.len(), "row"));
        format!("The file holds {tested} tested on known edges, after {others} tested with predicted ones.")
    } else {
        let (known, predicted) =
            (counted(known.answers.len(), "known answer"), counted(predicted.answers.len(), "predicted answer"));
        format!("The file holds {predicted} and {known}.")
    };
    Ok(Export { csv: api::csv(known, predicted), summary, warnings: distinct_warnings(both) })
}

fn translation(current: &Current, question: Question, stop: Stop) -> Reply<Text> {
    let graph = current.model.graph();
    let (query, request) = read(graph, question, stop)?;
    Ok(Text { query: translate(&query, graph, &request.lists, &request.parameters)? })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Typed {
    /// What was typed or pasted.
    text: String,
    /// The relation of which it is to be the head.
    head_of: Option<String>,
    /// The relation of which it is to be the tail.
    tail_of: Option<String>,
    /// Names that need not be the graph's, such as those in assumed edges.
    #[serde(default)]
    new_names: Vec<String>,
    /// Whether the text itself may be such a name.
    #[serde(default)]
    allows_new: bool,
}

#[derive(Serialize, JsonSchema)]
struct Names {
    /// The entity that has just this id or name.
    #[serde(skip_serializing_if = "Option::is_none")]
    exact: Option<NameView>,
    /// The likest first.
    suggestions: Vec<NameView>,
    /// Whether the text holds several entries, and no one name is like it.
    is_list: bool,
}

fn names(current: &Current, Typed { text, head_of, tail_of, new_names, allows_new }: Typed, _: Stop) -> Reply<Names> {
    let (graph, text) = (current.model.graph(), text.trim());
    let (viewer, ends) = (Viewer(graph), api::place(graph, head_of, tail_of)?);
    let entries = graph.entries_of(text);
    api::at_most(entries.len() + new_names.len(), api::ROWS, "members of lists")?;
    let text = if let [only] = &entries[..] { only } else { text };

    let exact = graph.match_all(&[text.into()], &ends).remove(0).entity;
    let mut found =
        if text.len() > api::SEARCH_BYTES { Vec::new() } else { graph.search(text, None, &ends, SUGGESTIONS)? };
    // Half of a name with a comma in it is no list.
    let is_begun = found.iter().any(|like| like.matched.to_lowercase().starts_with(&text.to_lowercase()));
    let is_list = entries.len() > 1 && !is_begun;
    if let Some(exact) = &exact {
        found.retain(|like| like.id != exact.id);
        found.insert(0, exact.clone());
    }
    let mut names = Names {
        exact: exact.map(|exact| viewer.name(exact)),
        suggestions: found.into_iter().map(|like| viewer.name(like)).collect(),
        is_list,
    };
    for new in new_names.iter().filter(|new| !graph.has_name(new) && new.to_lowercase().contains(&text.to_lowercase()))
    {
        names.suggestions.insert(0, viewer.new_name(new));
        if new == text {
            names.exact = Some(viewer.new_name(new));
        }
    }
    if allows_new && names.exact.is_none() && !graph.has_name(text) {
        names.suggestions.push(viewer.new_name(text));
    }
    Ok(names)
}

#[derive(Serialize, JsonSchema)]
struct ListReport {
    /// How many entries there are, and how many of them are matched.
    summary: String,
    /// For each of the others, why not.
    unmatched: BTreeMap<String, String>,
}

fn list(current: &Current, Typed { text, head_of, tail_of, new_names, .. }: Typed, _: Stop) -> Reply<ListReport> {
    let graph = current.model.graph();
    let entries = graph.entries_of(&text);
    api::at_most(entries.len() + new_names.len(), api::ROWS, "members of lists")?;
    let mut unmatched = BTreeMap::new();
    for member in graph.match_all(&entries, &api::place(graph, head_of, tail_of)?) {
        if let Some(error) = member.error.filter(|_| graph.has_name(&member.text) || !new_names.contains(&member.text))
        {
            unmatched.insert(member.text, error);
        }
    }
    let matched = grouped(entries.len() - unmatched.len());
    Ok(ListReport { summary: format!("{matched} of {} matched.", counted(entries.len(), "entry")), unmatched })
}

fn describe(current: &Current, Subject { entity, top }: Subject, stop: Stop) -> Reply<DescriptionView> {
    let (model, extent) = (&current.model, api::extent(top, Extent::USUAL_IN_DESCRIPTION, stop)?);
    Ok(Viewer(model.graph()).description(model.describe(&entity, &extent)?, &model.similar(&entity, &extent)?))
}

fn connect(current: &Current, Ends { start, end, top }: Ends, stop: Stop) -> Reply<ConnectionView> {
    let connection = current.model.paths(&start, &end, &api::extent(top, Extent::USUAL, stop)?)?;
    Ok(Viewer(current.model.graph()).connection(&connection))
}

pub(super) fn add_routes(api: Api) -> Api {
    api.add(Method::GET, "/api/page/model", "For the page: what questions are built from", model)
        .add(Method::GET, "/api/page/status", "For the page: whether the model's file is sound", status)
        .add(Method::POST, "/api/page/answers", "For the page: the known and the predicted answers", answers)
        .add(Method::POST, "/api/page/why", "For the page: where one entity ranks, and why", explain)
        .add(Method::POST, "/api/page/export", "For the page: all answers as CSV, whatever `top` is", export)
        .add(Method::POST, "/api/page/translation", "For the page: a query in kgask's own language", translation)
        .add(Method::POST, "/api/page/names", "For the page: what a typed text could name", names)
        .add(Method::POST, "/api/page/list", "For the page: what a pasted list holds", list)
        .add(Method::GET, "/api/page/entity", "For the page: one entity, and those like it", describe)
        .add(Method::GET, "/api/page/connection", "For the page: how two entities are connected", connect)
}
