"""Runs a linter on an edit, under the team's settings and not the answer's."""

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
from ...languages.proof import tool_fault
from ...languages.suffixes import file_for, suffixes_of
from ...repos.testing.declarations import is_named_like_test
from ...sandbox.tools import toolchains_of, tools_toolchain
from ..edit import Edit, matcher
from ..findings import Finding
from ..switches import disarm, is_settings
from ..verdicts import blank_code
from ..verifier import FilesVerifier

_SECONDS = 300
_MOST_OLD_BYTES = 2**23
_KEPT_BYTES = 2 * _MOST_OLD_BYTES
_MOST_PROBED_FILES = 3
# Settings in JavaScript import their plugins from the folder that they are in.
_LINK_MODULES = "[ -e node_modules ] || ln -s @{{{}}}/node_modules .\n"
# The folder is reported, so that it can be taken out of the paths in the linter's output.
_PRELUDE = "pwd -P >&97; PATH=$PATH:$PWD/node_modules/.bin\n"
# Outside a repository, a job's files are all executable, which a linter may object to.
_RESET_MODES = 'for file; do [ "$(head -c 2 "$file")" = "#!" ] || chmod a-x "$file"; done\n'


@dataclass(frozen=True)
class LintInput:
    """What one run of a linter sees, either before the edit or after it."""

    files: Mapping[str, bytes | None]
    """Those that differ from the repository's."""
    subjects: Sequence[str]
    """The paths that the linter is given."""
    is_answer: bool = False
    """Whether the files hold the edit. If not, any trouble is the team's."""


@dataclass(frozen=True, kw_only=True)
class Linter(FilesVerifier):
    """What `CommandLinter` and `KnownLinter` share: which files to give, and how to run."""

    name: str
    tools: Sequence[str] = ()
    inputs: Sequence[tuple[str, str]] = ()
    """The team's files, each as its path and its text."""
    globs: Sequence[str] = ()
    suppressions: Sequence[str] = ()
    """Words that switch it off in a comment, besides those of `switch`."""

    @property
    @abstractmethod
    def switch(self) -> str:
        """Matches the comments that switch it off."""

    @abstractmethod
    def compare(self, edit: Edit, sandbox: Sandbox) -> list[Finding]:
        """Return what is found after the edit, and was not before it."""

    @abstractmethod
    def require_working(self, samples: Mapping[str, bytes], sandbox: Sandbox) -> None:
        """Try the linter on files that are not an answer's. Raises `Fault` unless it works."""

    def reads(self, path: str, text: str) -> bool:
        """Say whether the linter is given this file."""
        return not self.workspace or _matcher(tuple(self.globs))(path)

    def is_settings(self, path: str) -> bool:
        return is_settings(path, inputs=dict(self.inputs))

    def find(self, edit: Edit, sandbox: Sandbox) -> list[Finding]:
        if self.workspace:
            paths = [path for path in edit.files if not self.is_settings(path)]
            edit = Edit({path: edit.files[path] for path in paths})
        switches = [self.switch] + [re.escape(word) for word in self.suppressions]
        disarmed = disarm(edit, "|".join(switches))
        findings = self.compare(disarmed, sandbox)
        if findings or disarmed.files == edit.files:
            return findings
        return self.compare(edit, sandbox)  # the comment itself may be what it forbids

    def before(self, edit: Edit, findings: Sequence[Finding]) -> LintInput:
        """Return the old files, and others that have `findings`, as an importer may."""
        assert self.workspace
        old = [revision for revision in edit.revisions if revision.old_path]
        files = {file.old_path: edit.files[file.old_path].before for file in old}
        subjects = [file.old_path for file in old if self.reads(file.old_path, file.old_text)]
        reported = {finding.path for finding in findings} & self.workspace.snapshot.entries.keys()
        return LintInput(files, subjects + sorted(reported - edit.files.keys()))

    def after(self, edit: Edit) -> LintInput:
        files = {path: change.after for path, change in edit.files.items()}
        subjects = [file.path for file in edit.written if self.reads(file.path, file.text)]
        return LintInput(files, subjects, is_answer=True)

    def run(
        self,
        script: str,
        lint_input: LintInput,
        sandbox: Sandbox,
        environment: Mapping[str, str] | None = None,
    ) -> Outcome:
        """Run a script with the subjects as arguments. Its output has paths from the root."""
        if not self.workspace:
            script = _RESET_MODES + script
        toolchains = self.own_toolchains
        links = "".join(_LINK_MODULES.format(tool.name) for tool in toolchains if tool.npm)
        arguments = [argument(path) for path in lint_input.subjects]
        job = Job(
            ["bash", "-c", links + _PRELUDE + script, self.name, *arguments],
            toolchains,
            {**lint_input.files, **dict(self.inputs)},
            seconds=_SECONDS,
            tool=True,
            kept_output=_KEPT_BYTES,
            environment={"NO_COLOR": "1", **(environment or {})},
            workspace=self.workspace,
        )
        outcome = sandbox.run(job)
        root = outcome.report.partition(b"\n")[0]
        if outcome.exceeded or not root:
            raise tool_fault(self.name, outcome)
        prefix = re.compile(rb"(?<![\w./-])%s/" % re.escape(root))
        stdout = prefix.sub(b"", outcome.stdout)
        stderr = prefix.sub(b"", outcome.stderr)
        return replace(outcome, stdout=stdout, stderr=stderr)

    def require_comparable(self, lint_input: LintInput, outcome: Outcome) -> None:
        """Long output loses its middle, so a new finding could hide among too many old ones."""
        size = max(len(outcome.stdout), len(outcome.stderr))
        if size > _MOST_OLD_BYTES and not lint_input.is_answer:
            raise Fault(
                f"{self.name} prints over {_MOST_OLD_BYTES // 2**20} MB before the edit, which is "
                "too much to tell old findings from new. Have it check only the changed files."
            )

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
        if not self.workspace:
            return self.own_toolchains
        return [*self.own_toolchains, *toolchains_of(self.workspace)]

    def probe(self, context: Context) -> None:
        try:
            self.require_working(self._probed_files(), context.sandbox)
        except Fault as fault:
            raise FatalFault(f"the rule {self.name} does not work: {fault}") from None

    @property
    def probed_as(self) -> Hashable:
        rule = replace(self, entry_points=()).fingerprint
        if not self.workspace:
            return rule
        return rule, self.workspace.environment_hash, _settings_hash(self.workspace.snapshot)

    def _probed_files(self) -> dict[str, bytes]:
        """Pick a few of the repository's files, from different folders, or else a blank one."""
        snapshot = self.workspace.snapshot if self.workspace else Snapshot()
        suffixes = Counter(posixpath.splitext(path)[1] for path in snapshot.paths)
        usual = [suffix for suffix in suffixes_of(self.language) if suffix in suffixes]
        if not usual:
            usual = [suffix for suffix, _ in suffixes.most_common(1)]

        def is_foreign(path: str) -> bool:
            return posixpath.splitext(path)[1] not in usual

        def unfitness(path: str) -> tuple[bool, bool, bool, int]:
            """Sort last an unusual suffix, then tests, files outside the source, and deep ones."""
            is_outside_source = "/" not in path or path.startswith(".")
            return is_foreign(path), is_named_like_test(path), is_outside_source, path.count("/")

        files: dict[str, bytes] = {}
        folders = set()
        for path in sorted(snapshot.paths, key=unfitness):
            if len(files) == _MOST_PROBED_FILES or (files and is_foreign(path)):
                break
            folder = posixpath.dirname(path)
            if folder not in folders and self.reads(path, "") and not self.is_settings(path):
                folders.add(folder)
                files[path] = snapshot.read(path) or b""
        return files or self.blank_file(self.language)

    def blank_file(self, language: str) -> dict[str, bytes]:
        code = blank_code(language)
        return {file_for(code, language): f"{code}\n".encode()}


def argument(path: str) -> str:
    """Spell a path so that it is not taken for an option, or for a file of options."""
    return path if path[0].isalnum() and "=" not in path else f"./{path}"


_matcher = functools.cache(matcher)


@functools.cache
def _settings_hash(snapshot: Snapshot) -> str:
    return digest({path: entry for path, entry in snapshot.entries.items() if is_settings(path)})
