#!/usr/bin/env bash
# Times a warm `scan` of the example, and of 100 and 1,000 copies of its apps.
# Usage: tests/bench/scan.sh [BINARY]. Needs hyperfine and python3.
set -euo pipefail

thymus=$(realpath "${1:-target/release/thymus}")
example=$(realpath "$(dirname "$0")/../example")
scratch=$(mktemp -d)
export THYMUS_CACHE_DIR=$scratch/cache

exec 3< <(exec python3 -u - "$example/api" <<'PY'
import sys
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

class Api(SimpleHTTPRequestHandler):
    def translate_path(self, path: str) -> str:
        return sys.argv[1] + path.partition("?")[0] + ".json"

    def log_message(self, *_: object) -> None:
        pass

server = ThreadingHTTPServer(("127.0.0.1", 0), Api)
print(server.server_port)
server.serve_forever()
PY
)
api=$!
trap 'kill "$api"; rm -rf "$scratch"' EXIT
read -r port <&3

cp -R "$example/repo" "$scratch/repo"
cd "$scratch/repo"
git init --quiet
sed "s|https://api.invoicing.example|http://127.0.0.1:$port|" "$example/repo/thymus.toml" > thymus.toml

time_scan() {
    local name=$1 code=0
    shift
    "$thymus" scan "$@" > "$scratch/output" || code=$?
    if [ "$code" != 1 ]; then
        cat "$scratch/output"
        echo "the scan exited $code, and not 1, so its time would mean nothing" >&2
        exit 1
    fi
    hyperfine --shell=none --ignore-failure --min-runs 5 --command-name "$name" "'$thymus' scan $*" 2> /dev/null
}

time_scan "the example"
apps=(apps/*)
copies=1
for total in 100 1000; do
    for (( ; copies * ${#apps[@]} < total; copies++ )); do
        for app in "${apps[@]}"; do cp -R "$app" "$app-$copies"; done
    done
    time_scan "api-drift on $total apps" api
done
