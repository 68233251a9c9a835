//! What any bytes at all may be given to, with an error at worst. `fuzz/run` searches for bytes that break this.

use std::sync::LazyLock;

use kgask_core::Model;
use kgask_core::answering::examples::examples;
use kgask_core::answering::query::{complete, outline};
use kgask_core::answering::solve::{Method, RankBy, Request, Scaling, Solving, TNorm};
use kgask_core::base::progress::SILENT;
use kgask_core::experiments::sample::{SampleOptions, Sampler, Shape};
use kgask_core::graph::{Graph, GraphOptions, RawGraph, Split};
use kgask_core::input::audit::Audit;
use kgask_core::input::read::{EdgeOptions, Input, Sources, read_list};
use kgask_core::learning::train::TrainOptions;

type Target = (&'static str, fn(&[u8]));

pub const TARGETS: [Target; 4] = [("query", query), ("model", model), ("reader", reader), ("settings", settings)];

fn ask(model: &Model, query: &str, choice: usize) {
    let (method, scaling) = [
        (Method::Exact, Scaling::Calibrated),
        (Method::Exact, Scaling::Calibrated),
        (Method::Beam, Scaling::Calibrated),
        (Method::Beam, Scaling::Minmax),
        (Method::Continuous, Scaling::Calibrated),
    ][choice % 5];
    let request = Request {
        top: Some(3),
        proofs: 1 + choice % 2,
        rank_by: match choice % 10 {
            1 => RankBy::AllProofs,
            6 => RankBy::Enrichment,
            _ => RankBy::BestProof,
        },
        steps: 100_000_000,
        solving: Solving {
            method,
            scaling,
            beam: 2,
            t_norm: if choice.is_multiple_of(3) { TNorm::Godel } else { TNorm::Product },
        },
        lists: [("l".into(), vec!["a".into(), "b".into()])].into(),
        ..Request::default()
    };
    _ = model.select(query, &request);
    match model.ask_apart(query, &request) {
        Ok(_) => _ = model.explain(query, "b", &request),
        Err(error) => _ = error.report(),
    }
}

fn query(bytes: &[u8]) {
    static MODEL: LazyLock<Model> = LazyLock::new(|| {
        let mut raw = RawGraph::default();
        for edge in ["arb", "brc", "cra", "ara", "asb", "bsa", "atx", "bty"] {
            raw.add_edge(Split::Train, &edge[..1], &edge[1..2], &edge[2..]);
        }
        raw.add_edge(Split::Valid, "c", "t", "x");
        let [edges, nodes] =
            ["head,relation,tail,p\na,isa,b,1\nb,isa,c,\n", "id,name,kind,p\na,A,K,1\nb,B,K,\nx,X,L,2\n"];
        raw.read_edges(Input::new("e", edges.as_bytes()).unwrap(), Split::Train, &EdgeOptions::default(), SILENT)
            .unwrap();
        raw.read_nodes(Input::new("n", nodes.as_bytes()).unwrap(), SILENT).unwrap();
        let options = TrainOptions { dim: Some(2), epochs: Some(2), ..TrainOptions::default() };
        Model::train(Graph::build(raw, &GraphOptions::default(), SILENT).unwrap(), &options, SILENT).unwrap()
    });
    let (Ok(text), graph) = (str::from_utf8(bytes), MODEL.graph()) else { return };
    _ = graph.entries_of(text);
    _ = (complete(graph, text), outline(text, graph), graph.search(text, None, &[], 3));
    ask(&MODEL, text, bytes.len());
    let shape = [Shape { name: String::new(), template: text.into() }];
    if Sampler::check(graph, &shape).is_ok() && bytes.len().is_multiple_of(64) && text.matches('?').count() <= 8 {
        _ = Sampler::new(graph, &SampleOptions { count: 1, ..SampleOptions::default() })
            .unwrap()
            .collect(&shape[0], SILENT);
    }
}

/// The checksum is mended first, or it would turn everything away.
fn model(bytes: &[u8]) {
    static FILE: LazyLock<tempfile::NamedTempFile> = LazyLock::new(|| tempfile::NamedTempFile::new().unwrap());
    let contents = &bytes[..bytes.len().saturating_sub(4)];
    std::fs::write(FILE.path(), [contents, &crc32fast::hash(contents).to_le_bytes()].concat()).unwrap();
    let Ok(model) = Model::load(FILE.path()) else { return };
    _ = (model.schema(), Audit::of(model.graph()), examples(model.graph()), model.graph().search("a", None, &[], 3));
    _ = (
        model.evaluate_links(Default::default(), SILENT),
        model.reliability(SILENT),
        model.predicted_edges(&[], 0.1).map(Iterator::count),
    );
    for choice in 0..4 {
        ask(&model, r#"?x : r("a", ?v), (t(?v, ?x) or s(?x, ?v)), not t("b", ?x)"#, choice);
        ask(&model, r#"?x : s("a", ?v), r(?v, ?x)"#, choice);
    }
}

/// The first byte picks the file's ending.
fn reader(bytes: &[u8]) {
    let Some((first, bytes)) = bytes.split_first() else { return };
    let name = ["f", "f.ttl", "f.nt", "f.gaf", "f.gmt", "f.sif"][usize::from(*first) % 6];
    let (input, mut raw) = (|| Input::new(name, bytes), RawGraph::default());
    let options = EdgeOptions { relation_name: (first / 6 % 2 == 1).then(|| "r".into()), ..EdgeOptions::default() };
    _ = (input().and_then(read_list), input().and_then(|input| RawGraph::default().read_nodes(input, SILENT)));
    if input().and_then(|input| raw.read_edges(input, Split::Train, &options, SILENT)).is_ok() {
        _ = raw.write_distinct(&mut std::io::sink());
        _ = raw.split(&Default::default(), SILENT);
        _ = Graph::build(raw, &GraphOptions::default(), SILENT).map(|graph| Audit::of(&graph));
    }
}

/// A condition on rows, or a graph file beside one small table.
fn settings(bytes: &[u8]) {
    const TABLE: &str = "head,relation,tail,score,note\na,r,b,0.5,x|y\nb,s,c,,NOT\n";
    static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());
    if let Some(filter) = str::from_utf8(bytes).ok().and_then(|text| text.parse().ok()) {
        let options = EdgeOptions { filter: Some(filter), ..EdgeOptions::default() };
        _ = RawGraph::default().read_edges(Input::new("t", TABLE.as_bytes()).unwrap(), Split::Train, &options, SILENT);
    }
    // With no slash and no escape, the file can name nothing outside the folder.
    if !bytes.iter().any(|byte| b"/\\".contains(byte)) && !bytes.windows(2).any(|two| two == b"..") {
        let path = FOLDER.path().join("graph.toml");
        std::fs::write(FOLDER.path().join("t"), TABLE).unwrap();
        std::fs::write(&path, bytes).unwrap();
        let raw = Sources { edges: vec![path], ..Sources::default() }.read(SILENT);
        _ = raw.and_then(|raw| Graph::build(raw, &GraphOptions::default(), SILENT));
    }
}

#[test]
fn the_kept_inputs_break_nothing() {
    for (name, target) in TARGETS {
        let files = std::fs::read_dir(format!("{}/tests/hostile/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        assert!(files.map(|file| target(&std::fs::read(file.unwrap().path()).unwrap())).count() > 0);
    }
}
