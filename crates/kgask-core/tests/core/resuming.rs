//! Stopping a job, and going on with it.

use std::fs;
use std::path::Path;

use kgask_core::answering::solve::Request;
use kgask_core::base::stop::Stop;
use kgask_core::learning::model::Destination;
use kgask_core::learning::train::TrainOptions;
use kgask_core::{Error, Model};

use crate::{Heard, PHARMACOLOGY, pharmacology, quick};

fn train(out: &Path, checkpoint: Option<&Path>, options: &TrainOptions, heard: &Heard) -> Result<Vec<u8>, Error> {
    Model::train_to(&Destination::new(out, checkpoint, true)?, pharmacology(), options, heard)
        .map(|_| fs::read(out).unwrap())
}

#[test]
fn two_epochs_and_two_more_are_four_and_a_changed_setting_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let (out, checkpoint, heard) = (folder.path().join("m"), folder.path().join("c"), Heard::default());
    let epochs = |epochs| TrainOptions { epochs: Some(epochs), ..quick() };
    let unbroken = train(&out, None, &epochs(4), &heard).unwrap();
    assert!(train(&out, Some(&checkpoint), &epochs(2), &heard).unwrap() != unbroken);
    let changed = train(&out, Some(&checkpoint), &TrainOptions { dim: Some(8), ..epochs(4) }, &heard).unwrap_err();
    assert!(changed.to_string().contains("dim was 16, and is now 8"), "{changed}");
    assert!(
        train(&out, Some(&checkpoint), &epochs(4), &heard).unwrap() == unbroken
            && heard.notes().contains("after epoch 2")
    );
    assert!(train(&out, Some(&checkpoint), &epochs(3), &heard).unwrap_err().to_string().contains("past that"));
}

#[test]
fn a_run_that_is_stopped_again_and_again_ends_as_an_unbroken_one() {
    let folder = tempfile::tempdir().unwrap();
    let (out, options) = (folder.path().join("m"), TrainOptions { reg: None, epochs: Some(8), ..quick() });
    let unbroken = train(&folder.path().join("whole"), None, &options, &Heard::default()).unwrap();
    let (mut stops, mut first) = (0, None);
    // The stages after training keep no checkpoint, so each attempt gets a little further than the last.
    let resumed = loop {
        match train(&out, None, &options, &Heard::stopping_after(23 + stops)) {
            Err(Error::Stopped(_)) => stops += 1,
            finished => break finished.unwrap(),
        }
        // The first stop leaves the best model so far, and later ones do not replace it.
        assert!(Model::load(&out).is_ok() && *first.get_or_insert(fs::read(&out).unwrap()) == fs::read(&out).unwrap());
    };
    assert!(stops > 5 && resumed == unbroken && Model::is_at(&folder.path().join("m.partial")));
    assert!(!folder.path().join("m.checkpoint").exists());
}

#[test]
fn a_raised_flag_ends_a_query_and_training_in_memory() {
    let (request, query) = (Request { stop: Stop::lowered(), ..Request::default() }, r#"?x : treats(?x, "asthma")"#);
    assert!(PHARMACOLOGY.ask(query, &request).is_ok());
    request.stop.raise();
    assert!(matches!(PHARMACOLOGY.ask(query, &request), Err(Error::Stopped(_))));
    assert!(matches!(Model::train(pharmacology(), &quick(), &Heard::stopping_after(30)), Err(Error::Stopped(_))));
}

#[test]
fn an_interruption_after_training_ends_the_job_and_loses_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let unbroken = train(&folder.path().join("whole"), None, &quick(), &Heard::default()).unwrap();
    for stage in ["learning the validation edges", "calibrating", "listing predictions", "indexing predictions"] {
        let out = folder.path().join(stage);
        assert!(
            matches!(train(&out, None, &quick(), &Heard::stopping_in(stage)), Err(Error::Stopped(Some(_)))),
            "{stage}"
        );
        let heard = Heard::default();
        assert!(train(&out, None, &quick(), &heard).unwrap() == unbroken && heard.notes().contains("after epoch 30"));
    }
}
