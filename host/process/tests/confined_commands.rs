//! This binary also plays the host and the command, when given `--host` or `--connect`.
#![cfg_attr(not(target_os = "linux"), allow(unused))]

use std::{
    env, fs,
    os::unix::{
        fs::symlink,
        net::{UnixListener, UnixStream},
    },
    path::Path,
    process::{self, Stdio},
    time::Duration,
};

use thymus_harness::{DEADLINE, Project, wait_for};
use thymus_process::{Command, Ending, Error, Finished, MAX_OUTPUT_BYTES, check_confinement, remove_tree};

macro_rules! named {
    ($($test:ident),* $(,)?) => { vec![$((stringify!($test), $test as fn())),*] };
}

fn main() {
    thymus_process::supervise_if_asked();
    let args: Vec<_> = env::args().skip(1).collect();
    match args.first().map(String::as_str) {
        Some("--host") => return print!("{}", run(&serde_json::from_str(&args[1]).unwrap()).output),
        Some("--connect") => return println!("{}", UnixStream::connect(&args[1]).is_ok()),
        _ => {}
    }
    let mut tests = named![a_wrapper_runs_in_place_of_landlock, read_only_folders_are_removed];
    tests.extend(match check_confinement() {
        Err(_) => named![without_landlock_a_command_is_refused],
        Ok(()) => named![
            input_ends_and_output_and_status_come_back,
            long_output_keeps_its_start_and_end,
            what_cannot_start_says_why,
            only_granted_paths_are_reached,
            secrets_stay_hidden_under_a_granted_folder,
            a_file_in_the_arguments_is_readable_unless_planted,
            the_host_is_out_of_reach,
            a_socket_is_reached_only_when_named,
            toolchains_run_and_credentials_beside_them_stay_hidden,
            the_real_rust_and_git_work,
            no_process_outlives_the_command_however_it_ends,
            no_process_outlives_the_host,
        ],
    });
    let filter = args.iter().find(|arg| !arg.starts_with('-')).map_or("", String::as_str);
    for (name, test) in tests.into_iter().filter(|(name, _)| name.contains(filter)) {
        test();
        println!("test {name} ... ok");
    }
}

fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work)
}

fn run(command: &Command) -> Finished {
    block_on(command.run()).unwrap()
}

fn shell(project: &Project, script: &str) -> Command {
    Command::new(["sh", "-c", script].map(String::from).into(), project.root(), DEADLINE)
}

/// A host in a process of its own, whose home is the project's `../home`.
fn host(project: &Project, command: &Command) -> process::Command {
    let mut host = project.command(env::current_exe().unwrap());
    host.args(["--host", &serde_json::to_string(command).unwrap()]);
    host
}

fn printed(host: &mut process::Command) -> String {
    let output = host.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// A script that prints, for each attempt, whether it worked.
fn attempts(attempts: &[&str]) -> String {
    attempts.iter().map(|attempt| format!("({attempt}) >/dev/null 2>&1 && printf y || printf n\n")).collect()
}

#[allow(unsafe_code)]
fn landlock_version() -> i64 {
    // SAFETY: with this flag the call only reports a number.
    #[cfg(target_os = "linux")]
    return unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, 1u32) };
    #[cfg(not(target_os = "linux"))]
    0
}

fn without_landlock_a_command_is_refused() {
    let error = block_on(shell(&Project::new(), "true").run()).unwrap_err();
    assert!(error.to_string().contains("[confine] wrapper"));
}

fn input_ends_and_output_and_status_come_back() {
    let project = Project::new();
    let stdin = vec![b'x'; 1 << 20];
    let finished = run(&Command { stdin: stdin.clone(), ..shell(&project, "wc -c; echo oh >&2; exit 3") });
    assert_eq!(finished, Finished { ending: Ending::Exited(3), output: "1048576\noh\n".into() });
    assert_eq!(run(&Command { stdin, ..shell(&project, "kill -9 $$") }).ending, Ending::Signalled(9));
}

fn long_output_keeps_its_start_and_end() {
    let output = run(&shell(&Project::new(), "echo first; seq 1000000; echo last")).output;
    assert!(output.starts_with("first\n1\n") && output.ends_with("\n1000000\nlast\n"));
    assert!(output.contains("bytes left out") && output.len() < MAX_OUTPUT_BYTES + 100);
}

fn what_cannot_start_says_why() {
    let project = Project::new();
    let base = shell(&project, "true");
    for (command, cause) in [
        (Command { argv: vec!["no-such-agent".into()], ..base.clone() }, "`no-such-agent`"),
        (Command { argv: Vec::new(), ..base.clone() }, "empty"),
        (Command { read: vec![project.outside("absent")], ..base.clone() }, "absent"),
        (Command { secrets: vec![project.outside("")], ..base.clone() }, "no command may reach"),
    ] {
        let Err(Error::CannotStart(why)) = block_on(command.run()) else { panic!("{cause}") };
        assert!(why.contains(cause), "{why}");
    }
}

fn only_granted_paths_are_reached() {
    let project = Project::new();
    project.write("../docs/a", "a").write("../cache/b", "b").write("../other/c", "c");
    let allowed =
        ["cat ../docs/a", "echo >../cache/new", "echo >here", "mv here $HOME", "mktemp", "ls /etc /usr"];
    let denied = [
        "echo >../docs/a",
        "cat ../other/c",
        "ls ../other",
        "rm ../other/c",
        "ln ../other/c c",
        "echo >../x",
    ];
    let script = attempts(&allowed) + &attempts(&denied) + "echo \" $HOME\"";
    let (read, write) = (vec![project.outside("docs")], vec![project.outside("cache")]);
    let output = run(&Command { read, write, ..shell(&project, &script) }).output;
    let (results, home) = output.trim_end().split_once(' ').unwrap();
    assert_eq!(results, "yyyyyynnnnnn");
    assert!(!Path::new(home).exists());
}

fn secrets_stay_hidden_under_a_granted_folder() {
    let project = Project::new();
    project
        .write("../site/notes", "")
        .write("../site/deep/data/token", "")
        .write("../site/deep/more/file", "");
    symlink("deep/data", project.outside("site/link")).unwrap();
    let allowed = attempts(&["cat notes", "echo >deep/more/new"]);
    let denied =
        ["cat deep/data/token", "cat link/token", "ls deep/data", "mv deep/data deep/more", "echo >key"];
    let mut command = shell(&project, &format!("cd ../site\n{allowed}{}", attempts(&denied)));
    command.write = vec![project.outside("site")];
    command.secrets = vec![project.outside("site/link"), project.outside("site/key")];
    assert_eq!(run(&command).output, "yynnnnn");
}

fn a_file_in_the_arguments_is_readable_unless_planted() {
    let project = Project::new();
    project.write("../named", "").write("../flag", "").write("../beside", "");
    symlink("../beside", project.path("link")).unwrap();
    let mut command = shell(&project, &attempts(&["cat ../named", "cat ../flag", "cat ../beside"]));
    let [named, flag, link] =
        ["named", "flag", "repo/link"].map(|path| project.outside(path).display().to_string());
    command.argv.extend([named, format!("--config={flag}"), link]);
    assert_eq!(run(&command).output, "yyn");
}

fn the_host_is_out_of_reach() {
    let project = Project::new();
    project.write("../inherited", "");
    let reach = ["cat /proc/$host/environ", "exec </proc/$host/mem", "ls /proc/$host/cwd/", "cat <&7"];
    let signals =
        attempts(if landlock_version() >= 6 { &["kill -0 $host", "kill -0 $PPID"] } else { &["false"; 2] });
    let script = format!(
        "host=$(cut -d' ' -f4 /proc/$PPID/stat); echo $PASSED,$KEPT,$SET; grep CapEff /proc/self/status\n{}{signals}",
        attempts(&reach)
    );
    let mut command = shell(&project, &script);
    (command.pass_env, command.env) =
        (vec!["PASSED".into(), "UNSET".into()], vec![("SET".into(), "3".into())]);
    let host = host(&project, &command);
    let mut outer = project.command("sh");
    outer.args(["-c", "exec \"$@\" 7<../inherited", "sh"]).arg(host.get_program()).args(host.get_args());
    assert_eq!(printed(outer.env("PASSED", "1").env("KEPT", "2")), "1,,3\nCapEff:\t0000000000000000\nnnnnnn");
}

fn a_socket_is_reached_only_when_named() {
    let project = Project::new();
    let socket = project.outside("agent.sock");
    let _listener = UnixListener::bind(&socket).unwrap();
    let argv = [env::current_exe().unwrap(), "--connect".into(), socket.clone()]
        .map(|arg| arg.display().to_string());
    let command = Command::new(argv.into(), project.root(), DEADLINE);
    assert_eq!(run(&command).output.trim(), (landlock_version() < 9).to_string());
    assert_eq!(run(&Command { write: vec![socket], ..command }).output.trim(), "true");
}

fn toolchains_run_and_credentials_beside_them_stay_hidden() {
    let project = Project::new();
    let home = project.outside("home");
    let tools = [
        (".cargo/bin/rustup", "$RUSTUP_HOME/toolchains/stable/lib", ".rustup/toolchains/stable/lib"),
        (".pyenv/shims/snake", "${0%/*}/../versions/3/lib", ".pyenv/versions/3/lib"),
        (".volta/bin/bolt", "$VOLTA_HOME/tools/image", ".volta/tools/image"),
        (".local/share/pipx/a/bin/piped", "${0%/*}/../share/pipx/a/lib/b", ".local/share/pipx/a/lib/b"),
    ];
    for (program, reads, file) in tools {
        project
            .script(&format!("../home/{program}"), &format!("cat {reads}"))
            .write(&format!("../home/{file}"), "");
    }
    project.script("../home/bin/own", "true").script("../home/.local/bin/plain", "true");
    symlink("../share/pipx/a/bin/piped", home.join(".local/bin/piped")).unwrap();
    let credentials =
        [".cargo/credentials.toml", ".npmrc", ".ssh/id", ".git-credentials", ".local/share/keyrings/a"];
    let reads = credentials.iter().chain(&["notes", "lib/notes", "bin/.env"]).map(|file| {
        project.write(&format!("../home/{file}"), "");
        attempts(&[&format!("cat ../home/{file}")])
    });
    let script = attempts(&["rustup", "snake", "bolt", "piped", "own"]) + &reads.collect::<String>();
    let folders =
        [".cargo/bin", ".pyenv/shims", ".volta/bin", ".local/bin", "bin", ""].map(|bin| home.join(bin));
    let path = env::join_paths(folders.into_iter().chain(["/usr/bin".into(), "/bin".into()])).unwrap();

    let results =
        |read| printed(host(&project, &Command { read, ..shell(&project, &script) }).env("PATH", &path));
    assert_eq!(results(vec![]), "yyyyynnnnnnnn");
    assert_eq!(results(vec![home.clone()]), "yyyyynnnnnyyy");
    assert_eq!(results(vec![home.join(".npmrc")]), "yyyyynynnnnnn");
}

fn the_real_rust_and_git_work() {
    let project = Project::new();
    let finished =
        run(&shell(&project, "cargo init -q --name probe && cargo run -q --offline && git add -A"));
    assert_eq!(finished, Finished { ending: Ending::Exited(0), output: "Hello, world!\n".into() });
}

/// Starts a child, a daemon in its own session and an orphan, which ignore polite signals and note their ids.
const SPAWN: &str = r#"trap '' TERM HUP INT; stay='echo $$ >>pids; exec sleep 600'
sh -c "$stay" & setsid sh -c "$stay" & (setsid sh -c "setsid sh -c '$stay' &" &)
until [ "$(cat pids 2>/dev/null | wc -l)" = 3 ]; do sleep 0.01; done; echo $$ >>pids; echo $HOME >home; mv home ready
"#;

fn survivors(project: &Project) -> usize {
    let pids = project.read("pids");
    assert_eq!(pids.lines().count(), 4);
    pids.lines().filter(|pid| Path::new("/proc").join(pid).exists()).count()
}

async fn ready(project: &Project) {
    while !project.path("ready").exists() {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

fn no_process_outlives_the_command_however_it_ends() {
    let hang = format!("{SPAWN}echo waiting; sleep 600");
    let [exits, stopped, late, dropped] = [(); 4].map(|()| Project::new());
    assert_eq!((run(&shell(&exits, SPAWN)).ending, survivors(&exits)), (Ending::Exited(0), 0));

    let finished = block_on(shell(&stopped, &hang).run_until(ready(&stopped))).unwrap();
    assert_eq!((finished.ending, survivors(&stopped)), (Ending::Stopped, 0));

    // On a busy machine a short deadline can pass before the processes have started.
    for timeout in (0..).map(|round| Duration::from_millis(300 << round)) {
        let _ = fs::remove_file(late.path("pids"));
        let finished = run(&Command { timeout, ..shell(&late, &hang) });
        assert_eq!(finished.ending, Ending::TimedOut);
        if finished.output == "waiting\n" {
            assert_eq!(survivors(&late), 0);
            break;
        }
    }

    let command = shell(&dropped, &hang);
    block_on(async {
        tokio::select! { ended = command.run() => panic!("{ended:?}"), () = ready(&dropped) => {} }
    });
    wait_for("the processes to die", || (survivors(&dropped) == 0).then_some(()));
}

fn no_process_outlives_the_host() {
    let project = Project::new();
    let command = shell(&project, &format!("{SPAWN}sleep 600"));
    let mut host = host(&project, &command).stdout(Stdio::null()).spawn().unwrap();
    block_on(ready(&project));
    assert_eq!(survivors(&project), 4);
    host.kill().and_then(|()| host.wait()).unwrap();
    let home = project.read("ready");
    wait_for("the clean-up", || (survivors(&project) == 0 && !Path::new(home.trim()).exists()).then_some(()));
}

fn a_wrapper_runs_in_place_of_landlock() {
    let project = Project::new();
    project.write("../outside", "seen\n").script("../wrap", "echo \"$THYMUS_ENV $THYMUS_READ\"; exec \"$@\"");
    let mut command = shell(&project, "cat ../outside; trap 'echo told' TERM; sleep 600 & touch ready; wait");
    command.wrapper = vec![project.outside("wrap").display().to_string()];
    (command.read, command.pass_env) = (vec![project.path(".git")], vec!["KEY".into()]);
    let output = block_on(command.run_until(ready(&project))).unwrap().output;
    assert!(output.starts_with(&format!("KEY {}\nseen\n", project.path(".git").display())), "{output}");
}

fn read_only_folders_are_removed() {
    let project = Project::new();
    project.write("cache/module/file", "");
    assert!(project.command("chmod").args(["-R", "a-w", "cache"]).status().unwrap().success());
    remove_tree(&project.path("cache")).unwrap();
    assert!(!project.path("cache").exists());
}
