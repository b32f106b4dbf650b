//! Who may do what.

use strum::VariantArray;

use crate::rig::*;

fn token(name: &str, roles: &[Role], repos: &[&str]) -> Token {
    let (roles, repos) =
        (roles.iter().copied().collect(), repos.iter().map(|repo| repo.to_string()).collect());
    Token { name: name.into(), digest: Digest::of([name]), roles, repos, ..Token::default() }
}

fn is_forbidden(host: &mut Host, actor: Actor, call: Call) -> bool {
    host.apply(Command::Call(actor, call)).is_err_and(|refusal| refusal.reason == Reason::Forbidden)
}

#[test]
fn each_call_needs_its_role() {
    use Role::*;
    let ticket = Ticket { case: TWO, generation: 1 };
    for (call, roles) in [
        (file("app", [edits("y")]), &[Reporter, Operator][..]),
        (Call::Ping { heartbeat: "job".into(), ping: Ping::Success }, &[Reporter, Operator]),
        (Call::Claim { rungs: vec![] }, &[Agent]),
        (Call::Renew { ticket }, &[Agent]),
        (Call::Record { ticket, work: work(Outcome::Failed, None) }, &[Agent]),
        (approve("1-a"), &[Approver, Operator]),
        (Call::SendBack { proposal: "1-a".into(), note: note() }, &[Approver, Operator]),
        (dismiss(ONE, Dismissal::ForGood), &[Approver, Operator]),
        (Call::Release { cases: vec![ONE], note: note() }, &[Approver, Operator]),
        (Call::Resolve { cases: vec![ONE], note: note() }, &[Approver, Operator]),
        (Call::Take { case: ONE, note: note() }, &[Operator]),
        (retry(None), &[Operator]),
        (
            Call::Submit { case: ONE, commit: "c1".into(), patch: Digest::default(), note: note() },
            &[Operator],
        ),
        (halt(Scope::All), &[Operator]),
        (resume(Scope::All), &[Operator]),
        (Call::CreateToken(token("new", &[Viewer], &[])), &[Operator]),
        (Call::RevokeToken { name: "old".into() }, &[Operator]),
    ] {
        let may =
            |role: &&Role| !is_forbidden(&mut staffed(Lane::Workers), actor("eve", **role), call.clone());
        assert!(Role::VARIANTS.iter().filter(may).eq(roles), "{call:?}");
    }
}

#[test]
fn a_token_for_one_repo_reaches_nothing_else() {
    for (call, forbidden) in [
        (file("web", [edits("y")]), false),
        (file("", [edits("y")]), false),
        (halt(Scope::Repo("web".into())), false),
        (file("app", [edits("y")]), true),
        (approve("1-a"), true),
        (dismiss(ONE, Dismissal::ForGood), true),
        (halt(Scope::Case(ONE)), true),
        (halt(Scope::Check("api".into())), true),
        (resume(Scope::All), true),
        (Call::CreateToken(token("wider", &[Role::Operator], &[])), true),
    ] {
        let mut host = staffed(Lane::Workers);
        host.call(halt(Scope::All));
        let actor = Actor::new(token("web", &[Role::Operator], &["web"]), None).unwrap();
        assert_eq!(is_forbidden(&mut host, actor, call.clone()), forbidden, "{call:?}");
    }
    let (mut host, worker) =
        (staffed(Lane::Workers), Actor::new(token("web", &[Role::Agent], &["web"]), None));
    host.apply(Command::Call(worker.unwrap(), Call::Claim { rungs: vec![] })).unwrap();
    assert_eq!(host.place(ONE), "queued simple");
}

#[test]
fn a_token_is_checked_when_it_is_made() {
    let mut host = host();
    host.call(Call::CreateToken(token("ci", &[Role::Reporter], &["APP"])));
    assert!(host.board.tokens["ci"].repos.contains("app"));
    for (token, reason) in [
        (token("ci", &[Role::Viewer], &[]), Reason::AlreadyExists),
        (token("both", &[Role::Agent, Role::Approver], &[]), Reason::Invalid),
        (token("both", &[Role::Agent, Role::Operator], &[]), Reason::Invalid),
        (token("none", &[], &[]), Reason::Invalid),
        (token("two\nlines", &[Role::Viewer], &[]), Reason::Invalid),
        (token("lost", &[Role::Viewer], &["nope"]), Reason::NotFound),
        (Token { expires: Some(host.now), ..token("stale", &[Role::Viewer], &[]) }, Reason::Invalid),
    ] {
        assert_eq!(host.refusal(Call::CreateToken(token)).reason, reason);
    }
}

#[test]
fn a_token_ends_when_it_expires_or_is_revoked() {
    let mut host = host();
    let (digest, end) = (Digest::of(["ci"]), host.now + DAY);
    host.call(Call::CreateToken(Token { expires: Some(end), ..token("ci", &[Role::Reporter], &[]) }));
    assert!(host.board.token(digest, host.now).is_some() && host.board.token(digest, end).is_none());
    host.call(Call::RevokeToken { name: "ci".into() });
    assert!(host.board.token(digest, host.now).is_none());
}

#[test]
fn a_bot_names_its_person_only_if_it_may_and_the_log_keeps_both() {
    let bot = token("slack", &[Role::Approver], &[]);
    assert_eq!(Actor::new(bot.clone(), Some("cy".into())).unwrap_err().reason, Reason::Forbidden);
    let (mut host, bot) =
        (staffed(Lane::Replace), Actor::new(Token { acts_for_people: true, ..bot }, Some("cy".into())));
    host.apply(Command::Call(bot.unwrap(), dismiss(ONE, Dismissal::ForGood))).unwrap();
    assert_eq!(host.events(EventKind::Dismissed)[0].by.as_ref().unwrap().to_string(), "slack for cy");
}
