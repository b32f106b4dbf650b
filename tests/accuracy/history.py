"""Takes a case's app, specs and diff out of the projects' git history."""

import json
import os
import re
import subprocess
from functools import reduce
from pathlib import Path
from typing import Any

from cases import Case, Place

REFERENCED_FILE = re.compile(r"""\$ref\W+?([\w./-]+\.(?:json|ya?ml))""")


class Mirrors:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()

    def git(self, repo: str, *arguments: str, stdin: bytes = b"") -> bytes:
        """Clones the repository if it is not there yet."""
        mirror = self.folder / repo.replace("/", "+") / "repo"
        if not mirror.exists():
            subprocess.run(
                ["git", "clone", "--quiet", "--bare", f"https://github.com/{repo}", mirror], check=True
            )
        return subprocess.check_output(["git", "-C", mirror, *arguments], input=stdin)

    def write(self, repo: str, commit: str, paths: list[str], into: Path) -> list[Path]:
        """Writes the plain files under these paths as they are stored, which `git archive` would not."""
        listing = self.git(repo, "ls-tree", "-r", "-z", commit, "--", *paths).decode()
        blobs = re.findall(r"100\d+ blob (\w+)\t([^\0]+)", listing)
        request = "".join(f"{blob}\n" for blob, _ in blobs).encode()
        rest, written = memoryview(self.git(repo, "cat-file", "--batch", stdin=request)), []
        for _, name in blobs:
            header = bytes(rest[:128]).partition(b"\n")[0]
            rest = rest[len(header) + 1 :]
            if header.endswith(b"missing"):
                continue
            if ".." in Path(name).parts:
                raise ValueError(f"{repo} has a path that leads outside it: {name}")
            size, file = int(header.split()[2]), into / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(rest[:size])
            rest = rest[size + 1 :]
            written.append(file)
        return written

    def write_spec(self, repo: str, commit: str, path: str, into: Path) -> Path:
        """Writes a spec with the files that it refers to, and returns its root."""
        if "*" in path:
            self.write(repo, commit, [os.path.dirname(path)], into / "parts")
            parts = (json.loads(part.read_bytes()) for part in sorted((into / "parts").glob(path)))
            (into / "openapi.json").write_text(json.dumps(reduce(merged, parts), indent=2))
            return into / "openapi.json"
        asked, wanted = set[str](), {path}
        while wanted:
            asked |= wanted
            wanted = {
                os.path.relpath(file.parent / target, into)
                for file in self.write(repo, commit, sorted(wanted), into)
                for target in REFERENCED_FILE.findall(file.read_text(errors="replace"))
                if not target.startswith("/")
            } - asked
        return into / path

    def lay_out(self, case: Case, root: Path) -> None:
        """Makes a repo that holds the app before the change, both specs, and a check of them."""
        self.write(case.app.repo, case.app.before, case.folders, root)
        spec, current = (
            self.write_spec(case.api.repo, commit, case.spec, root / folder).relative_to(root)
            for commit, folder in ((case.api.before, "spec-before"), (case.api.after, "spec-after"))
        )
        settings = f"spec = '{spec}', current = '{current}', apps = '{case.subject}'"
        (root / "thymus.toml").write_text(
            f"[checks.api]\ndetector = 'api-drift'\nsettings = {{ {settings} }}\n"
        )
        subprocess.run(["git", "init", "--quiet", root], check=True)
        # A client may ignore the folder that its spec is in, and a detector reads only what git would track.
        subprocess.run(["git", "add", "--force", "spec-before", "spec-after"], cwd=root, check=True)

    def near_diff(self, case: Case, path: str) -> set[Place]:
        """The lines of a file that the developers' diff shows, with its three lines of context."""
        repo, before, after = case.app
        diff = self.git(repo, "diff-tree", "--unified=3", before, after, "--", f":(literal){path}")
        hunks = re.findall(rb"^@@ -(\d+),?(\d*) ", diff, re.MULTILINE)
        return {Place(path, int(first) + step) for first, count in hunks for step in range(int(count or 1))}


def merged(first: Any, second: Any) -> Any:
    if not (isinstance(first, dict) and isinstance(second, dict)):
        return second
    return first | {key: merged(first.get(key), value) for key, value in second.items()}
