"""Python packages for scripts, kept under target/."""

import os
import subprocess
import sys
from pathlib import Path

TOOLS = Path(__file__).resolve().parents[2] / "target/script-tools"


def require(*packages: str) -> None:
    """Installs them, and starts the script again in the environment that has them."""
    if Path(sys.prefix).resolve() != TOOLS.resolve():
        if not TOOLS.exists():
            subprocess.run([sys.executable, "-m", "venv", TOOLS], check=True)
        pip = [TOOLS / "bin/pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, *packages], check=True)
        os.execv(TOOLS / "bin/python", [TOOLS / "bin/python", *sys.argv])
