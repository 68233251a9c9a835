//! `update`, `ask --assume` and `train --from`.

use crate::{EDGES, Folder};

const QUERY: &str = r#"?class : in_class("Example-1", ?class)"#;

#[test]
fn an_update_says_what_it_did_and_leaves_the_old_model() {
    let folder = Folder::with_model();
    let before = folder.read("m");
    folder.write("new.csv", "drug,protein,kd\nex:1,JAK1,3\nex:1,JAK2,8\n");
    folder.write("nodes.csv", "id,name\nex:1,Example-1\n");
    let add = ["--add", "new.csv", "--columns", "drug,protein", "--relation-name", "targets", "--nodes", "nodes.csv"];
    let out = folder.ok(&[&["update", "m", "--out", "new"], &add[..]].concat());
    assert!(out.contains("Added 1 entity: Example-1 (Drug)") && out.contains("moved most"), "{out}");
    assert!(folder.read("m") == before);
    assert_eq!(folder.json(&["ask", "new", QUERY])["answers"][0]["name"], "JAK inhibitor");
    assert!(folder.ok(&["ask", "new", r#"?p : targets("Example-1", ?p)[kd < 5]"#]).contains("JAK1"));
    assert_eq!(folder.json(&["schema", "new"])["training"]["updates"][0]["added_edges"], 2);
    assert_eq!(folder.json(&["eval", "new"])["count"], folder.json(&["eval", "m"])["count"]);

    folder.write("old.tsv", "Example-1\ttargets\tJAK1\nExample-1\ttargets\tJAK2\n");
    let report = folder.json(&["update", "new", "--remove", "old.tsv", "--out", "new"]);
    assert_eq!(report["removed_entities"][0]["id"], "ex:1");
    assert!(!folder.run(&["update", "m", "--out", "other"], "").0);
}

#[test]
fn assumed_edges_hold_for_a_question_and_for_a_batch() {
    let folder = Folder::with_model();
    folder.write("if.tsv", "Example-1\ttargets\tJAK1\nExample-1\ttargets\tJAK2\n");
    folder.write("q.jsonl", &serde_json::json!({"query": QUERY}).to_string());
    let [single, batch] = [&[QUERY][..], &["--queries", "q.jsonl"]]
        .map(|asked| folder.json(&[&["ask", "m", "--assume", "if.tsv"], asked].concat())["answers"][0].take());
    assert!(single["name"] == "JAK inhibitor" && single["score"] == batch["score"]);
}

#[test]
fn training_takes_the_size_of_the_model_that_it_starts_from() {
    let folder = Folder::with_model();
    let dim = folder.json(&["schema", "m"])["training"]["dim"].take();
    assert_eq!(folder.json(&["train", EDGES, "--from", "m", "--epochs", "1", "--out", "new"])["dim"], dim);
    let (success, _, errors) = folder.run(&["train", EDGES, "--from", "m", "--dim", "3", "--out", "new"], "");
    assert!(!success && errors.contains("left out with --from"), "{errors}");
}
