"""The README's first commands, on a machine that has nothing: python -m perf.first_run [uv] [pip]

Each runs as the README prints it, in a new clone, with empty caches for us, pip, uv and npm.
"""

from __future__ import annotations

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from .timing import timed

ROOT = Path(__file__).parents[1]


def first_run(installer: str) -> None:
    readme = (ROOT / "README.md").read_text("utf-8")
    commands = re.findall(r"^.*--ifevalcode-model=reference.*$", readme, re.MULTILINE)
    command = next(each for each in commands if ("uv " in each) == (installer == "uv"))
    with tempfile.TemporaryDirectory() as name:
        clone, cache = Path(name, "clone"), Path(name, "cache")
        subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
        empty = ["env", "-u", "VIRTUAL_ENV", f"XDG_CACHE_HOME={cache}"]
        empty += [f"{each}_DIR={cache}/{each}" for each in ("PIP_CACHE", "UV_CACHE")]
        run = timed([*empty, f"npm_config_cache={cache}/npm", "bash", "-c", command], clone)
        kept = int(subprocess.check_output(["du", "-s", "-B1", cache / "ifevalcode"]).split()[0])
    outcome = re.findall(r"\d+ passed.*? in [\d.]+s", run.output)[-1]
    print(
        f"With {installer}: {run.wall:.0f} s, with {run.cpu:.0f} s of CPU ({outcome}); "
        f"our cache folder holds {kept / 1e9:.2f} GB",
        flush=True,
    )


if __name__ == "__main__":
    for each in sys.argv[1:] or ("uv", "pip"):
        first_run(each)
