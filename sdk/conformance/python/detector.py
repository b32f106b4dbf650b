"""Uses every part of the SDK. Each language's copy must give the same report."""

from dataclasses import dataclass
from datetime import datetime

from thymus_sdk import (
    Evidence,
    Explanation,
    Finding,
    HostError,
    Lines,
    Location,
    Repair,
    Request,
    Run,
    detector,
)


@dataclass
class Settings:
    echo_text: str = ""
    fail_with: str | None = None


def give_up(message: str) -> None:
    raise ValueError(message)


def note_sources(run: Run) -> None:
    matches = run.repo.search_files("old")
    [(path, why)] = matches.unsearched.items()
    run.note(f"{matches.files[0]} {path} {str(why == 'lfs-pointer').lower()}")
    nodes, why_none = run.syntax.parse([("python", "é.b"), ("none", "")])
    assert isinstance(nodes, list)
    n = nodes[5]
    run.note(f"{n.kind} {n.field} {n.start} {n.end} {n.descendants}")
    run.note(f"{why_none:.30}")


@detector("conformance", canary={"settings": {"fail-with": "canary"}})
def detect(run: Run, settings: Settings) -> None:
    run.examined("app")
    if settings.fail_with == "canary":
        run.explain(Explanation("app", Location("a.js", 1, 2), "text", "use", '"é"'))
        return run.report(Finding("app", "canary", "canary"))
    if settings.fail_with:
        give_up(settings.fail_with)
    # Each of these imports a module when it is first used.
    datetime.strptime(b"2025".decode("utf-8-sig"), "%Y")
    run.note(settings.echo_text)
    run.note(f"{run.unix_millis} {' '.join(run.repo.files())}")
    try:
        run.repo.read("missing")
    except HostError as error:
        if error.code == "not-found":
            run.skip("other", "missing")
    post = Request("https://a.example/b", "POST", {"x-a": "1"}, "é".encode())
    for reply in run.http.send_all([Request("https://a.example/a"), post, Request("https://b.example/")]):
        if isinstance(reply, HostError):
            run.note(reply.code)
        else:
            run.note(f"{reply.status} {reply.header('X-B') or '-'} {reply.text}")
    for e in run.events.errors_after(1, 1):
        run.note(f"{e.cursor} {e.unix_millis} {e.service} {e.kind} {e.message} {e.stack}")
    note_sources(run)
    run.save_checkpoint("é")

    text = run.repo.read_text("src/a.js")
    for hit in run.repo.search_syntax("old($ARG)", "**/*.js"):
        edits = [hit.replace("fresh()")]
        finding = Finding(
            "app",
            hit.captures["ARG"].text,
            "title",
            detail="detail",
            group="group",
            notice="notice",
            severity="critical",
            confidence=0.25,
            evidence=[Evidence("claim", "source")],
            locations=[hit.captures["ARG"].at, Lines("src/a.js", text).at(text.index("end"))],
            repair=Repair("instructions", edits, paths=["src/**"], max_files=1, max_lines=2, provable=False),
            extensions={"list": [1, "é"]},
        )
        run.report(finding)
