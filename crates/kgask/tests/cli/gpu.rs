//! `--device cuda`. `scripts/test-gpu` runs what is ignored here.

use crate::{EDGES, Folder, QUERY};

const NODES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/pharmacology/nodes.tsv");

fn train<'a>(out: &'a str, device: &'a str, more: &[&'a str]) -> Vec<&'a str> {
    [&["train", EDGES, "--nodes", NODES, "--dim", "20", "--reg", "0.03", "--out", out, "--device", device], more]
        .concat()
}

fn refusal(folder: &Folder, args: &[&str], variable: &str, value: &str) -> String {
    let output = folder.command(args).env(variable, value).output().unwrap();
    let errors = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(1) && !errors.contains("panicked"), "{errors}");
    errors
}

#[test]
fn without_a_gpu_cuda_is_refused_before_any_file_is_read_and_auto_names_the_cpu() {
    let folder = Folder::new();
    for command in ["train", "study"] {
        let errors =
            refusal(&folder, &[command, "absent", "--out", "m", "--device", "cuda"], "CUDA_VISIBLE_DEVICES", "");
        assert!(errors.starts_with("error: cannot use a GPU: "), "{errors}");
    }
    assert!(folder.run(&train("m", "auto", &["--epochs", "1"]), "").2.contains("on the CPU ("));
}

#[test]
#[ignore = "needs a GPU"]
fn it_learns_what_the_cpu_does_and_models_open_on_either() {
    let folder = Folder::new();
    for recipe in [&["--recipe", "paper"][..], &["--negatives", "20", "--relation-prediction", "0.5"], &[]] {
        let options = [recipe, &["--epochs", "4"]].concat();
        folder.ok(&train("cpu", "cpu", &options));
        assert!(folder.run(&train("cuda", "cuda", &options), "").2.contains("on the GPU ("));
        let mrr = |model, device| {
            folder.json(&["eval", model, "--score", "raw", "--device", device])["mrr"].as_f64().unwrap()
        };
        let expected = mrr("cpu", "cpu");
        // There are so few validation edges that a handful of ranks make this much.
        for (model, device) in [("cpu", "cuda"), ("cuda", "cpu"), ("cuda", "cuda")] {
            assert!(expected > 0.2 && (mrr(model, device) - expected).abs() < 0.02, "{recipe:?}: {model} on {device}");
        }
    }
    let scores = |model| {
        let answers = folder.json(&["ask", model, QUERY, "--novel"])["answers"].take();
        answers.as_array().unwrap().iter().map(|answer| answer["score"].as_f64().unwrap()).sum::<f64>()
    };
    assert!((scores("cuda") / scores("cpu") - 1.0).abs() < 0.2);
}

#[test]
#[ignore = "needs a GPU"]
fn a_seed_gives_one_model_and_a_checkpoint_goes_on_anywhere() {
    let folder = Folder::new();
    folder.ok(&train("unbroken", "cuda", &["--epochs", "3", "--threads", "1"]));
    folder.ok(&train("resumed", "cuda", &["--epochs", "2", "--checkpoint", "state"]));
    for (out, device, epochs) in [("resumed", "cuda", "3"), ("later", "cpu", "4"), ("later", "cuda", "5")] {
        let (_, _, errors) =
            folder.run(&train(out, device, &["--epochs", epochs, "--checkpoint", "state", "--resume"]), "");
        assert!(errors.contains("resuming after") && errors.contains("wrote"), "{errors}");
    }
    assert!(folder.read("unbroken") == folder.read("resumed"));
}

#[test]
#[ignore = "needs a GPU"]
fn divergence_is_an_error() {
    let (success, _, errors) = Folder::new().run(&train("m", "cuda", &["--learning-rate", "1e30"]), "");
    assert!(!success && errors.contains("diverged in epoch 1"), "{errors}");
}

#[test]
#[ignore = "needs a GPU"]
fn a_study_trains_there() {
    let options = ["--dim", "8", "--reg", "0.03", "--epochs", "3", "--shapes", "1p", "--count", "10"];
    let results = Folder::new().json(&[&["study", EDGES, "--out", "s", "--device", "cuda"], &options[..]].concat());
    assert!(results["links"]["mrr"].as_f64().unwrap() > 0.1);
}

#[test]
#[ignore = "needs the emulator"]
fn emulated_faults_name_their_cause_and_leave_the_old_model() {
    let folder = Folder::with_model();
    let before = folder.read("m");
    for (variable, value, cause) in [
        ("CUDA_VISIBLE_DEVICES", "", "CUDA_ERROR_NO_DEVICE"),
        ("EMULATED_CAPABILITY", "75", "has compute capability 7.5"),
        ("EMULATED_CAPABILITY", "990", "NVRTC cannot compile for compute capability 99.0"),
        ("EMULATED_DRIVER", "12040", "runs CUDA 12, and the libraries are of CUDA 13"),
        ("EMULATED_BYTES", "100000000", "of GPU memory, and an emulator has 0.1 GB free"),
        ("EMULATED_LAUNCHES", "40", "the GPU failed: an emulated error (CUDA_ERROR_LAUNCH_FAILED)"),
    ] {
        let errors = refusal(&folder, &train("m", "cuda", &[]), variable, value);
        assert!(errors.contains(cause), "{errors}");
    }
    assert!(
        refusal(&folder, &["eval", "m", "--score", "raw", "--device", "cuda"], "EMULATED_BYTES", "1000")
            .contains("ran out of memory")
    );
    assert!(folder.read("m") == before);
}
