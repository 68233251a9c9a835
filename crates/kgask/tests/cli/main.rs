//! The command, as users run it.

mod asking;
mod faults;
mod fetch;
mod gpu;
mod manual;
mod updating;

use std::fs;

use assert_cmd::Command;
use serde_json::Value;
use tempfile::TempDir;

const EDGES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/pharmacology/edges.tsv");
const QUERY: &str = r#"?drug : targets(?drug, ?p), associated_with(?p, "cystic fibrosis")"#;

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With the demo's model as `m`.
    fn with_model() -> Self {
        let folder = Self::new();
        folder.ok(&["demo", "--out", "m"]);
        folder
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    /// The command in this folder, with a cache of its own and no proxy.
    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kgask"));
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| name.to_string_lossy().to_uppercase().ends_with("_PROXY"))
        {
            command.env_remove(name);
        }
        command.current_dir(&self.0).env("KGASK_CACHE", self.0.path().join("cache")).args(args);
        command
    }

    /// Whether it succeeded, its standard output and its standard error.
    fn run(&self, args: &[&str], input: &str) -> (bool, String, String) {
        let output = self.command(args).write_stdin(input).output().unwrap();
        let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!errors.contains("panicked"), "{errors}");
        (output.status.success(), out, errors)
    }

    fn ok(&self, args: &[&str]) -> String {
        let (success, out, errors) = self.run(args, "");
        assert!(success, "{args:?}: {errors}");
        out
    }

    fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[args, &["--format", "json"]].concat())).unwrap()
    }
}

fn has_keys(value: &Value, keys: &[&str]) -> bool {
    keys.iter().all(|key| value.get(key).is_some())
}

#[test]
fn the_demo_answers_and_writes_nothing_unasked() {
    let folder = Folder::new();
    let out = folder.ok(&["demo"]);
    assert!(
        ["tezacaftor -targets-> CFTR", "model-written", "not for clinical use", "missed", "try next"]
            .iter()
            .all(|text| out.contains(text)),
        "{out}"
    );
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 0);
}

#[test]
fn json_has_the_documented_keys() {
    let (folder, metrics) = (Folder::with_model(), ["mrr", "hits1", "hits3", "hits10", "count"]);
    let asked = folder.json(&["ask", "m", QUERY, "--novel"]);
    assert!(
        asked["exact"] == true
            && has_keys(&asked["answers"][0], &["rank", "id", "name", "kind", "score", "known", "proofs"])
    );
    assert_eq!(asked["answers"][0]["proofs"][0]["children"][1]["known"], true);

    let links = folder.json(&["eval", "m"]);
    assert!(has_keys(&links, &metrics) && has_keys(&links["relations"]["treats"], &metrics));
    folder.write("q.jsonl", r#"{"shape": "1p", "query": "?x : causes(?x, \"nausea\")"}"#);
    let queries = folder.json(&["eval", "m", "--queries", "q.jsonl", "--method", "beam", "--scaling", "minmax"]);
    assert!(has_keys(&queries, &metrics) && has_keys(&queries["shapes"]["1p"], &metrics));

    assert_eq!(folder.json(&["search", "m", "imatnib"])["matches"][0]["id"], "drug:imatinib");
    assert_eq!(folder.json(&["schema", "m"])["relations"][1]["tails"][0], "SideEffect");
}

#[test]
fn the_table_shows_predictions_behind_many_known_answers() {
    let out = Folder::with_model().ok(&["ask", "m", r#"?x : causes(?x, "nausea")"#, "--top", "2"]);
    assert!(
        out.contains("Known answers (") && out.split("Predicted answers").nth(1).unwrap().contains(": predicted 0."),
        "{out}"
    );
}

#[test]
fn batches_go_on_after_a_bad_line_and_then_fail() {
    let folder = Folder::with_model();
    let good = serde_json::json!({ "id": 7, "query": QUERY });
    let (success, out, errors) = folder.run(&["ask", "m", "--queries", "-"], &format!("{good}\n{{\n{good}\n"));
    let lines: Vec<Value> = out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(!success && errors.contains("1 line failed") && lines[1]["error"].is_string());
    assert!(lines.len() == 3 && lines[0]["id"] == 7 && lines[0]["answers"] == lines[2]["answers"]);

    let (success, out, errors) = folder.run(&["score", "m", "-"], "imatnib,treats,asthma\nivacaftor,targets,CFTR\n");
    assert!(
        !success
            && errors.contains("line 1")
            && errors.contains("imatinib")
            && out.lines().nth(2).unwrap().contains("\t1\ttrue")
    );
}

#[test]
fn lists_exports_and_the_prompt_work() {
    let folder = Folder::with_model();
    folder.write("drugs.txt", "Tezacaftor\nimatinib\n");
    let listed =
        folder.ok(&["ask", "m", &format!("{QUERY}, ?drug in $mine"), "--list", "mine=drugs.txt", "--format", "tsv"]);
    assert_eq!(
        listed.lines().skip(1).map(|line| line.split('\t').nth(2).unwrap()).collect::<Vec<_>>(),
        ["tezacaftor", "imatinib"]
    );

    assert!(folder.ok(&["export", "m", "entities"]).lines().all(|line| line.split('\t').count() == 3 + 2 * 64));
    assert_eq!(folder.ok(&["export", "m", "relations", "--format", "json"]).lines().count(), 16);
    assert!(
        folder
            .ok(&["export", "m", "edges", "--relation", "targets"])
            .contains("drug:tezacaftor\ttargets\tprotein:CFTR")
    );

    let (success, out, _) = folder.run(&["ask", "m"], &format!(":novel\n{QUERY}\n:why tezacaftor\n"));
    assert!(success && out.contains("tezacaftor is a predicted answer, at rank 1"), "{out}");
}

#[test]
fn convert_prints_distinct_triples_that_read_back_the_same() {
    let folder = Folder::new();
    let (_, out, notes) = folder.run(&["convert", "-"], "to,from,type\nb,a,r\n\"\"\"q\"\"\",=1,r\nb,a,r\n");
    assert!(out == "a\tr\tb\n=1\tr\t\"\"\"q\"\"\"\n" && notes.contains(r#"head from "from""#), "{out}");
    assert_eq!(folder.run(&["convert", "-"], &out).1, out);
}

#[test]
fn inspect_audits_files_and_models_and_train_repeats_what_matters() {
    let folder = Folder::new();
    folder.write("train.tsv", "d\ttarget\tp\nd\ttarget\tp\n");
    folder.write("test.tsv", "d\tDPI\tp\n");
    let audit = folder.json(&["inspect", "train.tsv", "--test", "test.tsv"]);
    assert_eq!(["entities", "relations", "edges", "duplicates"].map(|key| audit[key].as_u64().unwrap()), [2, 2, 2, 1]);
    let warnings = folder.run(&["train", "train.tsv", "--test", "test.tsv", "--out", "m"], "").2;
    assert!(warnings.contains("1 of 1 test pairs") && !warnings.contains("duplicate"));
    assert!(folder.ok(&["inspect", "m"]).contains("1 of 1 test pairs"));
}

#[test]
fn names_stay_text_in_spreadsheets() {
    let folder = Folder::new();
    folder.write("edges.csv", "a,r,b\na,r,c\n");
    folder.write("nodes.csv", "id,name\nb,=1+1\nc,\"2,4-D \"\"ester\"\"\"\n");
    folder.ok(&["train", "edges.csv", "--nodes", "nodes.csv", "--out", "m"]);
    let out = folder.ok(&["ask", "m", r#"?x : r("a", ?x)"#, "--format", "csv"]);
    assert!(out.contains(",'=1+1,") && out.contains(r#","2,4-D ""ester""","#), "{out}");
}

#[test]
fn bad_input_fails_clearly_and_leaves_files_whole() {
    let folder = Folder::with_model();
    let model = folder.read("m");
    for (name, text) in [("good.tsv", "a\tr\tb\nb\tr\tc\n"), ("short.tsv", "a\tr\tb\n\nc\tr\n"), ("empty.tsv", "")] {
        folder.write(name, text);
    }
    let cases: [(&[&str], &str); 12] = [
        (&["train", "absent.tsv", "--out", "m"], "cannot open absent.tsv"),
        (&["train", "short.tsv", "--out", "m"], "short.tsv, line 3: this row has 2 fields"),
        (&["train", "empty.tsv", "--out", "m"], "empty.tsv: the file is empty"),
        (&["train", "good.tsv", "--out", "m", "--learning-rate", "1e30"], "diverged"),
        (&["train", "good.tsv", "--out", "m", "--symmetric", "R"], r#"did you mean "r""#),
        (&["train", "good.tsv", "--out", "m", "--dim", "0"], "--dim"),
        (&["train", "good.tsv", "--out", "good.tsv"], "is not a kgask model"),
        (&["train", "good.tsv", "--out", "absent/m"], "cannot write absent/m"),
        (&["ask", "good.tsv", QUERY], "not a kgask model"),
        (&["ask", "m", r#"?x : treats(?x, "astma")"#], "^^^^^^^"),
        (&["ask", "m", QUERY, "--top", "0"], "--top"),
        (&["eval", "m", "--split", "test"], "no test edges"),
    ];
    for (args, cause) in cases {
        let (success, out, errors) = folder.run(args, "");
        assert!(!success && out.is_empty() && errors.contains(cause), "{args:?}: {errors}");
    }
    assert!(folder.read("m") == model && folder.read("good.tsv").starts_with(b"a\tr"));
}
