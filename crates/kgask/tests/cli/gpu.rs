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
        ("EMULATED_CAPABILITY", "990", "does not know compute capability 99.0"),
        ("EMULATED_DRIVER", "11080", "runs CUDA 11.8, and 12 or later is needed"),
        ("EMULATED_CUBLAS", "11110", "libcublas.so.12 was passed over: cuBLAS 11.11 is older than 12.0"),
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

#[test]
#[ignore = "needs a GPU"]
fn the_check_compares_each_kernel_and_times_a_graph() {
    let folder = Folder::new();
    folder.write("edges.tsv", "a\tr\tb\nb\tr\tc\nc\tr\td\n");
    let report = folder.json(&["check-gpu", "edges.tsv"]);
    let [checks, timings] = ["checks", "timings"].map(|part| report[part].as_array().unwrap());
    assert!(checks.len() == 5 && checks.iter().all(|check| check["failure"].is_null()), "{report}");
    for work in ["an epoch at dim 500", "its descend", "its product for scores", "on the GPU", "on the CPU"] {
        assert!(timings.iter().any(|timing| timing["work"].as_str().unwrap().contains(work)), "{report}");
    }
}

#[test]
#[ignore = "needs the emulator"]
fn emulated_wrong_results_fail_the_check() {
    let errors = refusal(&Folder::new(), &["check-gpu"], "EMULATED_IDLE", "1");
    assert!(errors.contains("checks failed"), "{errors}");
}

#[test]
#[ignore = "needs the emulator"]
fn emulated_machines_get_the_first_libraries_that_suit_them() {
    let [older, emulator] = ["KGASK_OLDER_NVRTC", "LD_LIBRARY_PATH"].map(|name| std::env::var(name).unwrap());
    let emulator = emulator.split(':').find(|folder| folder.ends_with("emulator")).unwrap();
    let [first, last] = ["12.0.76", "12.9.86"].map(|release| format!("{older}/{release}/nvidia/cuda_nvrtc/lib"));
    let pytorchs = format!("{older}/13.0.88/nvidia/cu13/lib");
    let folder = Folder::new();
    // An idle emulator fails the checks at once, after the libraries have been named.
    let opened = |named: &[&str], on_loaders_path: &str, driver: &str, capability: &str| {
        let mut command = folder.command(&["check-gpu"]);
        command.env("KGASK_CUDA_PATH", named.join(":")).env("LD_LIBRARY_PATH", [emulator, on_loaders_path].join(":"));
        command.env("EMULATED_DRIVER", driver).env("EMULATED_CAPABILITY", capability).env("EMULATED_IDLE", "1");
        let output = command.env("CUDA_HOME", "absent").output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    for (text, expected) in [
        (opened(&[&pytorchs], &first, "13000", "90"), "a driver for CUDA 13.0, NVRTC 13.0 ("),
        (opened(&[&pytorchs, &last], "", "12040", "90"), "a driver for CUDA 12.4, NVRTC 12.9 ("),
        (opened(&[&pytorchs], &first, "12040", "90"), "a driver for CUDA 12.4, NVRTC 12.0 ("),
        (opened(&[&first, &last], "", "12080", "120"), "a driver for CUDA 12.8, NVRTC 12.9 ("),
        (opened(&[&pytorchs], "", "12040", "90"), "runs CUDA 12.4; `pip install 'kgask[cuda12]'`"),
        (opened(&[&pytorchs], "", "12040", "90"), "libnvrtc.so.13 was passed over: NVRTC 13.0 needs a newer driver"),
    ] {
        assert!(text.contains(expected), "{text}");
    }
}

#[test]
#[ignore = "needs the emulator"]
fn emulated_auto_takes_the_gpu_for_a_large_graph_and_says_why_not() {
    let folder = Folder::new();
    let edges: String = (0..3000).map(|at| format!("h{at}\tr\tt{at}\n")).collect();
    folder.write("edges.tsv", &edges);
    let notes = |dim: &str, variable: &str, value: &str| {
        let args = ["train", "edges.tsv", "--out", "m", "--dim", dim, "--reg", "0.03", "--epochs", "1"];
        let output = folder.command(&args).env("EMULATED_IDLE", "1").env(variable, value).output().unwrap();
        String::from_utf8(output.stderr).unwrap()
    };
    assert!(notes("512", "CUDA_VISIBLE_DEVICES", "0").contains("on the GPU ("));
    assert!(notes("8", "CUDA_VISIBLE_DEVICES", "0").contains("on the CPU ("));
    for (variable, value, reason) in [
        ("CUDA_VISIBLE_DEVICES", "", None),
        ("EMULATED_BYTES", "100000000", Some("of GPU memory")),
        ("EMULATED_CAPABILITY", "75", Some("compute capability 7.5")),
    ] {
        let notes = notes("512", variable, value);
        assert!(notes.contains("on the CPU (") && notes.contains("wrote"), "{notes}");
        assert!(reason.map_or(!notes.contains("GPU"), |reason| notes.contains(reason)), "{notes}");
    }
}
