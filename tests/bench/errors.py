"""A storm of errors by OTLP over HTTP, at 100,000 and at ten times that. Linux only, for memory and CPU time.

Each error is about 1 KB and has its own ids. Requests are made beforehand, and sent on 4 connections.

    python3 tests/bench/errors.py target/release/thymus
"""

import os
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "harness"))
from served import serve, wait_for

CONFIG = '[checks.errors]\ndetector = "error-watch"\nallow.events = ["shop"]\nmax-new-cases = 1000\n'
BATCH, CONNECTIONS = 1000, 4
LIBRARY = "".join(
    f'  File "/usr/lib/python3.11/site-packages/web/layer{n}.py", line {n}, in call\n'
    "    return self.next(request)\n"
    for n in range(8)
)


def field(number: int, value: bytes) -> bytes:
    """One protobuf field that has a length."""
    length, rest = bytearray(), len(value)
    while rest > 127:
        length.append(rest & 127 | 128)
        rest >>= 7
    return bytes([number << 3 | 2, *length, rest]) + value


def attribute(number: int, key: str, text: str) -> bytes:
    return field(number, field(1, key.encode()) + field(2, field(1, text.encode())))


def record(number: int, kinds: int) -> bytes:
    message, kind = f"order {number} of {os.urandom(16).hex()} has no lines", number % kinds
    frame = f'  File "/srv/shop/cart{kind}.py", line 2, in total\n    return lines[0]\n'
    stack = f"Traceback (most recent call last):\n{LIBRARY}{frame}IndexError: {message}"
    parts = {"type": "IndexError", "message": message, "stacktrace": stack}
    attributes = b"".join(attribute(6, f"exception.{key}", text) for key, text in parts.items())
    return field(2, attributes + field(10, os.urandom(8)))


def request(start: int, kinds: int) -> bytes:
    records = b"".join(record(number, kinds) for number in range(start, start + BATCH))
    return field(1, field(1, attribute(1, "service.name", "shop")) + field(2, records))


def storm(thymus: str, count: int, kinds: int) -> None:
    # The larger storms send the first 100,000 again.
    bodies = [request(start, kinds) for start in range(0, 100_000, BATCH)] * (count // 100_000)
    files = {f"shop/cart{kind}.py": "def total(lines):\n    return lines[0]\n" for kind in range(kinds)}
    with serve(thymus, {"thymus.toml": CONFIG, **files}) as host:
        host.thymus("run", "errors")
        headers = {"authorization": f"Bearer {host.token('shop')}", "content-type": "application/x-protobuf"}

        def send(share: int) -> None:
            connection = HTTPConnection(host.url.removeprefix("http://"))
            for body in bodies[share::CONNECTIONS]:
                connection.request("POST", "/v1/logs", body, headers)
                reply = connection.getresponse()
                assert (reply.status, reply.read()) == (200, b"")

        def counted() -> bool:
            last = host.cases("shop")[-1:]
            return any(
                host.json("show", it["id"])["finding"]["extensions"]["count"] == count / kinds for it in last
            )

        cpu, start = host.cpu_seconds(), time.perf_counter()
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            list(pool.map(send, range(CONNECTIONS)))
        stored = time.perf_counter() - start
        wait_for("every error to be counted", counted)
        grouped, cpu = time.perf_counter() - start, host.cpu_seconds() - cpu
        assert len(host.json("cases", "--all")["cases"]) == kinds
        [peak] = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{host.pid}/status").read_text())
        print(
            f"{count:9,} errors, {kinds:3} cases: {count / stored:7,.0f} a second to disk; all counted in "
            f"{grouped:.1f} s ({cpu:.1f} s of CPU); peak memory {int(peak) >> 10} MiB"
        )


if __name__ == "__main__":
    for count, kinds in [(100_000, 1), (1_000_000, 1), (100_000, 500)]:
        storm(str(Path(sys.argv[1]).resolve()), count, kinds)
