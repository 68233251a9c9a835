//! One program for all targets; `KGASK_FUZZ` names the one to run. `fuzz/run` builds and starts it.
#![no_main]

#[path = "../crates/kgask-core/tests/core/hostile.rs"]
mod hostile;

use std::sync::LazyLock;

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| {
    // libFuzzer's hook would also abort on a library's panic that kgask turns into an error. Others still abort.
    drop(std::panic::take_hook());
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().expect("it is the first pool");
    let name = std::env::var("KGASK_FUZZ").unwrap_or_default();
    hostile::TARGETS.iter().find(|target| target.0 == name).expect("KGASK_FUZZ is query, model, reader or settings").1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));
