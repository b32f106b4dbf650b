"""The example detector in Python beside the same one in Rust, each searching 10,000 files.

It times the whole of `thymus scan`, with the components already compiled. One file in 100 has a finding.

    cargo build --release && python3 tests/bench/languages.py target/release/thymus [LANGUAGE...]
"""

import json
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

FILES, LINES, ROUNDS = 10_000, 80, 21
EXAMPLE = Path(__file__).resolve().parents[2] / "sdk/example"


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None: ...


def write_repo(repo: Path) -> int:
    pick = random.Random(1)
    words = ["install", "the", "package", "acme", "version", "1.4", "déjà", "with", "npm", "and", "run", "it"]
    size = 0
    for number in range(FILES):
        lines = [" ".join(pick.choices(words, k=10)) for _ in range(LINES)]
        if number % 100 == 0:
            lines[pick.randrange(LINES)] = "npm install acme@1.4.2"
        path = repo / f"part-{number // 100}/page-{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        size += path.write_bytes("\n".join(lines).encode())
    return size


def scan(thymus: Path, language: str, repo: Path) -> float:
    started = time.perf_counter()
    done = subprocess.run([thymus, "scan", language, "--format", "json"], cwd=repo, capture_output=True)
    seconds = time.perf_counter() - started
    assert done.returncode == 1, done.stderr.decode()
    assert len(json.loads(done.stdout)["runs"][0]["findings"]) == FILES // 100
    return seconds


def main(thymus: Path, languages: list[str], scratch: Path) -> None:
    (scratch / "latest").write_text("2.1.0")
    registry = ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=str(scratch)))
    threading.Thread(target=registry.serve_forever, daemon=True).start()
    origin, repo, config = f"http://127.0.0.1:{registry.server_port}", scratch / "repo", ""
    size = write_repo(repo)
    for language in languages:
        shutil.copytree(EXAMPLE / language, scratch / language)
        subprocess.run([thymus, "detector", "build", scratch / language], check=True)
        config += f"""
            [checks.{language}]
            detector = "../{language}/detector.wasm"
            allow.http = ["{origin}"]
            settings = {{ package = "acme", latest = "{origin}/latest" }}
        """
    (repo / "thymus.toml").write_text(config)

    # The languages take turns, so that noise falls on all alike. The first round compiles.
    rounds = [[scan(thymus, language, repo) for language in languages] for _ in range(ROUNDS + 1)][1:]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    print(f"{FILES} files, {size / 1e6:.0f} MB, median of {ROUNDS} scans")
    for language, median in zip(languages, medians, strict=True):
        print(f"{language:<12}{median * 1000:7.1f} ms  {median / medians[0]:.2f} times {languages[0]}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="thymus-bench-") as folder:
        main(Path(sys.argv[1]).resolve(), sys.argv[2:] or ["rust", "python"], Path(folder))
