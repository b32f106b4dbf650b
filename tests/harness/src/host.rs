//! The real `thymus serve`, on a free port.

use std::{
    ffi::OsString,
    fs::{self, File},
    path::PathBuf,
    process::{Child, Command, ExitStatus, Stdio},
    sync::atomic::{AtomicU32, Ordering},
};

pub use rustix::process::Signal;
use rustix::process::{Pid, kill_process};
use serde_json::Value;
use thymus_proto::{Client, Credentials};
use tonic::transport::{Channel, Endpoint};

use crate::{Output, Project, wait_for};

/// A command that runs beside the test, with its output in a file. It is killed when this is dropped, and a
/// test that fails prints its output.
pub struct Running {
    child: Child,
    output: PathBuf,
}

impl Project {
    /// Starts a command, such as `self.thymus(&["work", …])`, and does not wait for it.
    pub fn spawn(&self, command: &mut Command) -> Running {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let output = self.outside(&format!("output-{}.log", COUNT.fetch_add(1, Ordering::Relaxed)));
        let file = File::create(&output).unwrap();
        let child =
            command.stdin(Stdio::null()).stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap();
        Running { child, output }
    }

    /// Starts the host on `thymus.toml`, with its data in `.thymus`, and waits until it listens. The project's
    /// own `run` then reaches it as the operator.
    #[track_caller]
    pub fn serve(&self) -> Host<'_> {
        self.serve_with(&[], &[])
    }

    /// With more arguments for this start, and environment variables for every start.
    #[track_caller]
    pub fn serve_with(&self, args: &[&str], env: &[(&str, &str)]) -> Host<'_> {
        let env = Vec::from_iter(env.iter().map(|(name, value)| (name.into(), value.into())));
        let mut process = launch(self, "127.0.0.1:0", args, &env);
        let url = process.listening().unwrap_or_else(|| panic!("the host did not start"));
        Host { project: self, process, url, env }
    }
}

fn launch(project: &Project, address: &str, args: &[&str], env: &[(OsString, OsString)]) -> Running {
    project.spawn(project.thymus(&["serve", "--listen", address]).args(args).envs(env.iter().cloned()))
}

impl Running {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Standard output and standard error, so far.
    pub fn output(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.output).unwrap_or_default()).into_owned()
    }

    /// Waits until it has printed `text`, and gives all that it has printed.
    #[track_caller]
    pub fn wait_for_output(&mut self, text: &str) -> String {
        let output = self.output_or_exit(text);
        output.unwrap_or_else(|| panic!("it exited, and never printed {text:?}"))
    }

    #[track_caller]
    fn output_or_exit(&mut self, text: &str) -> Option<String> {
        wait_for(text, || {
            let exited = self.exited().is_some();
            let output = Some(self.output()).filter(|output| output.contains(text));
            (exited || output.is_some()).then_some(output)
        })
    }

    #[track_caller]
    fn listening(&mut self) -> Option<String> {
        let output = self.output_or_exit("listening on ")?;
        Some(output.split_once("listening on ")?.1.lines().next()?.to_owned())
    }

    pub fn exited(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().unwrap()
    }

    pub fn signal(&mut self, signal: Signal) {
        // Once it has been waited for, its id may be another process's.
        if self.exited().is_none() {
            kill_process(Pid::from_child(&self.child), signal).unwrap();
        }
    }

    /// Waits for it to exit, and gives its code. None if a signal ended it.
    #[track_caller]
    pub fn wait(&mut self) -> Option<i32> {
        wait_for("the command to exit", || self.exited()).code()
    }

    /// SIGTERM, and then its exit code.
    #[track_caller]
    pub fn stop(&mut self) -> Option<i32> {
        self.signal(Signal::TERM);
        self.wait()
    }

    /// `kill -9`
    pub fn kill(&mut self) {
        self.signal(Signal::KILL);
        self.child.wait().unwrap();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            eprintln!("--- output of process {}\n{}", self.id(), self.output());
        }
    }
}

/// A running host. It is killed when this is dropped.
pub struct Host<'a> {
    project: &'a Project,
    pub process: Running,
    /// `http://127.0.0.1:PORT`
    pub url: String,
    env: Vec<(OsString, OsString)>,
}

impl Host<'_> {
    pub fn data(&self) -> PathBuf {
        self.project.path(".thymus")
    }

    pub fn operator_token(&self) -> String {
        fs::read_to_string(self.data().join("operator.token")).unwrap().trim().to_owned()
    }

    /// `kill -9`
    pub fn kill(&mut self) {
        self.process.kill();
    }

    /// `kill -9` if it still runs, and then a new host on the same port and data.
    #[track_caller]
    pub fn restart(&mut self) {
        self.restart_with(&[]);
    }

    #[track_caller]
    pub fn restart_with(&mut self, args: &[&str]) {
        self.kill();
        let address = self.url.split_once("://").unwrap().1;
        self.process = wait_for("the host to start again", || {
            let mut process = launch(self.project, address, args, &self.env);
            if process.listening().is_some() {
                return Some(process);
            }
            // Another test's connection may have been given the port for a moment.
            assert!(process.output().contains("is in use"), "the host did not start again");
            None
        });
    }

    /// Runs a client command as the operator.
    pub fn run(&self, args: &[&str]) -> Output {
        self.project.run(args)
    }

    /// Runs a client command with this token.
    pub fn run_as(&self, secret: &str, args: &[&str]) -> Output {
        Output::of(self.project.thymus(args).env("THYMUS_TOKEN", secret), "")
    }

    /// Runs a client command that must succeed, with `--format json`.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        self.run(&[args, &["--format", "json"]].concat()).ok().json()
    }

    /// Makes a token, and gives its secret: `host.token("bot", &["--role", "approver"])`.
    #[track_caller]
    pub fn token(&self, name: &str, flags: &[&str]) -> String {
        self.run(&[&["token", "create", name], flags].concat()).ok().stdout.trim().to_owned()
    }

    /// Files findings in one call, and gives their cases' ids.
    #[track_caller]
    pub fn file(&self, source: &str, findings: &[Value]) -> Vec<String> {
        let lines = String::from_iter(findings.iter().map(|finding| format!("{finding}\n")));
        let answer =
            Output::of(&mut self.project.thymus(&["file", "--source", source, "--format", "json"]), lines);
        list(answer.ok().json(), "filed")
            .iter()
            .map(|filed| filed["case_id"].as_str().unwrap().to_owned())
            .collect()
    }

    /// Every case, closed ones too, as `cases` prints them.
    #[track_caller]
    pub fn cases(&self) -> Vec<Value> {
        list(self.json(&["cases", "--all"]), "cases")
    }

    /// One case, with its attempts' diffs.
    #[track_caller]
    pub fn case(&self, id: &str) -> Value {
        self.json(&["show", id])["case"].take()
    }

    /// Newest first.
    #[track_caller]
    pub fn runs(&self) -> Vec<Value> {
        list(self.json(&["runs"]), "runs")
    }

    /// The whole log, oldest first.
    #[track_caller]
    pub fn events(&self) -> Vec<Value> {
        list(self.json(&["log"]), "events")
    }

    /// Waits for a case that `wanted` accepts. At the deadline, the test prints the host's log of events.
    #[track_caller]
    pub fn wait_for_case(&self, what: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        struct Tell<'a>(&'a Project);
        impl Drop for Tell<'_> {
            fn drop(&mut self) {
                if std::thread::panicking() {
                    eprintln!("{}", self.0.run(&["log"]));
                }
            }
        }
        let _on_failure = Tell(self.project);
        wait_for(what, || self.cases().into_iter().find(&wanted))
    }

    /// Waits until the case with this id, or else this subject, is in a state such as `awaiting-approval`.
    #[track_caller]
    pub fn wait_for_state(&self, id_or_subject: &str, state: &str) -> Value {
        self.wait_for_case(&format!("case {id_or_subject} to be {state}"), |case| {
            (case["id"] == id_or_subject || case["subject"] == id_or_subject) && case["state"] == state
        })
    }

    /// A connection for gRPC clients. Call it inside a tokio runtime.
    pub fn channel(&self) -> Channel {
        Endpoint::from_shared(self.url.clone()).unwrap().connect_lazy()
    }

    /// A gRPC client that has the operator's token.
    pub fn client(&self) -> Client {
        self.client_as(&self.operator_token())
    }

    pub fn client_as(&self, secret: &str) -> Client {
        Client::new(self.channel(), Credentials::new(secret, None).unwrap())
    }
}

#[track_caller]
fn list(mut answer: Value, name: &str) -> Vec<Value> {
    serde_json::from_value(answer[name].take()).unwrap()
}
