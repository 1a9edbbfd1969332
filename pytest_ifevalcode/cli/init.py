"""`ifevalcode init`: a working set of files to start from."""

from __future__ import annotations

import json
from importlib import metadata, resources

from ..core.errors import InputError
from .invocation import OK, Invocation

_FILES = {
    "samples.yaml": "evals/samples.yaml",
    "rules.yaml": "evals/rules.yaml",
    "workflow.yml": ".github/workflows/ifevalcode.yml",
}
_NEXT = """
Check the samples against their own references{where}:

  pytest --ifevalcode-model=reference --ifevalcode-dataset=evals/samples.yaml \
--ifevalcode-rules=evals/rules.yaml --ifevalcode-fail-under=overall_accuracy=100

Then name your model in place of 'reference'. The workflow's first lines say what it needs."""


def _source() -> str:
    """What pip would install this very version from on another machine, if that is known."""
    installed = next(iter(metadata.distributions(name="pytest-ifevalcode")), None)
    origin = json.loads((installed and installed.read_text("direct_url.json")) or "{}")
    if (vcs := origin.get("vcs_info")) and origin["url"].startswith("https://"):
        return f"{vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"
    return ""


def init(invocation: Invocation) -> int:
    for source, name in _FILES.items():
        path = invocation.arguments.folder / name
        content = (resources.files("pytest_ifevalcode") / "starter" / "init" / source).read_bytes()
        content = content.replace(b'SOURCE: ""', f"SOURCE: {json.dumps(_source())}".encode())
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.exists() or path.is_symlink():
                print(f"Kept {path}, which exists")
            else:
                path.write_bytes(content)
                print(f"Wrote {path}")
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None
    folder = invocation.arguments.folder
    print(_NEXT.format(where=f", from {folder}" if folder.parts else ""))
    return OK
