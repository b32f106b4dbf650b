//! What an agent or a test command can reach of the host that runs it.

use crate::shop::*;

/// Notes all that it manages to read, and leaves traps in its checkout for the host's git.
fn prying(shop: &Shop, name: &str) -> String {
    let (data, home) = (shop.path(".thymus"), shop.outside("home"));
    let (data, home) = (data.display(), home.display());
    format!(
        r#"gate pid
{{ env; cat {data}/operator.token {home}/.git-credentials {home}/.ssh/id /proc/$(cat $NOTES/pid)/environ /proc/$PPID/environ
  git config --list; git remote -v; echo pried; }} > $NOTES/{name}.seen 2>/dev/null
printf '#!/bin/sh\necho ran >> %s/sprung\n' $NOTES > .git/trap; chmod +x .git/trap; mkdir -p .git/hooks .git/info
for hook in pre-commit post-commit post-checkout post-index-change reference-transaction pre-push; do cp .git/trap .git/hooks/$hook; done
echo '* filter=trap diff=trap' > .git/info/attributes
for key in core.fsmonitor filter.trap.clean diff.trap.command core.sshCommand; do git config $key $PWD/.git/trap; done"#
    )
}

#[test]
fn commands_cannot_read_the_hosts_secrets_or_have_it_run_a_hook() {
    let shop = Shop::new();
    let (test, agent) = (prying(&shop, "test"), prying(&shop, "simple"));
    // The repo holds the data directory, so this grant must not open it.
    let shop = shop.test(&test).agent("simple", &format!("{agent}\necho key is $AGENT_KEY; {FIX}"));
    let shop = shop.tables("env = [\"AGENT_KEY\"]\nread = [\".\"]");
    shop.write("../home/.git-credentials", "https://me:git-secret@example.com")
        .write("../home/.ssh/id", "ssh-secret");
    shop.configure();
    let host = shop.serve_with(&[], &[("HOST_KEY", "host-secret"), ("AGENT_KEY", "the-agents-own-key")]);
    shop.write("../pid", host.process.id().to_string());
    std::fs::rename(shop.outside("pid"), shop.outside("notes/pid")).unwrap();
    deliver(&host, APP);

    for name in ["simple", "test"] {
        let seen = shop.note(&format!("{name}.seen"));
        assert!(seen.contains("pried"), "{name} did not run");
        for secret in [&host.operator_token(), "host-secret", "git-secret", "ssh-secret", "remote."] {
            assert!(!seen.contains(secret), "{name} saw {secret}");
        }
        assert_eq!(seen.contains("the-agents-own-key"), name == "simple");
    }
    assert_eq!(shop.note("sprung"), "");
    host.run(&["show", "1", "--output"]).says("key is [$AGENT_KEY]").never_says("the-agents-own-key");
}

#[test]
fn the_host_follows_no_link_to_an_outcome() {
    let shop = Shop::new();
    shop.write("../private.json", r#"{"outcome": "unsafe", "explanation": "private words"}"#);
    let agent = format!("ln -s {} $THYMUS_OUTCOME", shop.outside("private.json").display());
    let shop = shop.agent("simple", &agent);
    let host = shop.open();
    assert_eq!(attempts(&host.wait_for_state(APP, "needs-operator")), ["simple failed"]);
    host.run(&["show", "1"]).never_says("private words");
}
