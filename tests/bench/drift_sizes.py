"""fixture-drift and stale-description at a usual size and at ten times that, on made-up repos.

One fixture in ten has an old key, and one app in ten has a stale README.

    python3 tests/bench/drift_sizes.py target/release/thymus
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from drift import median, timed

CONFIG = """[checks.fixture-drift]
detector = "fixture-drift"
settings = { spec = "openapi.json", fixtures = "fixtures/*.json" }

[checks.stale-description]
detector = "stale-description"
settings = { spec = "openapi.json", apps = "apps/*" }
"""
RESOURCES = [
    f"{a}{b}"
    for a in ("bank", "card", "loan", "cash", "bond")
    for b in ("book", "note", "plan", "slip", "form")
]
FIXTURES, APPS, FILES_PER_APP = 200, 20, 50


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def fields(resource: str) -> list[str]:
    return [
        "id",
        *(f"{resource}_{word}" for word in ("title", "owner", "state", "total", "memo", "zone", "tag")),
    ]


def build(root: Path, scale: int) -> None:
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    write(root / "thymus.toml", CONFIG)
    schemas = {
        it: {"required": fields(it), "properties": {name: {"type": "string"} for name in fields(it)}}
        for it in RESOURCES
    }
    paths = {
        f"/{it}s": {"get": {"responses": {"200": {"schema": {"$ref": f"#/definitions/{it}"}}}}}
        for it in RESOURCES
    }
    write(root / "openapi.json", json.dumps({"swagger": "2.0", "paths": paths, "definitions": schemas}))
    for number in range(FIXTURES * scale):
        rows = [
            {name: f"value {row}" for name in fields(RESOURCES[number % len(RESOURCES)])} for row in range(20)
        ]
        text = json.dumps(rows, indent=2)
        write(root / f"fixtures/{number}.json", text if number % 10 else text.replace("_title", "Title"))
    filler = "".join(f"export const step{line} = (value) => value + {line};\n" for line in range(80))
    for number in range(APPS * scale):
        resource = RESOURCES[number % len(RESOURCES)]
        claimed = resource if number % 10 else RESOURCES[(number + 1) % len(RESOURCES)]
        write(
            root / f"apps/{number}/README.md",
            f"# App\n\nLists {claimed}s.\n\n## Use\n\n" + "Run it and wait.\n\n" * 40,
        )
        for file in range(FILES_PER_APP):
            write(
                root / f"apps/{number}/src/{file}.js",
                filler + ("" if file % 10 else f"await api.get('/{resource}s');\n"),
            )


def main() -> None:
    thymus = str(Path(sys.argv[1]).resolve())
    for scale in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder)
            build(root, scale)
            for check, count in (("fixture-drift", FIXTURES * scale), ("stale-description", APPS * scale)):
                scan = [thymus, "scan", check, "--format", "json"]
                run = json.loads(subprocess.run(scan, cwd=root, capture_output=True, check=False).stdout)[
                    "runs"
                ][0]
                if (len(run["examined"]), len(run["findings"])) != (count, count // 10):
                    raise SystemExit(
                        f"{check} examined {len(run['examined'])} and found {len(run['findings'])}"
                    )
                median(f"{check}, {count}", [timed(scan, root, 1) for _ in range(5)])


if __name__ == "__main__":
    main()
