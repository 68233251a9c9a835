//! The commands that make and run an experiment.

use std::path::PathBuf;

use clap::Args;
use kgask_core::base::device::DeviceChoice;
use kgask_core::experiments::sample::SampleOptions;
use kgask_core::experiments::study::Preset;
use kgask_core::graph::Split;
use kgask_core::input::split::Unit;
use kgask_core::learning::train::Recipe;

use super::{GraphFiles, Reading};
use crate::output::Format;

#[derive(Args)]
pub struct SplitEdges {
    /// Files or archives of edges, a graph file (.toml), `-` for standard input, or the name of a fetched graph
    #[arg(required = true, value_name = "EDGES")]
    pub edges: Vec<PathBuf>,
    /// The folder for train.tsv, valid.tsv and test.tsv, and nodes.tsv if there are names
    #[arg(long, short, value_name = "DIR")]
    pub out: PathBuf,
    /// The parts for training, validation and testing
    #[arg(long, value_name = "A,B,C", default_value = "70,10,20", value_parser = three_shares)]
    pub shares: [f64; 3],
    /// What stays together in one split
    #[arg(long, value_enum, default_value_t)]
    pub by: Unit,
    /// Hold out edges of this relation only
    #[arg(long, value_name = "REL")]
    pub relation: Option<String>,
    /// A file of ids or names: the test edges are all that they have of --relation
    #[arg(long, value_name = "FILE", requires = "relation")]
    pub entities: Option<PathBuf>,
    /// A file of ids with their names, kinds and synonyms; may be repeated
    #[arg(long, value_name = "FILE")]
    pub nodes: Vec<PathBuf>,
    /// Relations that hold both ways: an edge and its mirror stay together, also with `--by triple`
    #[arg(long, value_name = "REL,...", value_delimiter = ',')]
    pub symmetric: Vec<String>,
    #[command(flatten)]
    pub reading: Reading,
    /// Write these other columns too, or `all`, under a header
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', default_value = "none")]
    pub properties: Vec<String>,
    /// Decides every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Replace the files of an earlier split
    #[arg(long)]
    pub force: bool,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

#[derive(Args)]
pub struct Shapes {
    /// Of 1p 2p 3p 2i 3i ip pi 2u up 2in 3in inp pin pni [default: all, unless there is a --template]
    #[arg(long, alias = "shape", value_name = "SHAPE,...", value_delimiter = ',')]
    pub shapes: Vec<String>,
    /// A query with _ for each relation or entity to be drawn, as in 'mine=?x : treats(?x, _), _(?x, _)'; may be repeated
    #[arg(long, value_name = "[NAME=]QUERY")]
    pub template: Vec<String>,
}

#[derive(Args)]
#[command(
    after_help = "EDGES may also be a model. Each line of the output is a query that `kgask eval --queries` reads."
)]
pub struct Sample {
    #[command(flatten)]
    pub files: GraphFiles,
    #[command(flatten)]
    pub shapes: Shapes,
    /// How many queries of each shape
    #[arg(long, value_name = "N", default_value_t = SampleOptions::default().count)]
    pub count: usize,
    /// The edges that make answers hard [default: test, or valid if there is no test split]
    #[arg(long, value_enum)]
    pub split: Option<Split>,
    /// The most hard answers that a query may have
    #[arg(long, value_name = "N", default_value_t = SampleOptions::default().max_answers)]
    pub max_answers: usize,
    /// Leave out hubs, which more edges than this point to, as variables and as hard answers
    #[arg(long, value_name = "N")]
    pub max_in_degree: Option<usize>,
    /// Follow relations from head to tail only
    #[arg(long)]
    pub forward_only: bool,
    /// Give the number of easy and of hard answers, but not their ids
    #[arg(long)]
    pub no_answers: bool,
    /// Decides every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
}

#[derive(Args)]
#[command(
    mut_arg("valid", |arg| arg.help("Edges to choose settings on [default: a tenth of EDGES]")),
    mut_arg("test", |arg| arg.help("Edges to measure on [default: a fifth of EDGES]")),
    after_help = "After an interruption, the same command goes on where it was."
)]
pub struct Study {
    #[command(flatten)]
    pub files: GraphFiles,
    /// The folder for the report, the tables and the best model
    #[arg(long, short, value_name = "DIR")]
    pub out: PathBuf,
    /// What the report calls the graph [default: after the first file]
    #[arg(long)]
    pub name: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Where to train the models; queries are answered on the CPU
    #[arg(long, value_enum, default_value_t)]
    pub device: DeviceChoice,
    /// The protocol, which the options below change
    #[arg(long, value_enum, default_value_t, help_heading = "Protocol")]
    pub preset: Preset,
    /// How an epoch is cut into batches
    #[arg(long, value_enum, default_value_t, help_heading = "Protocol")]
    pub recipe: Recipe,
    /// The sizes of vector to try [default: 128,256]
    #[arg(long, value_name = "N,...", value_delimiter = ',', help_heading = "Protocol")]
    pub dim: Vec<usize>,
    /// The weights of the N3 penalty to try [default: 0.015,0.03,0.06]
    #[arg(long, value_name = "X,...", value_delimiter = ',', help_heading = "Protocol")]
    pub reg: Vec<f32>,
    /// Train each model for exactly this many epochs [default: until validation stops improving]
    #[arg(long, value_name = "N", help_heading = "Protocol")]
    pub epochs: Option<usize>,
    /// Validation queries, and test queries, of each shape [default: 300]
    #[arg(long, value_name = "N", help_heading = "Protocol")]
    pub count: Option<usize>,
    /// What stays together in one split [default: pair]
    #[arg(long, value_enum, help_heading = "Protocol")]
    pub by: Option<Unit>,
    /// Decides every random choice
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Protocol")]
    pub seed: u64,
    #[command(flatten, next_help_heading = "Protocol")]
    pub shapes: Shapes,
}

#[derive(Args)]
pub struct Report {
    /// Folders that `kgask study` wrote, or their results.json
    #[arg(required = true, value_name = "STUDY")]
    pub studies: Vec<PathBuf>,
    /// The page to write
    #[arg(long, short, value_name = "FILE.html")]
    pub out: PathBuf,
}

fn three_shares(text: &str) -> Result<[f64; 3], &'static str> {
    let shares: Option<Vec<f64>> = text.split([',', '/']).map(|share| share.trim().parse().ok()).collect();
    shares.and_then(|shares| shares.try_into().ok()).ok_or("give three numbers, as in 70,10,20")
}
