use std::io::{self, Write};
use std::time::Instant;

use kgask_core::Model;
use kgask_core::answering::query::quote_entity;
use kgask_core::answering::solve::{Filter, Request};
use kgask_core::base::files::Output;
use kgask_core::base::progress::SILENT;
use kgask_core::base::words::counted;
use kgask_core::graph::{Graph, GraphOptions, RawGraph, Split};
use kgask_core::input::read::{EdgeRow, EdgeRows, Input};
use kgask_core::learning::train::TrainOptions;

use super::asker::Asker;
use crate::Outcome;
use crate::cli::Demo;
use crate::console::Console;
use crate::output::{self, Format, row};
use crate::server::Served;

const QUESTIONS: [(&str, &str, usize); 3] = [
    (
        "Which drug targets a protein associated with cystic fibrosis?",
        r#"?drug : targets(?drug, ?protein), associated_with(?protein, "cystic fibrosis")"#,
        3,
    ),
    (
        "Which drugs treat depression and don't cause nausea?",
        r#"?drug : treats(?drug, "depression"), not causes(?drug, "nausea")"#,
        2,
    ),
    (
        "Which drugs inhibit an enzyme that breaks down simvastatin?",
        r#"?drug : inhibits_enzyme(?drug, ?enzyme), metabolized_by("simvastatin", ?enzyme), ?drug != "simvastatin""#,
        2,
    ),
];
/// A withheld fact has come back if it is this high among the predictions.
const TOP: usize = 3;

pub fn run(args: Demo, console: &Console) -> Outcome {
    let out = args.out.as_deref().map(Output::for_model).transpose()?;
    let start = Instant::now();
    let [nodes, edges, withheld_facts] = crate::EXAMPLE_FILES.map(|(name, text)| Input::new(name, text.as_bytes()));
    let mut raw = RawGraph::default();
    raw.read_nodes(nodes?, SILENT)?;
    raw.read_edges(edges?, Split::Train, &Default::default(), SILENT)?;
    let facts = counted(raw.splits[Split::Train as usize].len(), "textbook fact");
    let graph = Graph::build(raw, &GraphOptions { hold_out: Some(0), ..GraphOptions::default() }, SILENT)?;
    let model = Model::train(graph, &TrainOptions { dim: Some(64), ..TrainOptions::default() }, SILENT)?;
    out.iter().try_for_each(|out| model.save(out))?;
    if args.serve {
        return super::serve::run(args.listen, || Ok(Served::of("demo: model-written pharmacology", model)), console);
    }
    writeln!(io::stdout(), "Learned from {facts} about drugs in {:.1} s.", start.elapsed().as_secs_f64())?;
    writeln!(
        io::stdout(),
        "The facts are model-written and incomplete, and predictions are hypotheses: not for clinical use."
    )?;

    for (question, query, top) in QUESTIONS {
        writeln!(io::stdout(), "\n== {question}\n   {query}\n")?;
        Asker {
            files: Vec::new(),
            model: &model,
            request: Request { top: Some(top), reasons: Some(1), ..Request::default() },
            format: Format::Table,
            console,
        }
        .ask(query)?;
    }
    withheld(&model, withheld_facts?)?;

    let kgask = if std::env::var_os("CARGO").is_some() { "cargo run --release --" } else { "kgask" };
    let file = args.out.as_ref().map_or("demo.kgask".into(), |path| path.display().to_string());
    writeln!(io::stdout(), "\n== What to try next\n")?;
    writeln!(io::stdout(), "  {kgask} demo --serve   # ask in a browser")?;
    if out.is_none() {
        writeln!(io::stdout(), "  {kgask} demo --out {file}   # keep this model")?;
    }
    writeln!(io::stdout(), "  {kgask} ask {file} '?drug : treats(?drug, \"asthma\")'")?;
    writeln!(io::stdout(), "  {kgask} ask {file}   # a prompt that completes names")?;
    Ok(writeln!(io::stdout(), "  {kgask} train edges.tsv --nodes nodes.tsv --out mine.kgask   # your own graph")?)
}

/// Asks for each true fact that the graph was never given, and shows where it ranks among the predictions.
fn withheld(model: &Model, facts: Input) -> Outcome {
    let (mut rows, mut found) = (EdgeRows::new(facts, &Default::default())?, Vec::new());
    while let Some(EdgeRow { head, relation, tail, .. }) = rows.next_row()? {
        let query = format!("?x : {relation}({}, ?x)", quote_entity(&head));
        let answer = model
            .explain(&query, &tail, &Request { filter: Filter::Novel, reasons: Some(0), ..Request::default() })?
            .answers
            .remove(0);
        let head = model.graph().name(model.graph().find_entity(&head, &[])?);
        found.push((
            Some(answer.rank).filter(|&rank| rank > 0),
            format!("{head} -{relation}-> {}", answer.entity.name),
            answer.score,
        ));
    }
    found.sort_by(|a, b| a.0.unwrap_or(usize::MAX).cmp(&b.0.unwrap_or(usize::MAX)).then(b.2.total_cmp(&a.2)));
    let is_back = |rank: &Option<usize>| rank.is_some_and(|rank| rank <= TOP);
    let back = found.iter().filter(|(rank, ..)| is_back(rank)).count();
    writeln!(
        io::stdout(),
        "\n== {} true facts were withheld. {back} come back in the top {TOP} predictions for their drug and relation.\n",
        found.len()
    )?;
    let rows =
        found.iter().map(|(rank, fact, score)| row![fact, *rank, *score, if is_back(rank) { "" } else { "missed" }]);
    Ok(output::print(Format::Table, &(), &["withheld fact", "rank", "score", ""], rows)?)
}
