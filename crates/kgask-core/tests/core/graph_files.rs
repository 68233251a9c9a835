//! Graph files, which list other files with their settings.

use kgask_core::base::progress::SILENT;
use kgask_core::graph::Split;
use kgask_core::input::read::Sources;

use crate::downloads::{read_files, rows};
use crate::formats::about;
use crate::{Heard, build};

const GRAPH: &str = r#"symmetric = ["touches"]
hierarchies = ["is_a"]
aliases = { ppi = "touches" }

[[nodes]]
file = "data/genes.csv"
id_column = "entrez"
name_column = 2
prefix = "Gene:"
kind = "Gene"

[[edges]]
file = "data/pairs.txt"
relation = "ppi"
where = "score >= 700"
head = { prefix = "Gene:" }
tail = { prefix = "Gene:" }

[[edges]]
file = "data/links.tsv"
columns = ["gene", "term"]
relation = "has"
properties = ["paper"]
head = { prefix = "Gene:" }
tail = { kind = "Sign", name_column = "term_name" }

[[edges]]
file = "data/tree.tsv"
split = "test"
"#;

fn files(graph: &str) -> [(&str, &str); 5] {
    [
        ("in/graph.toml", graph),
        ("in/data/genes.csv", "entrez,sym,length\n1,AAA,10\n2,BBB,20\n"),
        ("in/data/pairs.txt", "protein1 protein2 score\n1 2 900\n1 3 100\n"),
        ("in/data/links.tsv", "gene\tterm\tterm_name\tpaper\tnote\n1\tT:1\tcough\tP1\tx\nGene:2\tT:1\tcough\tP2\ty\n"),
        ("in/data/tree.tsv", "T:1\tis_a\tT:2\n"),
    ]
}

#[test]
fn each_file_is_read_by_its_own_settings() {
    let raw = read_files(
        &files(&format!("\u{feff}{}", GRAPH.replace('\n', "\r\n"))),
        &["in/graph.toml"],
        &[],
        &Heard::default(),
    )
    .unwrap();
    assert_eq!(rows(&raw), "Gene:1 ppi Gene:2; Gene:1 has T:1; Gene:2 has T:1");
    let graph = build(raw);
    assert_eq!([about(&graph, "bbb"), about(&graph, "cough")], [["Gene:2", "BBB", "Gene"], ["T:1", "cough", "Sign"]]);
    let [touches, is_a] = ["touches", "is_a"].map(|name| graph.relation(graph.find_relation(name).unwrap()));
    assert!(touches.symmetric && !touches.hierarchy && is_a.hierarchy && graph.edge_count(Split::Test) == 1);
    let record = &graph.records(crate::triple(&graph, "AAA", "has", "cough"))[0];
    assert_eq!(serde_json::json!(record), serde_json::json!({"paper": "P1"}));
}

#[test]
fn a_fault_is_reported_with_its_line() {
    for (right, wrong, expected) in [
        ("where =", "filter =", "line 15: unknown field `filter`"),
        ("{ kind =", "{ type =", "line 25: unknown field `type`"),
        ("hierarchies", "hierarchy", "line 2: unknown field `hierarchy`"),
        (">= 700", ">=", "line 15: expected a number or a text"),
        ("[\"is_a\"]", "[\"isa\"]", "line 2: no relation is called \"isa\"; did you mean \"is_a\"?"),
        ("= \"touches\" }", "= \"has\" }", "line 3: the alias \"has\""),
        ("tree.tsv", "three.tsv", "line 27: cannot open"),
        ("relation = \"has\"", "", "line 19: two columns are the head and the tail"),
        ("[\"paper\"]", "[\"papers\"]", "line 19: no file has a column \"papers\""),
    ] {
        let error =
            read_files(&files(&GRAPH.replace(right, wrong)), &["in/graph.toml"], &[], &Heard::default()).err().unwrap();
        assert!(error.starts_with(&format!("in/graph.toml, {expected}")), "{error}");
    }
}

#[test]
fn a_starting_graph_file_reads_its_files() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    std::fs::write(path("it's plain.tsv"), "a\tr\tb\n").unwrap();
    std::fs::write(path("signs.csv"), "gene_id,gene_name,term_id\n1,AAA,T:1\n").unwrap();
    let sources = Sources { edges: vec![path("it's plain.tsv"), path("signs.csv")], ..Sources::default() };
    std::fs::write(path("graph.toml"), sources.starting_graph_file(&["r".into()]).unwrap()).unwrap();
    let raw = Sources { edges: vec![path("graph.toml")], ..Sources::default() }.read(SILENT).unwrap();
    assert_eq!((rows(&raw), raw.symmetric), ("a r b; 1 signs T:1".into(), vec!["r".into()]));
}
