//! The manual's commands, run as they are written.
#![cfg(unix)]

use std::path::Path;
use std::process::Command;

use crate::Folder;

/// Blocks marked `sh` run in order, page by page, among the example's files. Those that need more are marked `text`.
#[test]
fn every_shell_example_runs() {
    let (root, program) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."), Path::new(env!("CARGO_BIN_EXE_kgask")));
    let path = format!("{}:{}", program.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut blocks = 0;
    for page in
        std::fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file())
    {
        let (folder, text) = (Folder::new(), std::fs::read_to_string(&page).unwrap());
        std::os::unix::fs::symlink(root.join("examples"), folder.0.path().join("examples")).unwrap();
        for block in text.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap()) {
            let ran =
                Command::new("sh").args(["-ec", block]).current_dir(&folder.0).env("PATH", &path).output().unwrap();
            assert!(ran.status.success(), "{}: {block}{}", page.display(), String::from_utf8_lossy(&ran.stderr));
            blocks += 1;
        }
    }
    assert!(blocks >= 5);
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(Folder::new().ok(&["completions", shell]).contains("max-in-degree"));
    }
}
