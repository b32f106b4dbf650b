"""A host in memory, for testing a detector with pytest."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from .finding import Finding, Lines
from .host import Capture, ErrorEvent, Hit, HostError, Matches, Obstacle, Request, Response, SyntaxNode
from .run import Detector, Report, Run


@dataclass
class FakeHost:
    """Files, canned replies and error events, with a checkpoint that lasts from one run to the next.

    host = FakeHost(files={"a.txt": "colour"}, settings={"word": "colour"})
    [finding] = host.run(detect).findings
    host.apply(finding)
    assert not host.run(detect).findings
    """

    files: dict[str, str | bytes] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    replies: dict[str, Any] = field(default_factory=dict)
    """By "URL" or "METHOD URL": a Response, a HostError, text or JSON. Any other request gets no reply."""
    errors: list[ErrorEvent] = field(default_factory=list)
    services: list[str] = field(default_factory=list)
    """Granted besides those of `errors`."""
    syntax_hits: dict[str, list[Hit]] = field(default_factory=dict)
    """By rule. The fake host has no parsers; `thymus detector test` has."""
    unix_millis: int = 0
    checkpoint: bytes | None = None
    requests: list[Request] = field(default_factory=list)
    """Every request that was sent, in order."""
    unsearchable: dict[str, Obstacle] = field(default_factory=dict)
    """Paths that `search_files` cannot search, such as submodules. It tells only "binary" by itself."""
    parser: Callable[[str, str], list[SyntaxNode] | str] | None = None
    """What answers `run.syntax.parse`, for one language and text."""
    explain: bool = False

    @classmethod
    def from_folder(cls, folder: str | Path, **rest: Any) -> "FakeHost":
        """A host whose repo is a copy of `folder`."""
        paths = {path.relative_to(folder): path for path in Path(folder).rglob("*") if path.is_file()}
        return cls(
            {name.as_posix(): path.read_bytes() for name, path in paths.items() if ".git" not in name.parts},
            **rest,
        )

    def run(self, detector: Detector, subjects: Sequence[str] = ()) -> Report:
        """Runs a detector and keeps its checkpoint for the next run."""
        services = sorted({*self.services, *(error.service for error in self.errors)})
        run = Run(_Calls(self), subjects, services, self.checkpoint, self.unix_millis, self.explain)
        report = detector.execute(run, self.settings)
        self.checkpoint = report.checkpoint
        return report

    def text(self, path: str) -> str:
        """A file as it is now."""
        return _Calls(self).read(path).decode()

    def apply(self, finding: Finding) -> None:
        """Applies a finding's edits, or none of them if the real host would refuse one."""
        edits = sorted(finding.repair.edits if finding.repair else ())
        edited = {}
        for path in {edit.at.path for edit in edits}:
            text, parts, done = self.text(path), [], 0
            lines = Lines(path, text)
            for edit in (edit for edit in edits if edit.at.path == path):
                start = lines.index(edit.at)
                if start is None or not text.startswith(edit.old, start):
                    raise ValueError(f"{edit.old!r} is not at {edit.at}")
                if start < done:
                    raise ValueError(f"edits overlap at {edit.at}")
                parts += [text[done:start], edit.new]
                done = start + len(edit.old)
            edited[path] = "".join(parts) + text[done:]
        self.files.update(edited)


# The host takes both spellings of a named group, and ends lines at CRLF too.
_DIALECT = r"\\.|\[\^?\]?(?:\\.|[^\]])*\]|\(\?<(?=\w)|\$"
_IN_RE = {"(?<": "(?P<", "$": r"(?=\r?$)"}
_GLOB = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]", "{": "(?:", "}": ")"}


def _glob_regex(glob: str) -> str:
    regex, depth = "", 0
    for token in re.findall(r"\*\*/?|\[.+?\]|.", glob):
        depth += (token == "{") - (token == "}")
        if token == "," and depth:
            regex += "|"
        elif token.startswith("["):
            regex += token.replace("[!", "[^", 1)
        else:
            regex += _GLOB.get(token, re.escape(token))
    return regex


@dataclass
class _Calls:
    host: FakeHost

    def files(self, glob: str) -> list[str]:
        return sorted(filter(re.compile(_glob_regex(glob)).fullmatch, self.host.files))

    def read(self, path: str) -> bytes:
        contents = self.host.files.get(path)
        if contents is None:
            raise HostError("not-found", f"{path} is not in the repo")
        return contents.encode() if isinstance(contents, str) else contents

    def search(self, regex: str, glob: str) -> list[Hit]:
        pattern = re.compile(
            re.sub(_DIALECT, lambda token: _IN_RE.get(token[0], token[0]), regex), re.MULTILINE
        )
        hits = []
        for path in self.files(glob):
            text = self.read(path).decode("utf-8-sig", "replace")
            if "\0" in text:
                continue
            lines = Lines(path, text)
            for match in pattern.finditer(text):
                groups = {name: group for name, group in match.groupdict().items() if group is not None}
                captures = {
                    name: Capture(lines.at(match.start(name)), group) for name, group in groups.items()
                }
                hits.append(Hit(lines.at(match.start()), match[0], captures))
        return hits

    def search_files(self, regex: str, glob: str) -> Matches:
        unsearched: dict[str, Obstacle] = {p: "binary" for p in self.files(glob) if b"\0" in self.read(p)}
        unsearched |= {
            p: why for p, why in self.host.unsearchable.items() if re.fullmatch(_glob_regex(glob), p)
        }
        files = {hit.at.path for hit in self.search(regex, glob)} - unsearched.keys()
        return Matches(sorted(files), dict(sorted(unsearched.items())))

    def parse(self, sources: list[tuple[str, str]]) -> list[list[SyntaxNode] | str]:
        if self.host.parser is None:
            raise HostError("invalid", "give the fake host a `parser`")
        return [self.host.parser(language, text) for language, text in sources]

    def search_syntax(self, rule: str, glob: str) -> list[Hit]:
        if rule not in self.host.syntax_hits:
            raise HostError("invalid", f"give the fake host `syntax_hits` for {rule!r}")
        paths = set(self.files(glob))
        return [hit for hit in self.host.syntax_hits[rule] if hit.at.path in paths]

    def fetch(self, requests: list[Request]) -> list[Response | HostError]:
        self.host.requests += requests
        return [_reply(self.host.replies, request) for request in requests]

    def errors_after(self, cursor: int, limit: int) -> list[ErrorEvent]:
        return [
            replace(event, cursor=index, unix_millis=event.unix_millis or self.host.unix_millis)
            for index, event in enumerate(self.host.errors[cursor : cursor + limit], cursor + 1)
        ]


def _reply(replies: Mapping[str, Any], request: Request) -> Response | HostError:
    name = f"{request.method} {request.url}"
    silence = HostError("unavailable", f"{name} got no reply")
    reply = replies.get(name, replies.get(name.removeprefix("GET "), silence))
    if isinstance(reply, Response | HostError):
        return reply
    return Response(body=(reply if isinstance(reply, str) else json.dumps(reply)).encode())
