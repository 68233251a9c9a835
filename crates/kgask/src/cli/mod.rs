//! The command line. The doc comments are the help.

mod asking;
mod experiments;

use std::path::PathBuf;

pub use asking::{Ask, Describe, Lists, MethodOptions, Paths, QueryValues, Select, Similar};
use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, Subcommand, ValueEnum};
pub use experiments::{Report, Sample, SplitEdges, Study};
use kgask_core::base::device::DeviceChoice;
use kgask_core::experiments::evaluate::QueryEvaluation;
use kgask_core::graph::{Condition, Split};
use kgask_core::input::fetch::DATASETS;
use kgask_core::learning::rank;
use kgask_core::learning::train::{Effort, Recipe};

use crate::output::Format;

/// Explained answers to multi-hop questions over an incomplete knowledge graph.
#[derive(Parser)]
#[command(version, after_help = "Start with `kgask demo`.")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Threads to use; the result does not depend on it [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Print no progress and no notes, only warnings and errors
    #[arg(long, short, global = true)]
    pub quiet: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Train on a small built-in graph and answer a few questions
    Demo(Demo),
    /// Learn a model from edge files
    Train(Train),
    /// Add or remove a few edges of a model, in seconds
    Update(Update),
    /// Answer a query, with proofs
    Ask(Ask),
    /// List all known answers to a query, as a database would: no predictions, and no proofs
    Select(Select),
    /// Show what the graph holds about an entity, and its likeliest missing edges
    Describe(Describe),
    /// Show how two entities are connected
    Paths(Paths),
    /// List the entities that are most like one, and what they share with it
    Similar(Similar),
    /// Open a page for asking questions, with a JSON API behind it
    Serve(Serve),
    /// Let an assistant ask a model, by the Model Context Protocol on standard input and output
    Mcp {
        /// A file that `kgask train` wrote; when it is replaced, the new model answers
        model: PathBuf,
    },
    /// Measure a model on its held-out edges, or on labels of your own
    Eval(Eval),
    /// Give each triple of a file its probability
    Score(Score),
    /// Find entities by name, typos and all
    Search(Search),
    /// List a model's relations, kinds and types of path
    Schema(Schema),
    /// Print a model's known edges, its predicted edges or its vectors
    Export(Export),
    /// Print how a model was made, as a methods paragraph with the papers to cite
    Cite(Cite),
    /// Audit a graph: counts, hubs, repeats and leaks
    Inspect(Inspect),
    /// Print a graph as it was read: distinct triples, tab-separated
    Convert(Convert),
    /// Download a published graph, which other commands then take by name
    Fetch(Fetch),
    /// Divide a graph into training, validation and test edges
    Split(SplitEdges),
    /// Draw queries from a graph, with their easy and hard answers
    Sample(Sample),
    /// Find out which kinds of question can be trusted on a graph, and write a report
    Study(Study),
    /// Set the results of several studies side by side
    Report(Report),
    /// Check this machine's NVIDIA GPU against a plain reference; with a graph, time training too
    CheckGpu(CheckGpu),
    /// Print a script that completes kgask's commands and options in your shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Demo {
    /// Keep the demo's model in this file
    #[arg(long, value_name = "MODEL")]
    pub out: Option<PathBuf>,
    /// Ask in a browser, in place of the printed tour
    #[arg(long)]
    pub serve: bool,
    #[command(flatten, next_help_heading = "With --serve")]
    pub listen: Listen,
}

#[derive(Args)]
pub struct Listen {
    /// The port; 0 takes any free one [default: 8642, or else any free one]
    #[arg(long, value_name = "N")]
    pub port: Option<u16>,
    /// The address to listen on
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1")]
    pub host: std::net::IpAddr,
    /// A name by which browsers reach this machine; may be repeated
    #[arg(long, value_name = "NAME")]
    pub allow_host: Vec<String>,
    /// Let every user of this machine in, on loopback only. Otherwise each call needs a token: KGASK_TOKEN, or else a
    /// random one that is printed
    #[arg(long)]
    pub no_token: bool,
    /// The longest that one request may work
    #[arg(long, value_name = "SECONDS", default_value_t = 10.0)]
    pub time_limit: f64,
}

#[derive(Args)]
pub struct Serve {
    /// A file that `kgask train` wrote; when it is replaced, the new model is served
    pub model: PathBuf,
    #[command(flatten)]
    pub listen: Listen,
}

#[derive(Args)]
pub struct Reading {
    /// The head, relation and tail columns, by name or by number from 1; with --relation-name, the head and tail alone
    /// [default: by their usual names, else the first three]
    #[arg(long, value_name = "HEAD,RELATION,TAIL", value_delimiter = ',')]
    pub columns: Vec<String>,
    /// The relation of the rows of a table that has no column for it
    #[arg(long, value_name = "NAME")]
    pub relation_name: Option<String>,
    /// Read only the rows for which this holds, such as 'combined_score >= 700, source != "text mining"'
    #[arg(long = "where", value_name = "CONDITION")]
    pub filter: Vec<Condition>,
}

#[derive(Args)]
pub struct GraphFiles {
    /// Files or archives of edges, a graph file (.toml), `-` for standard input, or the name of a fetched graph
    #[arg(required = true, value_name = "EDGES")]
    pub edges: Vec<PathBuf>,
    /// A file of ids with their names, kinds and synonyms; may be repeated
    #[arg(long, value_name = "FILE")]
    pub nodes: Vec<PathBuf>,
    /// Edges to tune and calibrate on [default: a small share of EDGES]
    #[arg(long, value_name = "FILE")]
    pub valid: Option<PathBuf>,
    /// Edges to keep for `eval`
    #[arg(long, value_name = "FILE")]
    pub test: Option<PathBuf>,
    /// Relations that hold both ways, though they are stored one way
    #[arg(long, value_name = "REL,...", value_delimiter = ',')]
    pub symmetric: Vec<String>,
    #[command(flatten)]
    pub reading: Reading,
    /// The other columns to keep as properties of edges and entities, or `none`
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', default_value = "all")]
    pub properties: Vec<String>,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Train {
    #[command(flatten)]
    pub files: GraphFiles,
    /// Where to write the model
    #[arg(long, short, value_name = "MODEL")]
    pub out: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// How much time to spend for how good a model
    #[arg(long, value_enum, default_value_t)]
    pub effort: Effort,
    /// How an epoch is cut into batches
    #[arg(long, value_enum, default_value_t, help_heading = "Tuning")]
    pub recipe: Recipe,
    /// Complex numbers in a vector [default: 96, 256 or 1000, by effort]
    #[arg(long, value_name = "N", help_heading = "Tuning")]
    pub dim: Option<usize>,
    /// The weight of the N3 penalty [default: found on the validation edges]
    #[arg(long, value_name = "X", help_heading = "Tuning")]
    pub reg: Option<f32>,
    /// Train for exactly this many epochs [default: until validation stops improving]
    #[arg(long, value_name = "N", help_heading = "Tuning")]
    pub epochs: Option<usize>,
    /// Adagrad's learning rate [default: 0.2]
    #[arg(long, value_name = "X", help_heading = "Tuning")]
    pub learning_rate: Option<f32>,
    /// Entities that a softmax samples from a large kind; 0 takes them all [default: 512, 2048 or 8192, by effort]
    #[arg(long, value_name = "N", help_heading = "Tuning")]
    pub negatives: Option<usize>,
    /// Also learn to predict each triple's relation, with this weight [default: 0, or found by `--effort thorough`]
    #[arg(long, value_name = "X", help_heading = "Tuning")]
    pub relation_prediction: Option<f32>,
    /// The share of all true edges that your files are assumed to lack [default: 0.2, or 0 with --test]
    #[arg(long, value_name = "X", help_heading = "Tuning")]
    pub missing: Option<f64>,
    /// Decides every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Start from the weights and settings of this model
    #[arg(long, value_name = "MODEL")]
    pub from: Option<PathBuf>,
    /// Go on from the checkpoint of an interrupted run, if there is one
    #[arg(long)]
    pub resume: bool,
    /// Keep the checkpoint here, also at the end [default: MODEL.checkpoint, until the model is written]
    #[arg(long, value_name = "FILE")]
    pub checkpoint: Option<PathBuf>,
    /// Where to train, validate and calibrate
    #[arg(long, value_enum, default_value_t)]
    pub device: DeviceChoice,
}

#[derive(Args)]
pub struct Update {
    /// A file that `kgask train` wrote
    pub model: PathBuf,
    /// Files of edges to add, by id or by name
    #[arg(long, value_name = "EDGES", num_args = 1..)]
    pub add: Vec<PathBuf>,
    /// Files of edges to remove
    #[arg(long, value_name = "EDGES", num_args = 1..)]
    pub remove: Vec<PathBuf>,
    /// A file of ids with their names, kinds and synonyms; may be repeated
    #[arg(long, value_name = "FILE")]
    pub nodes: Vec<PathBuf>,
    /// Where to write the new model
    #[arg(long, short, value_name = "MODEL")]
    pub out: PathBuf,
    #[command(flatten)]
    pub reading: Reading,
    /// The other columns to keep as properties of edges and entities, or `none`
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', default_value = "all")]
    pub properties: Vec<String>,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

#[derive(Args)]
#[command(
    mut_arg("columns", |option| option.requires("labels")),
    mut_arg("relation_name", |option| option.requires("labels")),
    mut_arg("filter", |option| option.requires("labels"))
)]
pub struct Eval {
    /// A file that `kgask train` wrote
    pub model: PathBuf,
    /// The edges to measure on [default: test, or valid if there is no test split]
    #[arg(long, value_enum)]
    pub split: Option<Split>,
    /// Measure answers to these queries, one {"query": …, "shape": …} to a line, in place of single edges
    #[arg(long, value_name = "FILE")]
    pub queries: Option<PathBuf>,
    /// With `--method exact`, predict edges only from this many of each variable's best values
    #[arg(long, value_name = "N", default_value_t = QueryEvaluation::default().candidates)]
    pub candidates: usize,
    /// Measure AUROC and AUPRC on these triples, which have a column of 1 and 0 or are all true
    #[arg(long, value_name = "FILE", conflicts_with_all = ["queries", "calibration", "split"])]
    pub labels: Option<PathBuf>,
    /// The column of the labels, by name or by number from 1 [default: the one that holds 1 and 0]
    #[arg(long, value_name = "COLUMN", requires = "labels", help_heading = "With --labels")]
    pub label_column: Option<String>,
    /// Draw the ROC curve and the curve of precision and recall in this file
    #[arg(long, value_name = "FILE.svg", requires = "labels", help_heading = "With --labels")]
    pub curves: Option<PathBuf>,
    /// Compare the probabilities with how often held-out edges turn up, in place of ranking
    #[arg(long, conflicts_with_all = ["queries", "split"])]
    pub calibration: bool,
    /// What to rank single edges by
    #[arg(long, value_enum, default_value_t)]
    pub score: rank::Score,
    /// Rank only a random sample of this many edges, and give the MRR's interval
    #[arg(long, value_name = "N")]
    pub sample: Option<usize>,
    /// Where to rank single edges by their raw scores
    #[arg(long, value_enum, default_value_t)]
    pub device: DeviceChoice,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    #[command(flatten)]
    pub lists: Lists,
    #[command(flatten)]
    pub method: MethodOptions,
    #[command(flatten, next_help_heading = "With --labels")]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Cite {
    /// A file that `kgask train` wrote
    pub model: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

#[derive(Args)]
pub struct Score {
    /// A file that `kgask train` wrote
    pub model: PathBuf,
    /// A file like an edge file, with ids or names; `-` is standard input
    pub triples: PathBuf,
    #[command(flatten)]
    pub reading: Reading,
    #[arg(long, value_enum, default_value_t = Format::Tsv)]
    pub format: Format,
}

#[derive(Args)]
pub struct Search {
    /// A file that `kgask train` wrote
    pub model: PathBuf,
    /// Words of a name, a synonym or an id
    #[arg(required = true)]
    pub text: Vec<String>,
    /// Only entities of this kind
    #[arg(long)]
    pub kind: Option<String>,
    /// How many to list
    #[arg(long, value_name = "N", default_value_t = 10)]
    pub top: usize,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

#[derive(Args)]
pub struct Schema {
    /// A file that `kgask train` wrote
    pub model: PathBuf,
    /// How many types of path the table lists for each relation; JSON has all
    #[arg(long, value_name = "N", default_value_t = USUAL_PATHS)]
    pub paths: usize,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

pub const USUAL_PATHS: usize = 3;

#[derive(Clone, Copy, ValueEnum)]
pub enum Exported {
    /// Each entity's vector: its real parts, then its imaginary parts
    Entities,
    /// The vectors of each relation and of its inverse
    Relations,
    /// The entities that each relation and its inverse can reach, which are all that ranks count
    Mask,
    /// The likely edges that the graph lacks
    Edges,
    /// The edges that the graph holds, with their properties, as `train` reads them
    Known,
    /// The entities with their names, kinds and properties, as `--nodes` reads them
    Nodes,
}

#[derive(Args)]
pub struct Export {
    /// A file that `kgask train` wrote
    pub model: PathBuf,
    #[arg(value_enum)]
    pub what: Exported,
    /// For `edges` and `known`, only these relations
    #[arg(long, value_name = "REL,...", value_delimiter = ',')]
    pub relation: Vec<String>,
    /// For edges, only those more likely than this
    #[arg(long, value_name = "P", default_value_t = 0.5)]
    pub min_score: f32,
    #[arg(long, value_enum, default_value_t = Format::Tsv)]
    pub format: Format,
}

#[derive(Args)]
pub struct Inspect {
    #[command(flatten)]
    pub files: GraphFiles,
    /// In place of the audit, print a graph file for these files, to start from
    #[arg(long, conflicts_with_all = ["format", "filter"])]
    pub graph_file: bool,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

#[derive(Args)]
#[command(mut_arg("edges", |edges| edges.required(false)))]
pub struct CheckGpu {
    #[command(flatten)]
    pub files: GraphFiles,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

#[derive(Args)]
pub struct Convert {
    /// Files or archives of edges, a graph file (.toml), `-` for standard input, or the name of a fetched graph
    #[arg(required = true, value_name = "EDGES")]
    pub edges: Vec<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
    /// Write these other columns too, or `all`, under a header
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', default_value = "none")]
    pub properties: Vec<String>,
}

#[derive(Args)]
pub struct Fetch {
    #[arg(value_parser = PossibleValuesParser::new(DATASETS.iter().map(|dataset| dataset.name)))]
    pub graph: String,
    /// Download the same file names from under this address
    #[arg(long, value_name = "URL")]
    pub mirror: Option<String>,
    /// Download again what is already there
    #[arg(long)]
    pub force: bool,
    /// Keep a file that its publisher may have changed since its checksum was recorded
    #[arg(long)]
    pub accept_changed: bool,
    /// After this long with no data, go on from there over a new connection
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u16).range(1..))]
    pub timeout: u16,
}
