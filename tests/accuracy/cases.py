"""Reads a table of cases, and the developers' lines beside it. README.md gives the format."""

import csv
import posixpath
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class Place(NamedTuple):
    path: str
    line: int


class Change(NamedTuple):
    repo: str
    before: str
    after: str


@dataclass(frozen=True)
class Site:
    place: Place
    old: str
    new: str
    times: int
    call_line: int


@dataclass(frozen=True)
class Case:
    id: str
    kind: str
    language: str
    split: str
    app: Change
    folders: list[str]
    api: Change
    spec: str
    old_names: set[str]
    sites: list[Site]
    unscored: set[Place]

    @property
    def subject(self) -> str:
        return posixpath.commonpath(self.folders) or "."


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, dialect="excel-tab", quoting=csv.QUOTE_NONE))


def place_of(row: dict[str, str]) -> Place:
    return Place(row["path"], int(row["line"]))


def read_case(row: dict[str, str], sites: Path) -> Case:
    app = Change(row["repo"], row["commit_before"], row["commit_after"])
    api = Change(row["spec_repo"], row["spec_before"], row["spec_after"]) if row.get("spec_repo") else app
    extra = sites / f"{row['id']}.extra.tsv"
    unscored = set(map(place_of, rows(extra))) if extra.exists() else set()
    renames = filter(None, row.get("renames", "").split(";"))
    return Case(
        id=row["id"],
        kind=row.get("kind", "rename"),
        language=row["language"].partition("/")[0],
        split=row["split"],
        app=app,
        folders=row["app"].split(";"),
        api=api,
        spec=row["spec"],
        old_names={rename.partition(">")[0].rpartition(".")[2] for rename in renames},
        sites=[
            Site(place_of(site), site["name"], site["new"], int(site["times"]), int(site.get("call", 0)))
            for site in rows(sites / f"{row['id']}.tsv")
            if site["kind"] == "hand" and place_of(site) not in unscored
        ],
        unscored=unscored,
    )


def read_cases(table: Path) -> list[Case]:
    return [read_case(row, table.parent / "sites") for row in rows(table)]
