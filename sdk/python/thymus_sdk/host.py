"""What a detector may ask of the host."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from .finding import Edit, Location

ErrorCode = Literal["denied", "not-found", "invalid", "over-limit", "unavailable"]
Obstacle = Literal["submodule", "lfs-pointer", "wide-text", "binary", "too-large", "name", "symlink", "io"]


class HostError(Exception):
    """Why the host did not do what was asked."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass(slots=True)
class Capture:
    """A named group of a regex, or a metavariable of a syntax rule."""

    at: Location
    text: str

    def replace(self, new: str) -> Edit:
        """The edit that puts `new` in place of this text."""
        return Edit(self.at, self.text, new)


@dataclass(slots=True)
class Hit(Capture):
    """One match of a search."""

    captures: Mapping[str, Capture] = field(default_factory=dict)


@dataclass
class Matches:
    """The files in which a regex matches, and why each of some other paths could not be searched."""

    files: list[str]
    unsearched: dict[str, Obstacle]


@dataclass(slots=True)
class SyntaxNode:
    """A node of tree-sitter's. `start` and `end` count UTF-8 bytes, and its descendants follow it."""

    kind: str
    field: str
    start: int
    end: int
    descendants: int
    named: bool


@dataclass
class Request:
    url: str
    method: str = "GET"
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes = b""


@dataclass
class Response:
    """A reply, whatever its status."""

    status: int = 200
    headers: list[tuple[str, str]] = field(default_factory=list)
    body: bytes = b""

    @property
    def ok(self) -> bool:
        """Whether the status is from 200 to 299."""
        return 200 <= self.status < 300

    @property
    def text(self) -> str:
        return self.body.decode()

    def json(self) -> Any:
        return json.loads(self.text)

    def header(self, name: str) -> str | None:
        """The first header of this name, in any case."""
        return next((value for key, value in self.headers if key.lower() == name.lower()), None)


@dataclass
class ErrorEvent:
    """An error that a service reported to the host."""

    service: str
    kind: str
    message: str
    stack: str = ""
    cursor: int = 0
    unix_millis: int = 0


class Host(Protocol):
    """The real host or the fake one."""

    def files(self, glob: str) -> list[str]: ...
    def read(self, path: str) -> bytes: ...
    def search(self, regex: str, glob: str) -> list[Hit]: ...
    def search_files(self, regex: str, glob: str) -> Matches: ...
    def search_syntax(self, rule: str, glob: str) -> list[Hit]: ...
    def parse(self, sources: list[tuple[str, str]]) -> list[list[SyntaxNode] | str]: ...
    def fetch(self, requests: list[Request]) -> list[Response | HostError]: ...
    def errors_after(self, cursor: int, limit: int) -> list[ErrorEvent]: ...


@dataclass
class Repo:
    """The repo's files. Paths and globs start at its root; only `**` crosses folders."""

    _host: Host

    def files(self, glob: str = "**") -> list[str]:
        """The paths that match, in order."""
        return self._host.files(glob)

    def read(self, path: str) -> bytes:
        return self._host.read(path)

    def read_text(self, path: str) -> str:
        """Reads a UTF-8 file. Line endings and a byte order mark are kept, so that indexes suit `Lines`."""
        return self.read(path).decode()

    def search(self, regex: str, glob: str = "**") -> list[Hit]:
        """Searches in the host, with a regex in the syntax of Rust's `regex` crate."""
        return self._host.search(regex, glob)

    def search_files(self, regex: str, glob: str = "**") -> Matches:
        """As `search`, but gives only paths, and no one file can fail it."""
        return self._host.search_files(regex, glob)

    def search_syntax(self, rule: str, glob: str = "**") -> list[Hit]:
        """Searches in the host, with an ast-grep pattern or rule."""
        return self._host.search_syntax(rule, glob)


@dataclass
class Syntax:
    """The host's parsers, which need no grant."""

    _host: Host

    def parse(self, sources: Iterable[tuple[str, str]]) -> list[list[SyntaxNode] | str]:
        """Parses each `(language, text)` side by side, and gives its nodes, or why it has none."""
        return self._host.parse(list(sources))


@dataclass
class Http:
    """Requests to the origins that the check grants."""

    _host: Host

    def get(self, url: str, headers: Mapping[str, str] | None = None) -> Response:
        return self.send(Request(url, headers=headers or {}))

    def send(self, request: Request) -> Response:
        [reply] = self.send_all([request])
        if isinstance(reply, HostError):
            raise reply
        return reply

    def send_all(self, requests: Iterable[Request]) -> list[Response | HostError]:
        """Sends them side by side. The replies keep the requests' order."""
        return self._host.fetch(list(requests))


@dataclass
class Events:
    """The error events of the services that the check grants."""

    _host: Host

    def errors_after(self, cursor: int = 0, limit: int = 1000) -> list[ErrorEvent]:
        """At most `limit` events that came after `cursor`, oldest first."""
        return self._host.errors_after(cursor, limit)
