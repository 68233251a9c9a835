//! Small studies from end to end.

use std::fs;
use std::path::Path;

use kgask_core::base::progress::SILENT;
use kgask_core::experiments::evaluate::QueryEvaluation;
use kgask_core::experiments::study::{Folder, Preset, Results, Solver, StudyOptions};
use kgask_core::graph::{RawGraph, Split};
use kgask_core::input::read::Input;
use kgask_core::output::report;
use kgask_core::{Error, Model};

use crate::{Heard, pharmacology_rows, raw};

fn small(shapes: &[&str]) -> StudyOptions {
    StudyOptions {
        name: "small".into(),
        dims: vec![8, 16],
        regs: vec![0.01, 0.1],
        epochs: Some(10),
        count: Some(12),
        shapes: shapes.iter().map(|&name| name.into()).collect(),
        ..StudyOptions::default()
    }
}

fn study(raw: RawGraph, options: &StudyOptions, folder: &Path, heard: &Heard) -> Result<Results, Error> {
    let folder = Folder::new(folder)?;
    let results = kgask_core::experiments::study::run(raw, options, &folder, heard)?;
    report::write_study(&results, &folder).map(|()| results)
}

#[test]
fn every_figure_is_what_eval_gives_for_the_saved_model_and_queries() {
    for options in [small(&[]), StudyOptions { preset: Preset::Paper, ..small(&[]) }] {
        let (folder, heard) = (tempfile::tempdir().unwrap(), Heard::default());
        let results = study(pharmacology_rows(), &options, folder.path(), &heard).unwrap();
        assert_eq!(results.shapes.len(), if options.preset == Preset::Paper { 4 } else { 14 });
        assert!(
            heard.notes().contains("will take about")
                && results.trials.iter().all(|it| it.valid_mrr <= results.model.valid_mrr)
        );

        let model = Model::load(&folder.path().join("model.kgask")).unwrap();
        let queries = fs::read_to_string(folder.path().join("queries/test.jsonl")).unwrap();
        for shape in &results.shapes {
            let own: Vec<&str> = queries
                .lines()
                .filter(|line| line.starts_with(&format!(r#"{{"shape":"{}""#, shape.shape.name)))
                .collect();
            for (result, solving) in shape.solvers.iter().filter_map(|it| Some((it, it.settings?))) {
                let evaluate = |lines: &str| {
                    let options = QueryEvaluation { solving, ..QueryEvaluation::default() };
                    model
                        .evaluate_queries(Input::new("q", lines.as_bytes()).unwrap().lines(), &options, SILENT)
                        .unwrap()
                        .overall
                };
                let each: Vec<_> = own.iter().map(|line| evaluate(line)).collect();
                let answers: usize = each.iter().map(|it| it.hard_answers).sum();
                let pooled = each.iter().map(|it| it.all.mrr * it.hard_answers as f64).sum::<f64>() / answers as f64;
                let mrr = if options.preset == Preset::Paper { pooled } else { evaluate(&own.join("\n")).all.mrr };
                let [low, high] = result.all.intervals["mrr"];
                assert!(
                    (result.all.mean.mrr - mrr).abs() < 1e-9
                        && (result.pooled.mrr - pooled).abs() < 1e-9
                        && low <= mrr
                        && mrr <= high
                );
                assert_eq!(result.pooled.count, answers);
            }
            assert_eq!(shape.of(Solver::Continuous).is_none(), shape.shape.name == "pni");
        }
        assert!(results.means[0].all.mean.mrr > results.means.last().unwrap().all.mean.mrr);
    }
}

#[test]
fn an_interrupted_study_ends_with_the_same_files_and_refuses_other_settings() {
    let ([whole, broken], options) = ([(); 2].map(|()| tempfile::tempdir().unwrap()), small(&["1p", "2p", "2in"]));
    study(pharmacology_rows(), &options, whole.path(), &Heard::default()).unwrap();
    let mut stops = 0;
    while let Err(error) = study(pharmacology_rows(), &options, broken.path(), &Heard::stopping_after(37)) {
        assert!(matches!(error, Error::Stopped(_)) && stops < 50, "{error}");
        stops += 1;
    }
    for file in
        ["model.kgask", "tables/metrics.tsv", "tables/training.tsv", "tables/queries.tsv", "queries/valid.jsonl"]
    {
        assert!(fs::read(whole.path().join(file)).unwrap() == fs::read(broken.path().join(file)).unwrap(), "{file}");
    }
    assert!(stops > 3 && fs::read_dir(broken.path().join("work")).unwrap().count() == 2);
    let changed =
        study(pharmacology_rows(), &StudyOptions { count: Some(5), ..options }, broken.path(), &Heard::default());
    assert!(changed.unwrap_err().to_string().contains("count was 12, and is now 5"));
}

#[test]
fn names_stay_text_in_reports_and_tables() {
    let (folder, plain, mut hostile) = (tempfile::tempdir().unwrap(), pharmacology_rows(), RawGraph::default());
    for [head, relation, tail] in plain.distinct_rows().map(|triple| plain.texts(triple)) {
        hostile.add_edge(Split::Train, &format!("<b>{head}"), &format!("=<b>{relation}"), &format!("<b>{tail}"));
    }
    let options = StudyOptions {
        name: "<b>x</b>".into(),
        templates: vec!["../<b>=?x : _(_, ?x), _(?x, _)".into()],
        ..small(&["1p"])
    };
    study(hostile, &options, folder.path(), &Heard::default()).unwrap();
    report::write(&[folder.path(), &folder.path().join("results.json")], &folder.path().join("both.html")).unwrap();
    for file in ["report.html", "both.html", "figures/relation-pair-shape-2.svg"] {
        let page = fs::read_to_string(folder.path().join(file)).unwrap();
        assert!(
            page.contains("=&lt;b&gt;treats")
                && !["<b>x", "=<b>", "/<b>", "<b>drug", "NaN"].iter().any(|it| page.contains(it)),
            "{file}"
        );
        assert_eq!(page.contains("BioKG, published"), file == "both.html");
    }
    assert!(fs::read_to_string(folder.path().join("tables/links.tsv")).unwrap().contains("\n'=<b>treats\t"));
    assert!(report::write(&[folder.path()], &folder.path().join("results.json")).is_err());
}

#[test]
fn a_study_keeps_out_of_other_peoples_files_and_needs_enough_edges() {
    let folder = tempfile::tempdir().unwrap();
    let tiny = study(
        raw(&["a r b; b r c; c r a; a r d; d r b; d r c"]),
        &small(&[]),
        &folder.path().join("a"),
        &Heard::default(),
    );
    assert!(tiny.unwrap_err().to_string().contains("too small"));
    let running = Folder::new(&folder.path().join("a"));
    assert!(
        running.is_ok() && Folder::new(&folder.path().join("a")).err().unwrap().to_string().contains("another study")
    );
    fs::write(folder.path().join("report.html"), "mine").unwrap();
    assert!(Folder::new(folder.path()).err().unwrap().to_string().contains("is no study's"));
}
