"""Runs a linter on an edit, under the team's settings and not the answer's."""

from __future__ import annotations

import functools
import posixpath
import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

from ...core.errors import FatalFault, Fault
from ...core.hashing import digest
from ...core.jobs import Job, Outcome, Sandbox, Toolchain
from ...core.snapshots import Snapshot
from ...core.verifier import Context
from ...languages import LANGUAGES
from ...languages.proof import tool_fault
from ...languages.suffixes import file_for, suffixes_of
from ...repos.testing.declarations import is_named_like_test
from ...sandbox.tools import toolchains_of, tools_toolchain
from ..edit import Edit
from ..edit_rule import EditRule, matcher
from ..findings import Finding
from ..switches import disarmed, is_settings

_SECONDS = 300
_KEPT_BYTES = 2**23
_MOST_PROBED_FILES = 3
# Settings in JavaScript import their plugins from the folder that they are in.
_LINK_MODULES = "[ -e node_modules ] || ln -s @{{{}}}/node_modules .\n"
_PRELUDE = "pwd -P >&97; PATH=$PATH:$PWD/node_modules/.bin\n"


@dataclass(frozen=True)
class State:
    """The files at one moment, as they differ from the repository's."""

    files: Mapping[str, bytes | None]
    subjects: Sequence[str]
    """Those that the linter is given."""


@dataclass(frozen=True, kw_only=True)
class Linter(EditRule):
    tools: Sequence[str] = ()
    inputs: Sequence[tuple[str, str]] = ()
    """The team's files, each as its path and its text."""
    globs: Sequence[str] = ()
    suppressions: Sequence[str] = ()
    """Words that switch it off in a comment, besides those of `switch`."""

    @property
    @abstractmethod
    def title(self) -> str: ...

    @property
    @abstractmethod
    def switch(self) -> str:
        """Matches the comments that switch it off."""

    @abstractmethod
    def compare(self, edit: Edit, sandbox: Sandbox) -> list[Finding]:
        """What is found after the edit, and was not before it."""

    @abstractmethod
    def require_working(self, samples: Mapping[str, bytes], sandbox: Sandbox) -> None:
        """Raises `Fault` unless it works on these files, which are not an answer's."""

    def reads(self, path: str, text: str) -> bool:
        return not self.workspace or self._chosen(path)

    def is_settings(self, path: str) -> bool:
        return is_settings(path, inputs=dict(self.inputs))

    def find(self, edit: Edit, sandbox: Sandbox) -> list[Finding]:
        if self.workspace:
            edit = Edit({p: each for p, each in edit.files.items() if not self.is_settings(p)})
        guarded = disarmed(edit, "|".join([self.switch, *map(re.escape, self.suppressions)]))
        if (findings := self.compare(guarded, sandbox)) or guarded.files == edit.files:
            return findings
        return self.compare(edit, sandbox)  # the comment itself may be what it forbids

    def before(self, edit: Edit, found: Sequence[Finding]) -> State:
        """With the other files in which something was `found`, as by way of a new import."""
        assert self.workspace
        old = [each for each in edit.revisions if each.old_path]
        others = {each.path for each in found} & self.workspace.snapshot.entries.keys()
        return State(
            {each.old_path: edit.files[each.old_path].before for each in old},
            [each.old_path for each in old if self.reads(each.old_path, each.old_text)]
            + sorted(others - edit.files.keys()),
        )

    def after(self, edit: Edit) -> State:
        return State(
            {path: change.after for path, change in edit.files.items()},
            [each.path for each in edit.written if self.reads(each.path, each.text)],
        )

    def run(
        self,
        script: str,
        state: State,
        sandbox: Sandbox,
        environment: Mapping[str, str] | None = None,
    ) -> Outcome:
        """The subjects are the script's arguments. Its output has paths from the root."""
        own = self.own_toolchains
        links = "".join(_LINK_MODULES.format(each.name) for each in own if each.npm)
        job = Job(
            ["bash", "-c", links + _PRELUDE + script, self.title, *map(argument, state.subjects)],
            own,
            {**state.files, **dict(self.inputs)},
            seconds=_SECONDS,
            tool=True,
            kept_output=_KEPT_BYTES,
            environment={"NO_COLOR": "1", **(environment or {})},
            workspace=self.workspace,
        )
        outcome = sandbox.run(job)
        root = outcome.report.partition(b"\n")[0]
        if outcome.exceeded or not root:
            raise tool_fault(self.title, outcome)
        prefix = re.compile(rb"(?<![\w./-])%s/" % re.escape(root))
        stdout, stderr = (prefix.sub(b"", each) for each in (outcome.stdout, outcome.stderr))
        return replace(outcome, stdout=stdout, stderr=stderr)

    def teams_file(self, path: str) -> bytes | None:
        """Return one of the rule's inputs, or else the repository's file before the edit."""
        inputs = dict(self.inputs)
        if path in inputs:
            return inputs[path].encode()
        return self.workspace.snapshot.read(path) if self.workspace else None

    @property
    def own_toolchains(self) -> list[Toolchain]:
        return [tools_toolchain(self.tools)] if self.tools else []

    @property
    def toolchains(self) -> Sequence[Toolchain]:
        return [*self.own_toolchains, *(toolchains_of(self.workspace) if self.workspace else ())]

    def probe(self, context: Context) -> None:
        try:
            self.require_working(self._samples(), context.sandbox)
        except Fault as fault:
            raise FatalFault(f"the rule {self.title} does not work: {fault}") from None

    @property
    def probed_as(self) -> Hashable:
        rule = replace(self, entry_points=()).fingerprint
        if not self.workspace:
            return rule
        return rule, self.workspace.environment_hash, _settings(self.workspace.snapshot)

    def _chosen(self, path: str) -> bool:
        return _matcher(tuple(self.globs))(path)

    def _samples(self) -> dict[str, bytes]:
        """A few of the repository's own files, from different folders, or else a blank one."""
        snapshot = self.workspace.snapshot if self.workspace else Snapshot()
        suffixes = Counter(posixpath.splitext(path)[1] for path in snapshot.paths)
        known = [each for each in suffixes_of(self.language) if each in suffixes]
        usual = known or [suffix for suffix, _ in suffixes.most_common(1)]

        def unfitness(path: str) -> tuple[bool, bool, bool, int]:
            foreign = posixpath.splitext(path)[1] not in usual
            is_test = is_named_like_test(path)
            return foreign, is_test, "/" not in path or path[0] == ".", path.count("/")

        found: dict[str, tuple[str, bytes]] = {}
        for path in sorted(snapshot.paths, key=unfitness):
            if len(found) == _MOST_PROBED_FILES or (found and unfitness(path)[0]):
                break
            folder = posixpath.dirname(path)
            if folder not in found and self.reads(path, "") and not self.is_settings(path):
                found[folder] = path, snapshot.read(path) or b""
        return dict(found.values()) or self.blank(self.language)

    def blank(self, language: str) -> dict[str, bytes]:
        code = LANGUAGES[language].blank if language in LANGUAGES else ""
        return {file_for(code, language): f"{code}\n".encode()}


def argument(path: str) -> str:
    """So that no name is taken for an option, or for a file of options."""
    return path if path[0].isalnum() and "=" not in path else f"./{path}"


_matcher = functools.cache(matcher)


@functools.cache
def _settings(snapshot: Snapshot) -> str:
    return digest({path: entry for path, entry in snapshot.entries.items() if is_settings(path)})
