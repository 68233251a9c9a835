//! The commands that ask a model something.

use std::path::PathBuf;

use clap::Args;
use kgask_core::answering::explore::Extent;
use kgask_core::answering::solve::{Method, RankBy, Request, Scaling, Solving, TNorm};

use crate::output::Format;

#[derive(Args)]
pub struct Lists {
    /// A file of ids or names, one to a line, that the query calls $NAME; may be repeated
    #[arg(long, value_name = "NAME=FILE", value_parser = named_file)]
    pub list: Vec<(String, PathBuf)>,
}

#[derive(Args)]
pub struct QueryValues {
    #[command(flatten)]
    pub lists: Lists,
    /// The value of $NAME in Cypher: JSON, or else a text; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = named_value)]
    pub param: Vec<(String, serde_json::Value)>,
}

#[derive(Args)]
pub struct MethodOptions {
    /// The solver
    #[arg(long, value_enum, default_value_t, help_heading = "Method")]
    pub method: Method,
    /// With `--method beam`, the entities kept for each variable
    #[arg(long, value_name = "K", default_value_t = Solving::default().beam, help_heading = "Method")]
    pub beam: usize,
    /// How `and` and `or` combine scores
    #[arg(long, value_enum, default_value_t, help_heading = "Method")]
    pub t_norm: TNorm,
    /// With `--method beam`, how scores become truths
    #[arg(long, value_enum, default_value_t, help_heading = "Method")]
    pub scaling: Scaling,
}

#[derive(Args)]
#[command(
    after_help = "Example:\n  kgask ask model.kgask '?drug : targets(?drug, ?p), associated_with(?p, \"asthma\"), not causes(?drug, \"nausea\")'"
)]
pub struct Ask {
    /// A file that `kgask train` wrote
    pub model: PathBuf,
    /// The query, in single quotes: in kgask's own language, Cypher or SPARQL. Without one, a prompt opens
    pub query: Option<String>,
    /// Answer a file with one {"query": …} to a line, and print one JSON line for each
    #[arg(long, value_name = "FILE", conflicts_with = "query")]
    pub queries: Option<PathBuf>,
    /// How many answers to give [default: the query's own limit, or else 10]
    #[arg(long, value_name = "N|all", value_parser = number_or_all)]
    pub top: Option<usize>,
    /// Only answers that need a predicted edge
    #[arg(long, conflicts_with = "known")]
    pub novel: bool,
    /// Only answers that hold on the given edges alone
    #[arg(long)]
    pub known: bool,
    /// How many proofs to give for each answer
    #[arg(long, value_name = "N", default_value_t = Request::default().proofs)]
    pub proofs: usize,
    /// How many reasons to give for each predicted edge [default: 3, or 0 with --queries]
    #[arg(long, value_name = "N")]
    pub reasons: Option<usize>,
    /// What to order answers by
    #[arg(long, value_enum, default_value_t)]
    pub rank_by: RankBy,
    /// For enrichment, a file of all that the list was chosen from [default: all that have an edge in its place]
    #[arg(long, value_name = "FILE")]
    pub background: Option<PathBuf>,
    /// A file of edges to suppose, by id or by name; nothing is saved. May be repeated
    #[arg(long, value_name = "EDGES")]
    pub assume: Vec<PathBuf>,
    /// Also save the answers in a file: .xlsx, .csv, .tsv or .parquet
    #[arg(long, short, value_name = "FILE", requires = "query", conflicts_with = "show_query")]
    pub out: Option<PathBuf>,
    /// Also save their proofs and reasons as a network: .graphml, or a table of edges like those of --out
    #[arg(long, value_name = "FILE", requires = "query", conflicts_with = "show_query")]
    pub network: Option<PathBuf>,
    /// Print the query in kgask's own language, in place of its answers
    #[arg(long, requires = "query", conflicts_with = "explain")]
    pub show_query: bool,
    /// Show where this one entity ranks, and why
    #[arg(long, value_name = "ENTITY", requires = "query")]
    pub explain: Option<String>,
    /// [default: table, or json with --queries]
    #[arg(long, value_enum)]
    pub format: Option<Format>,
    #[command(flatten)]
    pub values: QueryValues,
    #[command(flatten)]
    pub method: MethodOptions,
}

#[derive(Args)]
pub struct Select {
    /// A file that `kgask train` wrote
    pub model: PathBuf,
    /// The query, in single quotes: in kgask's own language, Cypher or SPARQL
    pub query: String,
    #[command(flatten)]
    pub values: QueryValues,
    #[arg(long, value_enum, default_value_t = Format::Tsv)]
    pub format: Format,
}

#[derive(Args)]
pub struct Describe {
    /// A file that `kgask train` wrote
    pub model: PathBuf,
    /// Its id or name
    pub entity: String,
    /// How many known and predicted edges to give for each relation
    #[arg(long, value_name = "N|all", default_value_t = Extent::USUAL_IN_DESCRIPTION, value_parser = number_or_all)]
    pub top: usize,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

#[derive(Args)]
pub struct Paths {
    /// A file that `kgask train` wrote
    pub model: PathBuf,
    /// The id or name of the entity to start from
    pub start: String,
    /// The id or name of the entity to reach
    pub end: String,
    /// How many types of path to give
    #[arg(long, value_name = "N|all", default_value_t = Extent::USUAL, value_parser = number_or_all)]
    pub top: usize,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

#[derive(Args)]
pub struct Similar {
    /// A file that `kgask train` wrote
    pub model: PathBuf,
    /// Its id or name
    pub entity: String,
    /// How many to list
    #[arg(long, value_name = "N|all", default_value_t = Extent::USUAL, value_parser = number_or_all)]
    pub top: usize,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

fn number_or_all(text: &str) -> Result<usize, String> {
    if text == "all" { Ok(Request::ALL) } else { text.parse().map_err(|_| "give a whole number, or `all`".into()) }
}

fn named_value(text: &str) -> Result<(String, serde_json::Value), String> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.trim_start_matches('$').into(), serde_json::from_str(value).unwrap_or_else(|_| value.into())))
}

fn named_file(text: &str) -> Result<(String, PathBuf), String> {
    let (name, file) = text.split_once('=').ok_or("write it as NAME=FILE")?;
    Ok((name.trim_start_matches('$').into(), file.into()))
}
