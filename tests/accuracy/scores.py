"""Compares one scan's findings with the developers' lines."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cases import Case, Place, Site, place_of
from history import Mirrors

Json = dict[str, Any]

GENERATED_NAME = re.compile(r"(^|/)_*generated|[._]gen\.\w+$")
GENERATOR_MARK = re.compile(
    r'(?i)(@|auto-?|code )generated|generated (by|using|via)|injectedRtkApi|"openapi":'
)
MECHANICAL_KINDS = ("enum", "parameter", "path")


@dataclass(frozen=True)
class Scan:
    """What was said about the app, which stands in `root`."""

    root: Path
    findings: list[Json]
    skipped: bool

    def text(self, path: str) -> str:
        return (self.root / path).read_bytes().decode(errors="replace")

    def line(self, place: Place) -> str:
        return self.text(place.path).split("\n")[place.line - 1]

    def is_generated(self, path: str) -> bool:
        return bool(GENERATED_NAME.search(path) or GENERATOR_MARK.search(self.text(path)[:1000]))


@dataclass(frozen=True)
class Score:
    counts: Counter[str]
    faults: dict[str, set[Place]]


def edits_of(finding: Json) -> list[Json]:
    return list((finding["repair"] or {}).get("edits", []))


def words(text: str) -> set[str]:
    return set(re.findall(r"[\w$]+", text))


def letters(text: str) -> str:
    return re.sub(r"[_-]", "", text).lower()


def about_renames(case: Case, scan: Scan) -> tuple[set[Place], dict[Place, list[str]]]:
    """The lines flagged for the case's fields, and the new text of the edits on each line."""
    flagged: set[Place] = set()
    edits: dict[Place, list[str]] = {}
    for finding in scan.findings:
        renames = (finding.get("extensions") or {}).get("renames", [])
        fields = {it["old"] for it in renames if it.get("new")} or words(finding["key"]) & case.old_names
        if not fields & case.old_names:
            continue
        places = set(map(place_of, finding["locations"] + edits_of(finding)))
        if fields - case.old_names:
            places = {
                it for it in places if any(letters(old) in letters(scan.line(it)) for old in case.old_names)
            }
        flagged |= places & set(map(place_of, finding["locations"]))
        for edit in edits_of(finding):
            if place_of(edit) in places:
                edits.setdefault(place_of(edit), []).append(edit["new"])
    return flagged, edits


def score_renames(case: Case, scan: Scan) -> Score:
    def matches(place: Place, texts: list[str]) -> bool:
        sites = [site for site in case.sites if site.place == place]
        spelt_alike = all(words(text) & {site.new for site in sites} for text in texts)
        return spelt_alike and len(texts) <= sum(site.times for site in sites)

    def is_scored(place: Place) -> bool:
        return place not in case.unscored and not scan.is_generated(place.path)

    all_flagged, all_edits = about_renames(case, scan)
    flagged = set(filter(is_scored, all_flagged))
    edits = {place: texts for place, texts in all_edits.items() if is_scored(place)}
    theirs = {site.place for site in case.sites}
    right = {place for place, texts in edits.items() if matches(place, texts)}
    counts = Counter(
        cases=1,
        same=int(right == theirs == edits.keys()),
        incomplete=int(bool(right) and right == edits.keys() != theirs),
        silent=int(not all_flagged and not scan.skipped),
        lines=len(theirs),
        flagged=len(flagged),
        flagged_right=len(flagged & theirs),
        edited=len(edits),
        edited_right=len(right),
    )
    faults = {
        "missed": theirs - flagged,
        "not edited": (theirs & flagged) - edits.keys(),
        "wrongly flagged": flagged - theirs,
        "wrongly edited": edits.keys() - right,
    }
    return Score(counts, faults)


def is_repaired(site: Site, scan: Scan, edits: Iterable[Json]) -> bool:
    """Whether the edits bring their new text to the line, and remove the old as often as they did."""

    def pattern(text: str) -> str:
        return re.sub(r"^(?=\w)|(?<=\w)$", r"\\b", re.escape(text))

    before = after = scan.line(site.place)
    spans = {(edit["column"] - 1, edit["old"], edit["new"]) for edit in edits if place_of(edit) == site.place}
    for start, old, new in sorted(spans, reverse=True):
        after = after[:start] + new + after[start + len(old) :]
    old, new = pattern(site.old), pattern(site.new)
    # The old name may stay as a variable's, as in `{ new: old }`.
    rest = after if site.new in site.old else re.sub(rf"{new}(\W?\s*:\s*{old})?", " ", after)
    removed = len(re.findall(old, before)) - len(re.findall(old, rest))
    return after != before and bool(re.search(new, after)) and removed >= site.times


def score_change(case: Case, scan: Scan, mirrors: Mirrors) -> Score:
    def around(site: Site) -> set[Place]:
        reach = 5 if case.kind == "required" else 2
        lines = filter(None, (site.place.line, site.call_line))
        return {
            Place(site.place.path, near) for line in lines for near in range(line - reach, line + reach + 1)
        }

    edits = [edit for finding in scan.findings for edit in edits_of(finding)]
    cited = set(map(place_of, edits + [it for finding in scan.findings for it in finding["locations"]]))
    theirs = {site.place for site in case.sites}
    missed = {site.place for site in case.sites if cited.isdisjoint(around(site))}
    cited -= case.unscored
    stray = cited.difference(*map(around, case.sites))
    stray = stray.difference(*(mirrors.near_diff(case, path) for path in {place.path for place in stray}))
    mechanical = case.kind in MECHANICAL_KINDS
    unrepaired = {site.place for site in case.sites if mechanical and not is_repaired(site, scan, edits)}
    counts = Counter(
        cases=1,
        located=int(len(missed) * 5 <= len(theirs)),
        silent=int(missed == theirs and not scan.skipped),
        cited=len(cited),
        stray=len(stray),
        mechanical=int(mechanical),
        repaired=int(mechanical and not unrepaired),
    )
    return Score(counts, {"missed": missed, "not repaired": unrepaired - missed, "stray": stray})
