"""Installs Inspect Evals and its image, once, in a cache folder."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs

from pytest_ifevalcode.core.hashing import digest
from pytest_ifevalcode.core.jobs import Toolchain
from pytest_ifevalcode.sandbox.toolchains import install, toolchain_home

PYPI = ("inspect-evals[ifevalcode]==0.26.0", "inspect-ai==0.3.298", "openai")
# Its Dockerfile takes the newest, and TypeScript 7 turns `strict` on under its flags.
TYPESCRIPT, NODE_TYPES = "typescript@5.9", "@types/node@22"
COMPOSE = Toolchain("compose", conda=("docker-compose",))
FOLDER = platformdirs.user_cache_path("ifevalcode") / f"inspect-{digest(PYPI, TYPESCRIPT)[:12]}"
# In place of its `FROM python:3.10-slim`, so that nothing has to be pulled.
BASE_STEPS = """\
FROM {image}
RUN apt-get update && apt-get install -y python3-venv ca-certificates && python3 -m venv /opt/venv
COPY ca.pem /ca.pem
ENV PATH=/opt/venv/bin:$PATH {trust}
"""


def _run(*command: str | Path) -> None:
    done = subprocess.run(command, cwd=FOLDER, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if done.returncode:
        sys.exit(f"cannot set up Inspect: {command[0]} said\n{done.stdout.decode()[-3000:]}")


def provide(script: str = "evaluate.py") -> list[str]:
    """The command that runs this script of ours in its environment."""
    if missing := [program for program in ("docker", "uv") if not shutil.which(program)]:
        sys.exit(f"Inspect needs {' and '.join(missing)}")
    install([COMPOSE], print)
    if not (FOLDER / "installed").exists():
        print(f"installing Inspect in {FOLDER} (first use only)", flush=True)
        for name in ("cli-plugins", "image"):
            (FOLDER / name).mkdir(parents=True, exist_ok=True)
        _run("uv", "venv", "--clear", "--python", sys.executable, "venv")
        _run("uv", "pip", "install", "--compile-bytecode", "--python", "venv", *PYPI)
        compose = toolchain_home() / COMPOSE.folder / "bin/docker-compose"
        shutil.copy(compose, FOLDER / "cli-plugins")
        (FOLDER / "installed").touch()
    return [
        "env",
        f"PATH={FOLDER}/venv/bin:{os.environ['PATH']}",
        f"DOCKER_CONFIG={FOLDER}",
        *("python", "-P", str(Path(__file__).with_name(script))),
    ]


def provide_image(base_image: str) -> Path:
    """Builds its Dockerfile on `base_image`. Returns its Compose file, pointed at the result."""
    steps = (_task() / "Dockerfile").read_text().partition("\n")[2]
    steps = steps.replace("-g typescript", f"-g {TYPESCRIPT}").replace("@types/node", NODE_TYPES)
    return provide_own_image(base_image, steps, FOLDER / "image")


def provide_own_image(base_image: str, steps: str, context: Path) -> Path:
    """Returns IFEvalCode's Compose file, pointed at an image that is built in `context`."""
    bundle = os.environ.get("SSL_CERT_FILE")
    trust = "PIP_CERT=/ca.pem NODE_EXTRA_CA_CERTS=/ca.pem" if bundle else ""
    dockerfile = BASE_STEPS.format(image=base_image, trust=trust) + steps
    tag = f"ifevalcode-inspect:{digest(dockerfile)[:12]}"
    print(f"building Inspect's image on {base_image}", flush=True)
    (context / "Dockerfile").write_text(dockerfile)
    (context / "ca.pem").write_bytes(Path(bundle).read_bytes() if bundle else b"")
    _run("docker", "build", "--network=host", "--tag", tag, context)
    compose = (_task() / "compose.yaml").read_text()
    path = context / "compose.yaml"
    path.write_text(compose.replace("build: .", f"image: {tag}\n    x-local: true"))
    return path


def _task() -> Path:
    [task] = FOLDER.glob("venv/lib/*/site-packages/inspect_evals/ifevalcode")
    return task
