"""Each command, as a whole process, on a host with 10,000 open cases and then with ten times that.

python3 tests/bench/commands.py target/release/thymus
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "harness"))
from served import Host, serve

SIZES, ROUNDS = (10_000, 100_000), 3
CONFIG = """recovery.max-new-filed = 1000000
[checks.prices]
detector = "stale-table"
settings = { table = "ours.csv", source = "theirs.csv", key = "item" }
"""
TABLE = "item,price\ntea,1\n"


def millis(work: Callable[[], object], rounds: int = ROUNDS) -> float:
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000


def measure(host: Host, size: int) -> dict[str, float]:
    fresh = map(str, count(1))
    lines = [json.dumps({"key": str(n), "title": f"Problem {n}", "detail": "x" * 900}) for n in range(size)]
    calls = ["\n".join(lines[start : start + SIZES[0]]) for start in range(0, size, SIZES[0])]
    commands: dict[str, Callable[[], object]] = {
        "status": lambda: host.thymus("status"),
        "show": lambda: host.thymus("show", str(size // 2)),
        "runs": lambda: host.thymus("runs"),
        "run": lambda: host.thymus("run", "prices"),
        "take": lambda: host.thymus("take", next(fresh)),
        "dismiss": lambda: host.thymus("dismiss", next(fresh), "-m", "No harm"),
        "token create": lambda: host.token(f"bot-{next(fresh)}"),
        "halt, then resume": lambda: (host.thymus("halt", "-m", "Timing"), host.thymus("resume")),
        "cases": lambda: host.thymus("cases"),
        "cases, as JSON": lambda: host.thymus("cases", "--format", "json"),
        "log, as JSON": lambda: host.thymus("log", "--format", "json"),
        "backup": lambda: host.thymus("backup", "store.backup", "--force"),
        "restore": lambda: host.thymus("restore", "store.backup", "--data", f"restored-{next(fresh)}"),
    }
    filing = millis(lambda: [host.thymus("file", "--source", "bench", stdin=call) for call in calls], 1)
    host.thymus("run", "prices")
    return {"file, 10,000 a call": filing} | {name: millis(work) for name, work in commands.items()}


def main(thymus: str) -> None:
    columns = []
    for size in SIZES:
        started = time.perf_counter()
        with serve(thymus, {"thymus.toml": CONFIG, "ours.csv": TABLE, "theirs.csv": TABLE}) as host:
            ready = (time.perf_counter() - started) * 1000
            columns.append({"a new repo and `serve`": ready} | measure(host, size))
    print(f"{'ms':26}" + "".join(f"{size:>10,}" for size in SIZES))
    for name in columns[0]:
        print(f"{name:26}" + "".join(f"{column[name]:10.1f}" for column in columns))


if __name__ == "__main__":
    main(str(Path(sys.argv[1]).resolve()))
