"""A fresh sandboxed run beside a fresh Extism instance and call.

Both guests are Rust with WASI, compiled beforehand. Each parses its JSON settings and returns a report
that names one subject. Extism is called through its C API, with none of its Python wrapper.

    pip install extism && rustup target add wasm32-wasip1 && python3 tests/bench/sandbox.py
"""

import json
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from extism.extism import CompiledPlugin, extism_version  # type: ignore
from extism_sys import ffi, lib  # type: ignore

MANIFEST = """
[package]
name = "peer"
edition = "2024"
[lib]
crate-type = ["cdylib"]
[dependencies]
extism-pdk = "1"
serde = { version = "1", features = ["derive"] }
[profile.release]
strip = true
"""

SOURCE = """
use extism_pdk::*;

#[derive(serde::Deserialize)]
pub struct Settings { findings: u32 }

#[derive(serde::Serialize)]
pub struct Report { findings: Vec<u32>, examined: Vec<String> }

#[plugin_fn]
pub fn run(Json(settings): Json<Settings>) -> FnResult<Json<Report>> {
    Ok(Json(Report { findings: (0..settings.findings).collect(), examined: vec![".".into()] }))
}
"""


def build_peer() -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        (root / "src").mkdir()
        (root / "src/lib.rs").write_text(SOURCE)
        (root / "Cargo.toml").write_text(MANIFEST)
        build = "cargo build --quiet --release --target wasm32-wasip1 --target-dir out"
        subprocess.run(build.split(), cwd=root, check=True)
        return (root / "out/wasm32-wasip1/release/peer.wasm").read_bytes()


def extism_micros(module: bytes) -> float:
    compiled = CompiledPlugin(module, wasi=True, functions=[])
    settings, error = b'{"findings":0}', ffi.new("char**")
    took = []
    for _ in range(5000):
        start = time.perf_counter()
        plugin = lib.extism_plugin_new_from_compiled(compiled.pointer, error)
        lib.extism_plugin_call(plugin, b"run", settings, len(settings))
        data = lib.extism_plugin_output_data(plugin)
        report = ffi.buffer(data, lib.extism_plugin_output_length(plugin))[:]
        lib.extism_plugin_free(plugin)
        took.append(time.perf_counter() - start)
        assert json.loads(report) == {"findings": [], "examined": ["."]}
    return statistics.median(took) * 1e6


def main() -> None:
    bench = "cargo bench --quiet --bench sandbox"
    figures = subprocess.check_output(bench.split(), cwd=Path(__file__).parent, text=True)
    ours = float(re.findall(r"fresh run: ([\d.]+) us", figures)[0])
    theirs = extism_micros(build_peer())
    print(figures, end="")
    print(f"Extism {extism_version()}, fresh instance and call: {theirs:.1f} us")
    print(f"a fresh run is {theirs / ours:.1f} times as fast")


if __name__ == "__main__":
    main()
