"""Write a Thymus detector in Python.

    from thymus_sdk import Finding, Run, detector

    @detector("hello")
    def detect(run: Run) -> None:
        run.examined(".")
        run.report(Finding(".", "hello", "Hello, world"))

Import everything at the top of a file: a component holds only the modules that were loaded when it was built.
`thymus_sdk.testing.FakeHost` runs a detector under pytest.
"""

from .finding import Edit, Evidence, Finding, Lines, Location, Repair, Severity
from .host import (
    Capture,
    ErrorCode,
    ErrorEvent,
    Hit,
    HostError,
    Matches,
    Obstacle,
    Request,
    Response,
    SyntaxNode,
)
from .run import Detector, Explanation, Report, Run, Skipped, detector

__all__ = [
    "Capture",
    "Detector",
    "Edit",
    "ErrorCode",
    "ErrorEvent",
    "Evidence",
    "Explanation",
    "Finding",
    "Hit",
    "HostError",
    "Lines",
    "Location",
    "Matches",
    "Obstacle",
    "Repair",
    "Report",
    "Request",
    "Response",
    "Run",
    "Severity",
    "Skipped",
    "SyntaxNode",
    "detector",
]
