//! `thymus.toml` and the commands that describe it, through the real binary.

use std::process::Stdio;

use thymus_harness::Project;

#[test]
fn completions_name_the_commands() {
    let project = Project::new();
    for shell in ["bash", "zsh", "fish"] {
        project.run(&["completions", shell]).ok().says("completions").says("log-format");
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = Project::new().thymus(&["schema"]).stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}
