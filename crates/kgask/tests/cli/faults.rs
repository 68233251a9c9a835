//! Signals, full disks, closed pipes and inputs past the limits.
#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};

use crate::{EDGES, Folder};

const TRAIN: [&str; 8] = ["train", EDGES, "--dim", "16", "--reg", "0.01", "--out", "m"];

impl Folder {
    /// Starts the command from a shell, after `set_up`.
    fn start(&self, set_up: &str, args: &[&str]) -> Child {
        let mut shell = Command::new("sh");
        shell.current_dir(&self.0).args(["-c", &format!(r#"{set_up}; exec "$0" "$@""#), env!("CARGO_BIN_EXE_kgask")]);
        shell.args(args).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    fn files(&self) -> Vec<String> {
        let mut names: Vec<_> =
            std::fs::read_dir(&self.0).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

/// Its exit status and standard error.
fn ending(child: Child) -> (Option<i32>, String) {
    let output = child.wait_with_output().unwrap();
    (output.status.code(), String::from_utf8_lossy(&output.stderr).into())
}

#[test]
fn ctrl_c_keeps_the_best_model_so_far_beside_an_older_one() {
    let folder = Folder::with_model();
    let (older, mut training) = (folder.read("m"), folder.start(":", &[&TRAIN[..], &["--epochs", "1000000"]].concat()));
    let mut log = BufReader::new(training.stderr.take().unwrap()).lines().map(Result::unwrap);
    log.find(|line| line.starts_with("epoch")).unwrap();
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", training.id())]).status().unwrap().success());
    assert!(
        log.last().unwrap().contains("m.partial has the best model so far")
            && training.wait().unwrap().code() == Some(130)
    );
    assert!(folder.read("m") == older && folder.files() == ["m", "m.checkpoint", "m.partial"]);
    assert!(folder.json(&["eval", "m.partial"])["mrr"].as_f64().unwrap() > 0.3);
}

#[test]
fn a_full_disk_leaves_the_older_model_and_no_litter() {
    let folder = Folder::with_model();
    let older = folder.read("m");
    let (status, errors) =
        ending(folder.start("trap '' XFSZ; ulimit -f 16", &[&TRAIN[..], &["--checkpoint", "c"]].concat()));
    assert!(
        status == Some(1) && errors.contains("without a checkpoint") && errors.contains("cannot write m"),
        "{errors}"
    );
    assert!(folder.read("m") == older && folder.files() == ["m"]);

    // With the signal, the process dies in the middle of the file. The next run clears that away.
    assert_eq!(ending(folder.start("ulimit -c 0; ulimit -f 16", &TRAIN)).0, None);
    assert!(folder.read("m") == older && folder.files().len() == 2);
    folder.ok(&TRAIN);
    assert_eq!(folder.files(), ["m"]);
}

#[test]
fn runs_with_one_out_leave_one_whole_model() {
    let folder = Folder::new();
    let runs =
        ["1", "2", "3", "4"].map(|seed| folder.start(":", &[&TRAIN[..], &["--epochs", "5", "--seed", seed]].concat()));
    assert!(runs.map(ending).iter().all(|(status, _)| *status == Some(0)));
    assert!(folder.files() == ["m"] && folder.json(&["schema", "m"])["training"]["seed"].as_u64().unwrap() > 0);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::with_model();
    let commands: [&[&str]; 5] = [
        &["export", "m", "entities"],
        &["export", "m", "edges", "--min-score", "0"],
        &["sample", "m"],
        &["convert", EDGES],
        &["score", "m", EDGES],
    ];
    for args in commands {
        let mut child = folder.start(":", &[args, &["--quiet"]].concat());
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        assert_eq!(ending(child), (Some(0), String::new()), "{args:?}");
    }
}

#[test]
fn each_limit_is_refused_within_little_memory_and_time() {
    let folder = Folder::with_model();
    let query = |body: String| serde_json::json!({ "query": format!("?x : {body}") }).to_string();
    let atom = r#"treats(?x, "asthma")"#;
    let files = [
        ("row", "a\tr\t".to_owned() + &"b".repeat(17 << 20)),
        ("id", "a\tr\tb\na\tr\t".to_owned() + &"b".repeat(10_001)),
        ("relations", (0..20_002).map(|at| format!("a{at}\tr{at}\tb{at}\n")).collect()),
        ("wide", (0..20_000).map(|at| format!("a{at}\tr\tb{at}\n")).collect()),
        ("long", query(atom.to_owned() + &" ".repeat(1 << 20))),
        ("deep", query("not (".repeat(100_000) + atom)),
        ("many", query([atom; 201].join(", "))),
        ("variables", query((0..130).map(|at| format!("treats(?x, ?v{at})")).collect::<Vec<_>>().join(", "))),
    ];
    files.iter().for_each(|(name, text)| folder.write(name, text));
    let cases = [
        ("convert row", "a row is longer than"),
        ("convert id", "too long for an id"),
        ("convert relations --columns 1,2,3", "more than 20,000 relations"),
        ("train wide --out new --dim 4097", "from 1 to 4096"),
        ("train wide --out new --dim 4096", "needs about 5.9 GB"),
        ("ask m --queries long", "longer than"),
        ("ask m --queries deep", "32 levels"),
        ("ask m --queries many", "200 conditions"),
        ("ask m --queries variables", "128 variables"),
        ("ask m --queries many --proofs 101", "from 1 to 100"),
        ("study wide --out new --count 100001", "at most 100000"),
        ("ask m ?x:treats(?x,?y) --top 18446744073709551615 --proofs 100 --format tsv", ""),
        ("search m a --top 18446744073709551615", ""),
    ];
    for (line, cause) in cases {
        let args: Vec<&str> = line.split(' ').chain(["--threads", "2"]).collect();
        let (status, errors) = ending(folder.start("ulimit -v 1500000; ulimit -t 20", &args));
        assert!(status == Some(i32::from(!cause.is_empty())) && errors.contains(cause), "{line}: {status:?} {errors}");
    }
}

#[test]
fn advice_on_a_table_is_quoted_for_a_shell() {
    let (_, _, errors) = Folder::new().run(&["convert", "-"], "drug name,target protein\naspirin,PTGS1\n");
    assert!(errors.contains("`--columns 'drug name,target protein' --relation-name linked_to`"), "{errors}");
}
