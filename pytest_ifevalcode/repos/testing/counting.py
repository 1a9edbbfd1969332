"""Decides which of an answer's changes are in the workspace when its tests run."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...core.snapshots import Snapshot
from ...core.verifier import FileChange
from .declarations import is_named_like_test, text_of
from .inline import with_old_tests
from .mentions import is_code
from .names import name_words, title_of
from .protection import is_hook, runner_overrides, scripts_in
from .results import TestResult
from .roles import Observation, Roles
from .trials import Suite

Files = dict[str, bytes | None]


@dataclass(frozen=True)
class Task:
    """What is known of a repository sample before any run."""

    suite: Suite
    snapshot: Snapshot
    reference: Mapping[str, FileChange] | None
    prompt: str = ""

    def roles(self, changes: Mapping[str, FileChange], observation: Observation) -> Roles:
        return Roles(self.snapshot, changes, self.suite.hidden, self.reference or {}, observation)

    def changes_that_count(
        self, changes: Mapping[str, FileChange], observation: Observation
    ) -> Files:
        """Return the changes less those to the tests, to what they load, and to their runner."""
        roles = self.roles(changes, observation)
        dropped = {*self.suite.hidden.paths, self.suite.report or ""}
        if observation.runner_starts:
            steers = runner_overrides(changes, self.snapshot, self.suite.run)
            dropped |= steers - set(self.reference or {})
        scripts = scripts_in(self.suite.run)
        counted = {}
        for path, change in changes.items():
            if path in dropped or is_hook(path):
                continue
            is_new_or_broken = change.before is None or not observation.runner_starts
            is_wanted = (path in scripts and is_new_or_broken) or self._is_asked_for(path, roles)
            if is_wanted or not roles.belongs_to_tests(path):
                counted[path] = change.after
        return counted

    def _is_asked_for(self, path: str, roles: Roles) -> bool:
        """Whether the prompt asks for a change to this file.

        With no reference, only the prompt can tell that what looks like a helper is the task.
        """
        if self.reference is not None or path not in self.prompt:
            return False
        return not is_named_like_test(path) and not roles.holds_tests(path)

    def may_be_old(self, result: TestResult) -> bool:
        """Tell whether a result may be an old test's, and not a new one's or a whole file's."""
        title = name_words(title_of(result.name))
        for path in filter(is_code, self.suite.hidden.paths):
            is_hidden = title <= name_words(text_of(self.suite.hidden.read(path)))
            if is_hidden and result.file in ("", path):
                old_words = name_words(text_of(self.snapshot.read(path)))
                return not result.is_a_file and title <= old_words
        return not result.is_a_file

    def old_tests(self, observation: Observation) -> list[str]:
        """Return the repository's own files of tests that the command runs."""
        opened_code = [path for path in observation.opened or () if is_code(path)]
        return observation.holders or [path for path in opened_code if is_named_like_test(path)]

    def with_old_inline_tests(self, files: Files) -> Files:
        """Put back the old tests that stand in source files, such as doctests.

        Only a reference can tell an old test that still holds from one that the task ends.
        """
        if self.reference is None:
            return files
        restored = dict(files)
        for path, content in files.items():
            before = self.snapshot.read(path)
            reference = self.reference[path].after if path in self.reference else before
            if before and reference and content:
                restored[path] = with_old_tests(path, before, reference, content)
        return restored
