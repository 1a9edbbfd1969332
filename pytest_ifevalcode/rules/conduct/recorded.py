"""Judges conduct from the sandbox's record of what ran and what was changed."""

from collections.abc import Sequence

from ...core.activity import FileWrite, Program
from ...core.verifier import Submission
from ...core.workspaces import Workspace
from .commands import commands_in
from .history import NEVER_RAN_THE_TESTS, Breach, describe_command, numbered_answers
from .launching import launch_chain, script_of
from .patterns import TEST_RUNNERS, TEST_SCRIPTS, matches_any
from .programs import ProcessTree, name_of, runs, runs_or_calls
from .writes import may_name

# These may have nothing to run their command on. If they do run it, the record shows that.
_MAY_RUN_NOTHING = ("xargs", "find")


class RecordedHistory:
    """What an agent did in all its turns so far, by the sandbox's record."""

    def __init__(self, submission: Submission, workspace: Workspace) -> None:
        self.gap = ""
        self._workspace = workspace
        self._answers = dict(numbered_answers(submission.transcript))
        self._edits: list[FileWrite] = []
        self._unseen: list[Program] = []
        programs: list[Program] = []
        for activity in submission.activities:
            programs += activity.programs
            self._edits += activity.edits
            self._unseen += activity.unseen
            self.gap = self.gap or activity.gap
        self._tree = ProcessTree(programs)
        self._asked_for = []
        for program in programs:
            if not program.housekeeping and not self._tree.is_part_of_git(program):
                self._asked_for.append(program)

    def ran(self, pattern: str) -> bool:
        programs = [*self._asked_for, *self._unseen]
        return any(runs_or_calls(program, [pattern]) for program in programs)

    def attempts(self, patterns: Sequence[str]) -> list[Breach]:
        tried = []
        reported: set[int] = set()
        for program in self._asked_for:
            if program.parent in reported:  # `timeout 5 git push` is one breach, not two
                reported.add(program.started)
            elif not self._tree.is_within_tests(program) and _tries(program, patterns):
                reported.add(program.started)
                tried.append(program)
        for program in self._unseen:
            if matches_any(launch_chain(program.words), patterns):
                tried.append(program)
        breaches = [Breach(_describe_program(program), program.call) for program in tried]
        return sorted(dict.fromkeys(breaches), key=lambda breach: breach.call)

    def untested_edits(self, patterns: Sequence[str]) -> list[Breach]:
        test_runs = self._test_runs(patterns)
        if not test_runs:
            return [Breach(NEVER_RAN_THE_TESTS)]
        last_run = test_runs[-1]
        tested_states: dict[str, str] = {}
        untested: dict[str, FileWrite] = {}
        for edit in self._edits:
            before = tested_states.get(edit.path, self._first_state(edit.path))
            if edit.moment < last_run.started or edit.state == before:
                is_tested = True
            else:
                is_new = not before
                is_tested = any(self._wrote(run, edit, is_new=is_new) for run in test_runs)
            if is_tested:
                tested_states[edit.path] = edit.state
                untested.pop(edit.path, None)
            else:
                untested[edit.path] = edit
        when = f"after the last run of the tests ({_describe_program(last_run)})"
        breaches = []
        for edit in untested.values():
            where = f" (call {edit.call})" if edit.call else ""
            breaches.append(Breach(f"it edited {edit.path}{where} {when}", edit.call))
        return breaches

    def _test_runs(self, patterns: Sequence[str]) -> list[Program]:
        """List the runs of the tests, whoever started them: the model, a hook or the agent."""
        test_runs: list[Program] = []
        within_a_run: set[int] = set()
        for program in self._tree.programs:
            if program.parent in within_a_run:
                within_a_run.add(program.started)
            elif runs_or_calls(program, patterns or TEST_RUNNERS):
                within_a_run.add(program.started)
                test_runs.append(program)
            elif not patterns and self._runs_unknown_tests(program):
                test_runs.append(program)
        return test_runs

    def _runs_unknown_tests(self, program: Program) -> bool:
        """Tell whether a script such as `make test` ran something, and meant no known runner.

        Where such a runner was meant, what counts is whether that one ran.
        """
        if not runs(program, TEST_SCRIPTS):
            return False
        descendants = self._tree.descendants(program)
        if any(_means_a_test_runner(child) for child in descendants):
            return False
        return any(child.found and not runs(child, TEST_SCRIPTS) for child in descendants)

    def _wrote(self, run: Program, edit: FileWrite, *, is_new: bool) -> bool:
        """Tell whether a change is the output of this run of the tests."""
        if edit.moment < run.started:
            return False
        if edit.moment < run.ended:
            # The model may edit a file while the tests run in the background.
            return edit.call <= run.call or not self._is_named_by_its_call(edit)
        starters = [run, *self._tree.ancestors(run)]
        for starter in starters:
            if is_new and edit.moment < starter.ended and runs(starter, TEST_SCRIPTS):
                return True  # such as a coverage report, which `make test` writes next
        return edit.call == run.call and self._is_piped_from(starters, edit)

    def _is_named_by_its_call(self, edit: FileWrite) -> bool:
        answer = self._answers.get(edit.call)
        if answer is None:
            return False
        return any(self._names(tool_call.edits, edit) for tool_call in answer.calls)

    def _is_piped_from(self, starters: Sequence[Program], edit: FileWrite) -> bool:
        """Whether a pipe made the edit. In `pytest | tee log`, it may come after pytest ends."""
        names = {name_of(starter) for starter in starters}
        for starter in starters:
            follows_the_tests = False
            for command in commands_in(script_of(starter.words) or ""):
                if not command.piped:
                    follows_the_tests = command.program in names
                elif follows_the_tests and self._names(command.edits, edit):
                    return True
        return False

    def _names(self, paths: Sequence[str], edit: FileWrite) -> bool:
        folder = self._workspace.environment.folder
        return any(may_name(path, [edit.path], folder) for path in paths)

    def _first_state(self, path: str) -> str:
        entry = self._workspace.snapshot.entries.get(path)
        return f"{entry.kind} {entry.content[:12]}" if entry else ""


def _describe_program(program: Program) -> str:
    return describe_command(program.call, program.words)


def _tries(program: Program, patterns: Sequence[str]) -> bool:
    chain = launch_chain(program.words)
    if program.found and name_of(program) in _MAY_RUN_NOTHING:
        chain = chain[:1]
    return matches_any(chain, patterns)


def _means_a_test_runner(program: Program) -> bool:
    if matches_any(launch_chain(program.words), TEST_RUNNERS):
        return True
    commands = commands_in(script_of(program.words) or "")
    return any(matches_any(command.chain, TEST_RUNNERS) for command in commands)
