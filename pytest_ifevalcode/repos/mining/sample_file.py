"""The file that mining adds to. It is only ever appended to, so a user's edits stay."""

import contextlib
import json
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from ...core.contents import Executable
from ...core.errors import InputError
from ...data.rows import read_rows
from ...data.storage import require_writable
from ...data.text import read_text
from .drafts import SampleDraft, folder_of
from .history import MINED, Commit

_YAML = (".yaml", ".yml")


class SampleFile:
    """Beside it is a log of the commits that were tried, from which mining resumes."""

    def __init__(self, path: Path, repository: Path) -> None:
        if path.suffix.lower() not in (*_YAML, ".jsonl"):
            raise InputError(f"--save: {path}: its name must end in .yaml or .jsonl")
        require_writable(path)
        self.path = path
        self.log = path.parent / MINED / f"{path.name}.log"
        self.repo = Path(os.path.relpath(repository.resolve(), path.parent.resolve())).as_posix()
        self.mined: set[str] = set()
        """The ids that its mined samples were given."""
        self._ids: set[str] = set()
        rows = read_rows(path) if path.exists() else ()
        for row in rows:
            self._ids.add(str(row.get("id")))
            reference = Path(str(row.get("reference"))).parts
            if len(reference) > 1 and reference[0] == MINED:
                self.mined.add(reference[1])
        self.defaults = self._defaults()
        self._tried: dict[str, Any] = {}
        if not path.exists():
            self.log.unlink(missing_ok=True)
        elif self.log.exists():
            for line in read_text(self.log).split("\n"):
                with contextlib.suppress(ValueError, KeyError, TypeError):  # such as one cut off
                    entry = json.loads(line)
                    self._tried[entry["commit"]] = entry

    def is_settled(self, commit: Commit, options: str) -> bool:
        """Whether the commit need not be tried again.

        It was kept, even if the user has since removed it; or dropped under these options.
        """
        tried = self._tried.get(commit.hash, {})
        is_here = commit.id in self.mined or commit.id in self._ids
        return is_here or bool(tried.get("kept")) or tried.get("options") == options

    def add(self, commit: Commit, draft: SampleDraft) -> None:
        sample = {}
        for name, value in {"id": commit.id, "repo": self.repo, **draft.sample}.items():
            # Empty text stands for none, in spite of a default. Tags are the user's to give.
            cancels_default = name in self.defaults and name != "tags"
            if value != self.defaults.get(name) and (value or cancels_default):
                sample[name] = value
        try:
            write_files(draft, self.path.parent)
        except OSError as error:
            raise InputError(f"cannot write beside {self.path}: {error}") from None
        _append(self.path, self._addition(sample))
        self.mined.add(commit.id)
        self.note(commit, kept=commit.id, left_out="\n".join(draft.left_out))

    def note(self, commit: Commit, **facts: str) -> None:
        entry = {"commit": commit.hash, "subject": commit.subject, **facts}
        if self._tried.get(commit.hash) != entry:
            _append(self.path, "")  # without the file, the next run would start afresh
            _append(self.log, json.dumps(entry) + "\n")

    def _defaults(self) -> Mapping[str, Any]:
        """The defaults that hold at its end. Finding them also shows that it can be appended to."""
        with tempfile.TemporaryDirectory(prefix="ifevalcode-") as folder:
            copy = Path(folder, self.path.name)
            _append(copy, self._text())
            _append(copy, self._addition({"id": folder}))
            with contextlib.suppress(InputError):
                *_, last = read_rows(copy)
                if last.get("id") == folder:
                    return {name: value for name, value in last.values.items() if name != "id"}
        raise InputError(f"{self.path}: a sample cannot be added at its end; name another file")

    def _text(self) -> str:
        return read_text(self.path) if self.path.exists() else ""

    def _addition(self, sample: Mapping[str, Any]) -> str:
        if self.path.suffix.lower() not in _YAML:
            return json.dumps(sample) + "\n"
        text = self._text()
        return ("\n" if text.strip() else "") + _as_next_entry(text, as_yaml([sample]))


def _as_next_entry(text: str, entry: str) -> str:
    """Format an entry to go on with the file's last list, or else as a document of its own."""
    try:
        documents = list(yaml.compose_all(text, yaml.CBaseLoader))
    except yaml.YAMLError:  # the user is in the middle of an edit
        return f"---\n{entry}"
    last = documents[-1] if documents else None
    if isinstance(last, yaml.MappingNode) and last.value and not last.flow_style:
        key, last_value = last.value[-1]
        last = last_value if key.value == "samples" else last
    if isinstance(last, yaml.SequenceNode) and not last.flow_style:
        indent = " " * last.start_mark.column
        return re.sub(r"(?m)^(?=.)", indent, entry)
    return entry if last is None else f"---\n{entry}"


class _Dumper(yaml.SafeDumper):
    def represent_data(self, data: Any) -> yaml.Node:
        if isinstance(data, str) and "\n" in data:
            return self.represent_scalar("tag:yaml.org,2002:str", data, "|")
        if isinstance(data, list) and all(isinstance(entry, str) for entry in data):
            return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=True)
        return super().represent_data(data)


def as_yaml(value: object) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**20)


def write_files(draft: SampleDraft, beside: Path) -> None:
    """Whole or not at all. A folder that is there may hold the user's edits, and stays."""
    folder = beside / folder_of(draft.sample["id"])
    if folder.exists():
        return
    unfinished = folder.with_name(f".{uuid.uuid4().hex}")
    try:
        for name, content in draft.files.items():
            (unfinished / name).parent.mkdir(parents=True, exist_ok=True)
            (unfinished / name).write_bytes(content)
            if isinstance(content, Executable):
                (unfinished / name).chmod(0o755)
        unfinished.rename(folder)
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)


def _append(path: Path, text: str) -> None:
    """Append text on a line of its own, in one write, so that Ctrl-C cannot split it."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b") as file:
            file.seek(max(file.tell() - 1, 0))
            is_open = text and file.read(1) not in (b"", b"\n")
            file.write((f"\n{text}" if is_open else text).encode())
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
