import re
from dataclasses import dataclass
from itertools import groupby
from typing import Annotated

from thymus_sdk import Evidence, Finding, Repair, Run, detector

PIN = r"(?P<name>[A-Za-z0-9_.-]+)(?:@|==)(?P<version>[0-9]+[.][0-9]+(?:[.+-][0-9A-Za-z]+)+)"


@dataclass
class Settings:
    package: Annotated[str, "The package's name"]
    latest: Annotated[str, "A URL that answers with the newest version, as plain text"]
    files: Annotated[str, "The files to search"] = "**/*.md"


@detector("stale-pins")
def detect(run: Run, settings: Settings) -> None:
    """Finds docs that tell people to install an old version"""
    reply = run.http.get(settings.latest)
    newest = reply.text.strip()
    if not reply.ok or not re.fullmatch("[0-9.]+", newest):
        raise ValueError(f"{settings.latest} gave no version (status {reply.status})")

    hits = run.repo.search(PIN, settings.files)
    ours = [hit.captures["version"] for hit in hits if hit.captures["name"].text == settings.package]
    for path, group in groupby((pin for pin in ours if pin.text != newest), lambda pin: pin.at.path):
        pins = list(group)
        finding = Finding(
            subject=".",
            key=path,
            title=f"{path} installs an old {settings.package}",
            evidence=[Evidence(f"the newest version is {newest}", settings.latest)],
            locations=[pin.at for pin in pins],
            repair=Repair(f"Change each version to {newest}.", [pin.replace(newest) for pin in pins]),
        )
        run.report(finding)
    run.examined(".")
