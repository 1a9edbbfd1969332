"""What a recipe is, and the view of a project from which one is proposed."""

import datetime
import json
import re
import shlex
import tomllib
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ...core.errors import InputError

TESTS = "{tests}"
REPORT = "report.xml"


@dataclass(frozen=True)
class Recipe:
    """A sample's fields of the same names."""

    language: str = ""
    tools: Sequence[str] = ()
    setup: str = ""
    run: str = ""
    """With `TESTS` for a sample's test files, where the runner takes files."""
    report: str = ""
    services: Sequence[str] = ()

    def fields(self) -> dict[str, Any]:
        """Return the fields that are not empty, for a sample that runs the whole suite."""
        whole_suite = asdict(replace(self, run=self.command([])))
        return {name: value for name, value in whole_suite.items() if value}

    def command(self, tests: Sequence[str]) -> str:
        quoted = shlex.join(f"./{path}" if path[0] in "-@" else path for path in tests)
        # Within the user's own quotes, ours would be taken literally.
        placeholder = rf"""( ?)(["']?){re.escape(TESTS)}\2"""
        return re.sub(placeholder, lambda match: match[1] + quoted if quoted else "", self.run)


@dataclass(frozen=True)
class Project:
    paths: Collection[str]
    read: Callable[[str], bytes | None]
    date: datetime.date | None = None
    """The day of the commit. Without one, the project is taken as it is today."""

    def text(self, path: str) -> str:
        content = self.read(path) if path in self.paths else None
        return (content or b"").decode("utf-8-sig", "replace")

    def table(self, path: str, *keys: str) -> dict[str, Any]:
        """Of a JSON or TOML file. It is empty if the file has no table there."""
        parse = json.loads if path.endswith(".json") else tomllib.loads
        try:
            found = parse(self.text(path))
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}: it cannot be read: {error}") from None
        for key in keys:
            found = found.get(key) if isinstance(found, dict) else None
        return found if isinstance(found, dict) else {}


def project_in(folder: Path) -> Project:
    """As it is now. A proposal looks no deeper than this."""
    inner_manifests = [f"{'*/' * depth}pyproject.toml" for depth in (1, 2, 3, 4)]
    paths: set[str] = set()
    for pattern in ("*", "test*/*", "requirements/*", *inner_manifests):
        files = [path for path in folder.glob(pattern) if path.is_file()]
        paths.update(path.relative_to(folder).as_posix() for path in files)
    return Project(paths, lambda path: (folder / path).read_bytes())
