"""A whole api-drift scan of 100 apps, beside the ast-grep CLI only searching them for the renamed names.

The apps are copies of those in APPS, each source file made distinct. Neither side has cached results;
Thymus has compiled its detector once beforehand. The same work is then timed as a host's run, on ten times as
many apps, and with 50,000 of their files as one app under the default limits.

    pip install ast-grep-cli
    python3 tests/bench/drift.py target/release/thymus APPS SPEC-BEFORE SPEC-AFTER
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "harness"))
from served import serve_folder

CONFIG = """[checks.api]
detector = "api-drift"
mode = "observe"
settings = { spec = "before.yaml", current = "after.yaml", apps = "apps/*" }
"""
LARGE_APP_FILES = 50_000
SCRIPTS = {".js", ".jsx", ".ts", ".tsx"}


def add_apps(root: Path, originals: list[Path], numbers: range) -> None:
    for number in numbers:

        def copy(source: str, target: str, number: int = number) -> None:
            if Path(source).suffix in SCRIPTS:
                Path(target).write_bytes(Path(source).read_bytes() + f"\n// {number}\n".encode())
            else:
                shutil.copyfile(source, target)

        original = originals[number % len(originals)]
        ignore = shutil.ignore_patterns(".git", "node_modules")
        target = root / f"apps/{number:04}"
        shutil.copytree(original, target, symlinks=True, ignore=ignore, copy_function=copy)
    # Otherwise the kernel writes them out while a scan is being timed.
    os.sync()


def keep_apps(root: Path, files: int) -> int:
    """Keeps the first apps that have this many files between them, and says how many they have."""
    kept = 0
    for app in sorted((root / "apps").iterdir()):
        if kept < files:
            kept += sum(len(names) for _, _, names in os.walk(app))
        else:
            shutil.rmtree(app)
    return kept


def timed(command: list[str], root: Path, code: int) -> tuple[float, float]:
    """Seconds by the clock, and seconds of CPU."""
    before, start = os.times(), time.perf_counter()
    done = subprocess.run(command, cwd=root, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    took, after = time.perf_counter() - start, os.times()
    if done.returncode != code:
        raise SystemExit(f"{command[0]} exited {done.returncode}: {done.stderr.decode()}")
    return took, after.children_user + after.children_system - before.children_user - before.children_system


def median(label: str, times: list[tuple[float, float]]) -> float:
    clock, cpu = (statistics.median(column) for column in zip(*times, strict=True))
    print(f"{label:28} {clock:7.3f} s  ({cpu:.3f} s of CPU)")
    return clock


def hosts_runs(thymus: str, root: Path, runs: int) -> list[tuple[float, float]]:
    with serve_folder(thymus, root) as host:

        def run() -> tuple[float, float]:
            before, start = host.cpu_seconds(), time.perf_counter()
            host.thymus("run", "api", codes=(1,))
            return time.perf_counter() - start, host.cpu_seconds() - before

        # The first makes the snapshot and opens the cases.
        return [run() for _ in range(runs + 1)][1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("thymus", "apps", "before", "after"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--count", type=int, default=100)
    args = parser.parse_args()
    originals = sorted(path for path in args.apps.iterdir() if path.is_dir())
    scan = [str(args.thymus.resolve()), "scan", "--format", "json"]

    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        subprocess.run(["git", "init", "-q"], cwd=root, check=True)
        (root / "thymus.toml").write_text(CONFIG)
        shutil.copyfile(args.before, root / "before.yaml")
        shutil.copyfile(args.after, root / "after.yaml")
        add_apps(root, originals, range(args.count))

        first = subprocess.run(scan, cwd=root, capture_output=True, check=False)
        findings = json.loads(first.stdout)["runs"][0]["findings"]
        names = sorted({rename["old"] for finding in findings for rename in finding["extensions"]["renames"]})
        places = sum(len(finding["locations"]) for finding in findings)
        print(f"{len(findings)} findings, {places} places; names: {', '.join(names)}")
        rule = {"kind": "property_identifier", "regex": f"^({'|'.join(names)})$"}
        languages = ("JavaScript", "TypeScript", "Tsx")
        rules = [json.dumps({"id": it, "language": it, "rule": rule}) for it in languages]
        search = ["ast-grep", "scan", "--json=stream", "--inline-rules", "\n---\n".join(rules), "apps"]

        pairs = [(timed(scan, root, 1), timed(search, root, 0)) for _ in range(args.runs)]
        ours = median(f"thymus scan, {args.count} apps", [pair[0] for pair in pairs])
        theirs = median(f"ast-grep, {args.count} apps", [pair[1] for pair in pairs])
        (root / "thymus.toml").write_text(CONFIG + 'allow.http = ["https://api.example.com"]\n')
        median("the same with `allow.http`", [timed(scan, root, 1) for _ in range(args.runs)])
        median("the same as a host's run", hosts_runs(scan[0], root, args.runs))
        add_apps(root, originals, range(args.count, 10 * args.count))
        tenfold = median(
            f"thymus scan, {10 * args.count} apps", [timed(scan, root, 1) for _ in range(args.runs)]
        )
        (root / "thymus.toml").write_text(CONFIG.replace("apps/*", "apps"))
        files = keep_apps(root, LARGE_APP_FILES)
        median(f"one app of {files} files", [timed(scan, root, 1)])
        print(f"{ours / theirs:.2f} of ast-grep's time")
        print(f"ten times the apps take {tenfold / ours:.1f} times as long")


if __name__ == "__main__":
    main()
