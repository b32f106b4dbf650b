from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

import pytest
from thymus_sdk import (
    Edit,
    ErrorEvent,
    Finding,
    HostError,
    Lines,
    Location,
    Repair,
    Request,
    Response,
    detector,
)
from thymus_sdk.testing import FakeHost


def ask(host, question):
    answers = []
    host.run(detector("test")(lambda run: answers.append(question(run))))
    return answers[0]


def repair(*edits):
    return Finding(".", "key", "title", repair=Repair("", edits))


def test_columns_count_characters_and_no_byte_order_mark():
    text = "\ufeffé🚀x\r\n\nはy"
    lines = Lines("a", text)
    assert [str(lines.at(text.index(letter))) for letter in "éxy"] == ["a:1:1", "a:1:3", "a:3:2"]
    assert [lines.index(lines.at(index)) for index in range(1, len(text) + 1)] == list(
        range(1, len(text) + 1)
    )
    assert [lines.index(Location("a", *place)) for place in [(2, 2), (4, 1), (1, 0), (3, 4)]] == [None] * 4


@pytest.mark.parametrize(
    ("glob", "paths"),
    [
        ("*.md", ["a.md"]),
        ("**/*.md", [".github/c.md", "a.md", "x/y/b.md"]),
        ("x/**", ["x/a,b.ts", "x/y/b.md"]),
        ("{a,x/*/[a-c]}.md", ["a.md", "x/y/b.md"]),
        ("x/?,b.ts", ["x/a,b.ts"]),
    ],
)
def test_globs(glob, paths):
    host = FakeHost(files=dict.fromkeys(["x/y/b.md", "a.md", "x/a,b.ts", ".github/c.md", "aXmd"], ""))
    assert ask(host, lambda run: run.repo.files(glob)) == paths


def test_a_capture_becomes_an_edit_that_applies():
    host = FakeHost(files={"a": "\ufeffé v=1\r\nv=22\r\n", "binary": b"\0v=3"})
    hits = ask(host, lambda run: run.repo.search(r"v=(?<n>\d+)$"))
    host.apply(repair(*(hit.captures["n"].replace("9") for hit in hits)))
    assert host.text("a") == "\ufeffé v=9\r\nv=9\r\n"


def test_a_bad_edit_changes_nothing():
    host = FakeHost(files={"a": "abc", "b": "abc"})
    good = Edit(Location("a", 1, 1), "ab", "x")
    with pytest.raises(ValueError, match="'z' is not at b:1:1"):
        host.apply(repair(good, Edit(Location("b", 1, 1), "z", "")))
    with pytest.raises(ValueError, match="overlap"):
        host.apply(repair(good, Edit(Location("a", 1, 2), "b", "")))
    assert host.files == {"a": "abc", "b": "abc"}


def test_replies_and_silence():
    host = FakeHost(replies={"https://a.example/": {"n": 1}, "POST https://a.example/": Response(201)})
    requests = [
        Request("https://a.example/"),
        Request("https://a.example/", "POST"),
        Request("https://b.example/"),
    ]
    got, posted, silent = ask(host, lambda run: run.http.send_all(requests))
    assert (got.json(), posted.status, silent.code, host.requests) == ({"n": 1}, 201, "unavailable", requests)
    with pytest.raises(HostError, match="got no reply"):
        ask(host, lambda run: run.http.get("https://b.example/"))


def test_a_checkpoint_lasts_until_it_is_saved_again():
    host = FakeHost(errors=[ErrorEvent("web", "E", str(n)) for n in range(3)])
    ask(host, lambda run: run.save_checkpoint(run.events.errors_after(0, 2)[-1].cursor))
    ask(host, lambda run: None)
    assert ask(host, lambda run: [event.message for event in run.events.errors_after(run.checkpoint())]) == [
        "2"
    ]


@dataclass
class Table:
    max_rows: int = 5


@dataclass
class Settings:
    base_url: Annotated[str, "Where it is"]
    mode: Literal["a", "b"] = "a"
    tables: dict[str, list[Table]] = field(default_factory=dict)
    spare: Table | None = None


def test_settings_come_from_a_dataclass():
    seen = []

    @detector("test")
    def detect(run, settings: Settings):
        seen.append(settings)

    schema = detect.settings_schema
    assert schema["required"] == ["base-url"]
    assert schema["properties"]["base-url"] == {"type": "string", "description": "Where it is"}
    assert schema["properties"]["mode"] == {"enum": ["a", "b"], "default": "a"}
    FakeHost(settings={"base-url": "u", "tables": {"a_b": [{"max-rows": 1}]}, "spare": {}}).run(detect)
    assert seen == [Settings("u", "a", {"a_b": [Table(1)]}, Table(5))]


def test_a_setting_that_json_cannot_hold_is_refused():
    @dataclass
    class Bad:
        where: Path

    def detect(run, settings: Bad): ...

    with pytest.raises(TypeError, match=r"settings cannot hold .*Path"):
        detector("test")(detect)
