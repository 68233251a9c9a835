//! A file for each subcommand.

mod ask;
mod asker;
mod check_gpu;
mod convert;
mod demo;
mod eval;
mod explore;
mod export;
mod fetch;
mod inspect;
mod prompt;
mod sample;
mod schema;
mod score;
mod search;
mod select;
mod serve;
mod split;
mod study;
mod train;
mod update;

use std::io::Write;

use clap::CommandFactory;
use kgask_core::Model;
use kgask_core::answering::query::EntityLists;
use kgask_core::answering::solve::{Request, Solving};
use kgask_core::graph::{Condition, Graph};
use kgask_core::input::read::{EdgeOptions, Input, Kept, Sources, read_list};

use crate::Outcome;
use crate::cli::{Cli, Command, GraphFiles, Lists, MethodOptions, QueryValues, Reading};
use crate::console::Console;
use crate::server::{Served, serve_mcp};

pub fn run(command: Command, console: &Console) -> Outcome {
    match command {
        Command::Demo(args) => demo::run(args, console),
        Command::Serve(args) => serve::run(args.listen, || Ok(Served::following(args.model, console.fork())?), console),
        Command::Mcp { model } => serve_mcp(Served::following(model, console.fork())?),
        Command::Train(args) => train::run(args, console),
        Command::Update(args) => update::run(args, console),
        Command::Ask(args) => ask::run(args, console),
        Command::Select(args) => select::run(args, console),
        Command::Describe(args) => explore::print(
            &Model::load_mapped(&args.model)?.describe(&args.entity, &explore::extent(args.top))?,
            args.format,
            console,
        ),
        Command::Paths(args) => explore::print(
            &Model::load_mapped(&args.model)?.paths(&args.start, &args.end, &explore::extent(args.top))?,
            args.format,
            console,
        ),
        Command::Similar(args) => explore::print(
            &Model::load_mapped(&args.model)?.similar(&args.entity, &explore::extent(args.top))?,
            args.format,
            console,
        ),
        Command::Eval(args) => eval::run(args, console),
        Command::Score(args) => score::run(args, console),
        Command::Search(args) => search::run(
            &Model::load_mapped(&args.model)?,
            &args.text.join(" "),
            args.kind.as_deref(),
            args.top,
            args.format,
        ),
        Command::Schema(args) => schema::run(&Model::load_mapped(&args.model)?, args.paths, args.format),
        Command::Inspect(args) => inspect::run(args, console),
        Command::Convert(args) => convert::run(args, console),
        Command::Fetch(args) => fetch::run(args, console),
        Command::Export(args) => export::run(args),
        Command::Cite(args) => explore::print(&Model::load_mapped(&args.model)?.methods(), args.format, console),
        Command::Split(args) => split::run(args, console),
        Command::Sample(args) => sample::run(args, console),
        Command::Study(args) => study::run(args, console),
        Command::Report(args) => Ok(kgask_core::output::report::write(&args.studies, &args.out)?),
        Command::CheckGpu(args) => check_gpu::run(args, console),
        Command::Completions { shell } => {
            // The generator panics on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "kgask", &mut script);
            Ok(std::io::stdout().write_all(&script)?)
        }
    }
}

impl GraphFiles {
    /// The graph of a model, or of edge files with only the splits that they come in.
    fn graph(&self, console: &Console) -> kgask_core::Result<Graph> {
        kgask_core::learning::model::graph_of(&self.sources(), &self.symmetric, console)
    }

    fn sources(&self) -> Sources {
        Sources {
            edges: self.edges.clone(),
            valid: self.valid.clone(),
            test: self.test.clone(),
            nodes: self.nodes.clone(),
            options: self.reading.options(self.properties.clone()),
        }
    }
}

impl Reading {
    fn options(&self, properties: impl Into<Kept>) -> EdgeOptions {
        EdgeOptions {
            columns: self.columns.iter().map(|column| column.trim().into()).collect(),
            relation_name: self.relation_name.clone(),
            filter: self.filter.iter().cloned().reduce(Condition::and),
            properties: properties.into(),
            ..EdgeOptions::default()
        }
    }
}

impl MethodOptions {
    fn solving(&self) -> Solving {
        Solving { method: self.method, beam: self.beam, t_norm: self.t_norm, scaling: self.scaling }
    }
}

impl QueryValues {
    /// A request with these values, and nothing else unusual.
    fn request(&self) -> kgask_core::Result<Request> {
        Ok(Request {
            lists: self.lists.read()?,
            parameters: self.param.iter().cloned().collect(),
            ..Request::default()
        })
    }
}

impl Lists {
    fn read(&self) -> kgask_core::Result<EntityLists> {
        let mut lists = EntityLists::new();
        for (name, path) in &self.list {
            lists.entry(name.clone()).or_default().extend(read_list(Input::open(path)?)?);
        }
        Ok(lists)
    }
}
