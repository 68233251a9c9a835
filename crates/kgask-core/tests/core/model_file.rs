//! Saving and opening models.

use std::fs;
use std::path::Path;

use kgask_core::answering::solve::Request;
use kgask_core::base::error::ModelFault;
use kgask_core::base::files::Output;
use kgask_core::base::progress::SILENT;
use kgask_core::graph::{RawGraph, Split};
use kgask_core::learning::train::TrainOptions;
use kgask_core::{Error, Model};
use rand::{RngExt, SeedableRng};

use crate::{PHARMACOLOGY, build, pharmacology, quick, raw, train};

fn bytes(model: &Model) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model");
    model.save(&Output::for_model(&path).unwrap()).unwrap();
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    fs::read(path).unwrap()
}

fn open(bytes: &[u8]) -> Result<Model, ModelFault> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    Model::load(file.path())
        .map_err(|error| if let Error::Model { fault, .. } = error { fault } else { panic!("{error}") })
}

#[test]
fn a_saved_model_answers_the_same_and_saves_the_same() {
    let saved = bytes(&PHARMACOLOGY);
    let (opened, query) =
        (open(&saved).unwrap(), r#"?x : targets(?x, ?p), associated_with(?p, "asthma"), not causes(?x, "nausea")"#);
    let request = Request { top: Some(50), ..Request::default() };
    assert_eq!(opened.ask(query, &request).unwrap(), PHARMACOLOGY.ask(query, &request).unwrap());
    assert!(bytes(&opened) == saved);
    assert_eq!(
        safetensors::SafeTensors::deserialize(&saved).unwrap().tensor("entities").unwrap().shape(),
        [opened.graph().entity_count(), 32, 2]
    );
}

#[test]
fn the_seed_alone_decides_the_model() {
    let saved = |seed, threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        bytes(
            &pool
                .install(|| Model::train(pharmacology(), &TrainOptions { seed, reg: None, ..quick() }, SILENT))
                .unwrap(),
        )
    };
    assert!(saved(1, 1) == saved(1, 3) && saved(1, 1) != saved(2, 1));
}

#[test]
fn ids_stay_text() {
    let model = open(&bytes(&train(build(raw(&["nan r NA; null r None; 007 r 7; 7.0 r 7e0"]))))).unwrap();
    let ids: Vec<&str> = model.graph().entities().map(|entity| model.graph().id(entity)).collect();
    assert_eq!(ids, ["007", "7", "7.0", "7e0", "NA", "None", "nan", "null"]);
}

#[test]
fn any_cut_or_changed_byte_is_refused() {
    let saved = bytes(&train(build(raw(&["a r b; b r c"]))));
    for at in (0..saved.len()).step_by(3) {
        let mut changed = saved.clone();
        changed[at] ^= 1 << (at % 8);
        assert!(open(&saved[..at]).is_err() && open(&changed).is_err(), "byte {at}");
    }
}

#[test]
fn foreign_newer_and_nan_files_are_told_apart() {
    let saved = bytes(&train(build(raw(&["a r b"]))));
    assert!(matches!(open(b"a\tr\tb\n"), Err(ModelFault::Foreign)));

    let (mut newer, marker) = (saved.clone(), br#"\"format\":"#);
    newer[saved.windows(marker.len()).position(|window| window == marker).unwrap() + marker.len()] = b'9';
    assert!(matches!(open(&newer), Err(ModelFault::Newer(9))));

    let (mut nan, first_weight) =
        (saved[..saved.len() - 4].to_vec(), 8 + u64::from_le_bytes(saved[..8].try_into().unwrap()) as usize);
    nan[first_weight..first_weight + 2].copy_from_slice(&[0xc0, 0x7f]);
    nan.extend(crc32fast::hash(&nan).to_le_bytes());
    assert!(matches!(open(&nan), Err(ModelFault::Damaged(cause)) if cause.contains("NaN")));
}

#[test]
fn a_model_of_format_1_still_gives_its_answers() {
    let model = Model::load(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/format-1.kgask")).unwrap();
    let expected: serde_json::Value = serde_json::from_str(include_str!("../stored/format-1.json")).unwrap();
    let result = model.ask(expected["query"].as_str().unwrap(), &Request::default()).unwrap();
    assert_eq!(result.answers.len(), 10);
    assert!(result.warnings.concat().contains("training it again adds reasons"));
    let saved_anew = open(&bytes(&model)).unwrap();
    assert_eq!(saved_anew.ask(expected["query"].as_str().unwrap(), &Request::default()).unwrap(), result);
    for (answer, expected) in result.answers.iter().zip(expected["answers"].as_array().unwrap()) {
        assert!(
            answer.entity.name == expected[0] && (f64::from(answer.score) - expected[1].as_f64().unwrap()).abs() < 1e-4,
            "{answer:?}"
        );
    }
}

/// It has properties, weights from before and after its validation edges, and an update that added and removed an edge.
#[test]
fn a_model_of_format_2_opens_whole() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/format-2.kgask");
    let model = Model::load(&path).unwrap();
    let expected: serde_json::Value = serde_json::from_str(include_str!("../stored/format-2.json")).unwrap();
    let result = model.ask(expected["query"].as_str().unwrap(), &Request::default()).unwrap();
    assert_eq!((result.answers.len(), &result.model[..]), (10, expected["model"].as_str().unwrap()));
    for (answer, expected) in result.answers.iter().zip(expected["answers"].as_array().unwrap()) {
        assert_eq!(answer.entity.name, expected[0]);
        assert!((f64::from(answer.score) - expected[1].as_f64().unwrap()).abs() < 1e-4, "{answer:?}");
    }
    let edges: Vec<_> = result.answers.iter().flat_map(|answer| answer.proofs[0].edges()).collect();
    assert!(edges.iter().any(|edge| edge.properties.contains_key("source")));
    assert!(edges.iter().flat_map(|edge| &edge.grounds).any(|grounds| !grounds.reasons.is_empty()));
    assert_eq!((model.provenance().inputs.len(), model.provenance().updates[0].len()), (2, 2));
    assert!(model.evaluate_links(Default::default(), SILENT).unwrap().overall.mrr > 0.3);
    assert!(bytes(&model) == fs::read(&path).unwrap());
}

#[test]
fn a_model_outlives_its_file_being_written_over() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes(&PHARMACOLOGY)).unwrap();
    let model = Model::load(file.path()).unwrap();
    fs::write(&file, "something else").unwrap();
    let count = |model: &Model| model.predicted_edges(&[], 0.1).unwrap().count();
    assert_eq!(count(&model), count(&PHARMACOLOGY));
}

#[test]
fn a_model_of_noise_is_no_larger_than_its_edges_warrant() {
    let (mut random, mut raw) = (rand_pcg::Pcg64Mcg::seed_from_u64(0), RawGraph::default());
    for _ in 0..9000 {
        let [head, tail] = [(); 2].map(|()| format!("e{}", random.random_range(0..3000)));
        raw.add_edge(Split::Train, &head, "r", &tail);
    }
    let options = TrainOptions { dim: Some(32), reg: Some(0.01), epochs: Some(1), ..TrainOptions::default() };
    let model = Model::train(options.build_graph(raw, Vec::new(), SILENT).unwrap(), &options, SILENT).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    model.save(&Output::for_model(file.path()).unwrap()).unwrap();
    assert!(file.path().metadata().unwrap().len() < 8 << 20);
}
