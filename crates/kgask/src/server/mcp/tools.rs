//! Each tool takes a request of the HTTP API, and replies with the text that the command would print.

use std::io;
use std::sync::Arc;

use axum::http::StatusCode;
use kgask_core::answering::solve::{Answers, Filter};
use kgask_core::base::sheet::{Cell, Format, Sheet};
use kgask_core::base::stop::Stop;
use kgask_core::output::present::{self, Shown};
use kgask_core::row;
use rmcp::model::ToolAnnotations;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::server::api::{self, Ends, Nothing, Question, Search, Subject, Triples, Why};
use crate::server::failure::Refusal;
use crate::server::routes::Reply;
use crate::server::served::Current;

/// The most that one list or table adds to a reply, which a language model has to read whole.
const MOST_BYTES: usize = 12_000;

const LANGUAGE: &str = r#"A query is `?answer : conditions`, as in `?drug : binds(?drug, ?gene), associates("asthma", ?gene), not causes(?drug, "Nausea")`. A condition is relation(head, tail), with the relations and directions that `schema` lists. Entities are ids or names in double quotes. Join conditions with `,`, `or` and `not`. Cypher (MATCH) and SPARQL (SELECT) work too."#;

type Call = dyn Fn(&Current, &Value, Stop) -> Reply<String> + Send + Sync;

pub(super) struct Tool {
    pub description: rmcp::model::Tool,
    pub call: Arc<Call>,
}

impl Tool {
    fn new<I: DeserializeOwned + JsonSchema + 'static>(
        name: &'static str,
        purpose: &str,
        reply: fn(&Current, I, Stop) -> Reply<String>,
    ) -> Self {
        // Some clients follow no references in a schema.
        let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
        let mut schema = std::mem::take(settings.into_generator().into_root_schema_for::<I>().ensure_object());
        schema.entry("properties").or_insert_with(|| serde_json::json!({}));
        let description = rmcp::model::Tool::new(name, purpose.to_owned(), schema)
            .with_annotations(ToolAnnotations::new().read_only(true).open_world(false));
        let call = move |current: &Current, arguments: &Value, stop| {
            let wrong = |cause| Refusal::new(StatusCode::BAD_REQUEST, format!("cannot read the arguments: {cause}"));
            let input = I::deserialize(arguments).map_err(wrong)?;
            reply(current, input, stop).map_err(|refusal| with_advice(refusal, arguments))
        };
        Self { description, call: Arc::new(call) }
    }
}

pub(super) fn all() -> Vec<Tool> {
    let asking =
        format!("The best known and the best predicted answers to a query, with proofs and reasons. {LANGUAGE}");
    vec![
        Tool::new("schema", "The graph's relations and kinds of entity, and some queries that fit it.", schema),
        Tool::new("search", "Finds entities by name, synonym or id, typos and all.", search),
        Tool::new("ask", &asking, ask),
        Tool::new("explain", "Where one entity ranks among the answers to a query, and why or why not.", explain),
        Tool::new("describe", "An entity's known edges, and its likeliest missing ones.", describe),
        Tool::new("paths", "The known edges and short paths that connect two entities.", paths),
        Tool::new("score", "Whether each triple is known, and else its probability.", score),
    ]
}

/// For a fault in a query: where it lies, and how queries are written.
fn with_advice(mut refusal: Refusal, arguments: &Value) -> Refusal {
    if let (Some([start, end]), Some(query)) = (refusal.span, arguments["query"].as_str()) {
        let place = query.get(start..end).filter(|text| !text.is_empty());
        let place = place.map_or(format!("byte {start}"), |text| format!("`{text}`"));
        refusal.error += &format!("\nThe fault is at {place}. `search` finds the names of entities. {LANGUAGE}");
    }
    refusal
}

/// Cuts a long text after its last whole line that fits.
pub(super) fn bounded(mut text: String) -> String {
    if text.len() > MOST_BYTES {
        text.truncate(text.floor_char_boundary(MOST_BYTES));
        text.truncate(text.rfind('\n').unwrap_or(text.len()));
        text += "\n[Cut here for its length. Ask for fewer entries or reasons, or more narrowly.]\n";
    }
    text
}

fn written(write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> String {
    let mut text = Vec::new();
    write(&mut text).expect("writing to memory does not fail");
    bounded(String::from_utf8_lossy(&text).into())
}

fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<Cell>>) -> String {
    written(|out| {
        let mut sheet = Sheet::new(out, Format::Table, headings)?;
        sheet.write(&(), || rows)?;
        sheet.finish()
    })
}

fn warnings<'a>(warnings: impl IntoIterator<Item = &'a String>) -> String {
    let distinct: std::collections::BTreeSet<_> = warnings.into_iter().collect();
    bounded(distinct.into_iter().map(|warning| format!("warning: {warning}\n")).collect())
}

fn shown(result: &impl Shown) -> String {
    warnings(result.warnings()) + &written(|out| result.write(out))
}

fn lists(sections: &[(String, Answers)]) -> String {
    let mut text = warnings(sections.iter().flat_map(|(_, result)| &result.warnings));
    for (title, result) in sections {
        text += &written(|out| present::answers(out, title, result));
    }
    text
}

fn schema(current: &Current, nothing: Nothing, stop: Stop) -> Reply<String> {
    let about = api::schema(current, nothing, stop)?;
    let relations = about.schema.relations.iter().map(|own| {
        row![
            &own.name,
            own.alias.as_ref(),
            own.heads.join(" | "),
            own.tails.join(" | "),
            own.edges,
            own.example.join(" -> ")
        ]
    });
    let properties = [("edges", &about.schema.edge_properties), ("entities", &about.schema.entity_properties)];
    let properties: Vec<_> =
        properties.iter().flat_map(|&(owner, all)| all.iter().map(move |own| row![&own.name, owner])).collect();
    let mut parts = vec![
        table(&["relation", "alias", "head", "tail", "edges", "example"], relations),
        table(&["kind", "entities"], about.schema.kinds.iter().map(|kind| row![&kind.name, kind.entities])),
        bounded(about.examples.iter().map(|example| format!("{}: {}\n", example.title, example.query)).collect()),
    ];
    parts.extend((!properties.is_empty()).then(|| table(&["property", "of"], properties)));
    Ok(parts.join("\n"))
}

fn search(current: &Current, request: Search, stop: Stop) -> Reply<String> {
    let matches = api::search(current, request, stop)?.matches;
    let rows = matches.iter().map(|own| row![&own.id, &own.name, &own.kind, own.degree, &own.matched]);
    Ok(if matches.is_empty() {
        "No name is like that.".into()
    } else {
        table(&["id", "name", "kind", "edges", "matched"], rows)
    })
}

fn ask(current: &Current, question: Question, stop: Stop) -> Reply<String> {
    let (query, request) = question.checked(stop)?;
    let results = match request.filter {
        Filter::All => current.model.ask_apart(&query, &request)?.into(),
        _ => vec![current.model.ask(&query, &request)?],
    };
    Ok(lists(&present::titled(request.filter, results)))
}

fn explain(current: &Current, why: Why, stop: Stop) -> Reply<String> {
    let result = api::explain(current, why, stop)?;
    Ok(lists(&[(present::standing(&result.answers[0]), result)]))
}

fn describe(current: &Current, subject: Subject, stop: Stop) -> Reply<String> {
    Ok(shown(&api::describe(current, subject, stop)?))
}

fn paths(current: &Current, ends: Ends, stop: Stop) -> Reply<String> {
    Ok(shown(&api::paths(current, ends, stop)?))
}

fn score(current: &Current, triples: Triples, stop: Stop) -> Reply<String> {
    let rows = api::score(current, triples, stop)?.scores.into_iter().map(|own| {
        let status = own.known.map(|known| if known { "known" } else { "predicted" }.to_owned());
        row![own.head, own.relation, own.tail, own.score, status.or(own.error)]
    });
    Ok(table(&["head", "relation", "tail", "score", "status"], rows))
}
