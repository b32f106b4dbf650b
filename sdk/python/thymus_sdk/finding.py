"""What a detector reports."""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

Severity = Literal["low", "medium", "high", "critical"]


@dataclass(order=True, unsafe_hash=True, slots=True)
class Location:
    """A place in a file. Lines and columns start at 1; columns count Unicode characters."""

    path: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}"


@dataclass(order=True)
class Edit:
    """One replacement. `old` must be at `at`; an empty `old` inserts. Edits may not overlap."""

    at: Location
    old: str
    new: str


@dataclass
class Evidence:
    """A claim, and where a person can check it."""

    claim: str
    source: str


@dataclass
class Repair:
    """How to mend a finding, and the limits of the repair."""

    instructions: str
    edits: Sequence[Edit] = ()
    """The proposed replacement. Empty where the repair takes judgment."""
    _: KW_ONLY
    paths: Sequence[str] = ()
    """Globs that an attempt may change. Empty means the files of the locations and edits."""
    max_files: int | None = None
    max_lines: int | None = None
    provable: bool = True
    """Whether running the detector on the patched repo can show that the repair worked."""


@dataclass
class Finding:
    """One thing that is wrong."""

    subject: str
    """One of the subjects that the run examined."""
    key: str
    """Names the problem within its subject, the same in every run: no line numbers, counts or times."""
    title: str
    _: KW_ONLY
    detail: str = ""
    group: str | None = None
    """Shared by findings with one cause, so that they can be reviewed together."""
    notice: str | None = None
    """One sentence that is safe to show a customer."""
    severity: Severity = "medium"
    confidence: float = 1.0
    evidence: Sequence[Evidence] = ()
    locations: Sequence[Location] = ()
    repair: Repair | None = None
    """None: a person has to look."""
    extensions: Mapping[str, Any] = field(default_factory=dict)


class Lines:
    """Turns indexes into a file's text into locations, counted as the host counts them."""

    def __init__(self, path: str, text: str) -> None:
        self._path = path
        self._text = text
        self._starts = [int(text.startswith("\ufeff")), *(end.end() for end in re.finditer("\n", text))]

    def at(self, index: int) -> Location:
        """Where `text[index]` is."""
        index = max(index, self._starts[0])
        line = bisect_right(self._starts, index)
        return Location(self._path, line, index - self._starts[line - 1] + 1)

    def replace(self, start: int, end: int, new: str) -> Edit:
        """The edit that puts `new` in place of `text[start:end]`."""
        return Edit(self.at(start), self._text[start:end], new)

    def index(self, at: Location) -> int | None:
        """The index of a location, if the file has such a place."""
        if not 1 <= at.line <= len(self._starts):
            return None
        index = self._starts[at.line - 1] + at.column - 1
        return index if index <= len(self._text) and self.at(index) == at else None
