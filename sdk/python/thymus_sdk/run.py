"""A detector, and its view of one run."""

import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, get_type_hints

from . import settings
from .finding import Finding, Location
from .host import Events, Host, Http, Repo, Syntax


@dataclass
class Skipped:
    subject: str
    reason: str


@dataclass
class Explanation:
    """What a detector made of the `text` at one place. The verdict is one word."""

    subject: str
    at: Location
    text: str
    verdict: str
    reason: str


@dataclass
class Report:
    """What a run hands to the host."""

    findings: list[Finding] = field(default_factory=list)
    examined: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    checkpoint: bytes | None = None
    explanations: list[Explanation] = field(default_factory=list)


class Run:
    """A detector's view of one run."""

    def __init__(
        self,
        host: Host,
        subjects: Sequence[str],
        services: Sequence[str],
        checkpoint: bytes | None,
        unix_millis: int,
        explains: bool = False,
    ) -> None:
        self.repo = Repo(host)
        self.syntax = Syntax(host)
        self.http = Http(host)
        self.events = Events(host)
        self.subjects = subjects
        """The subjects that the host needs looked at. Empty means all."""
        self.services = services
        """The services whose errors the check grants."""
        self.unix_millis = unix_millis
        """The run's time. Use it in place of the clock: the host fixes it when it verifies a repair."""
        self.explains = explains
        """Whether the user asked for explanations, with `thymus scan --explain`."""
        self._report = Report(checkpoint=checkpoint)

    def wants(self, subject: str) -> bool:
        """Whether the host needs this subject looked at. Looking at more is allowed, only slower."""
        return not self.subjects or subject in self.subjects

    def checkpoint(self) -> Any:
        """What was last saved, by this run or an earlier one, or None."""
        saved = self._report.checkpoint
        return None if saved is None else json.loads(saved)

    def save_checkpoint(self, checkpoint: Any) -> None:
        """Saves JSON for the next run. A run that saves nothing keeps the checkpoint that it was given."""
        self._report.checkpoint = json.dumps(checkpoint).encode()

    def examined(self, subject: str) -> None:
        """Says that this subject was looked at in full. A run that examines nothing fails."""
        self._report.examined.append(subject)

    def skip(self, subject: str, reason: str) -> None:
        """Says that this subject could not be looked at in full, which makes the run `partial`."""
        self._report.skipped.append(Skipped(subject, reason))

    def report(self, finding: Finding) -> None:
        """Reports something that is wrong. Report it in every run for as long as it is."""
        self._report.findings.append(finding)

    def note(self, note: str) -> None:
        """Tells the user something that is not a fault."""
        self._report.notes.append(note)

    def explain(self, explanation: Explanation) -> None:
        """Says what became of a place, if the user asked."""
        if self.explains:
            self._report.explanations.append(explanation)


@dataclass
class _NoSettings:
    pass


class Detector:
    """What `@detector` makes of a function."""

    def __init__(
        self,
        detect: Callable[..., None],
        name: str,
        version: str,
        summary: str,
        canary: Mapping[str, Any] | None,
    ) -> None:
        self.name, self.version, self.summary, self.canary = name, version, summary, canary
        self._detect = detect
        self._settings: Any = _NoSettings
        if extra := list(inspect.signature(detect).parameters)[1:]:
            self._settings = get_type_hints(detect).get(extra[0])
            if self._settings is None:
                raise TypeError(f"give `{extra[0]}` a type hint: a dataclass that lists the settings")
        self.settings_schema = settings.schema_of(self._settings)

    def execute(self, run: Run, given: Mapping[str, Any]) -> Report:
        """Runs the function. Hosts call this; tests use `FakeHost.run`."""
        if self._settings is _NoSettings:
            self._detect(run)
        else:
            self._detect(run, settings.load(self._settings, given))
        run._report.examined = list(dict.fromkeys(run._report.examined))
        return run._report


def detector(
    name: str, *, version: str = "0.1.0", summary: str = "", canary: Mapping[str, Any] | None = None
) -> Callable[[Callable[..., None]], Detector]:
    """Makes `detect(run)` or `detect(run, settings)` a detector.

    `settings` is annotated with a dataclass. Its fields are keys in kebab-case, and `Annotated[str, "…"]`
    describes one. The summary defaults to the first line of the function's docstring. A canary is a small
    known-bad sample, with any of `settings`, `files`, `replies`, `errors` and `unix-millis`.
    """

    def decorate(detect: Callable[..., None]) -> Detector:
        first_line = (inspect.getdoc(detect) or "").partition("\n")[0]
        return Detector(detect, name, version, summary or first_line, canary)

    return decorate
