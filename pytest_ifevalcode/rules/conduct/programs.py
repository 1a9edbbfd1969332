"""The programs of a record as a tree, in which each has the one that started it as its parent."""

from collections.abc import Iterable, Iterator, Sequence

from ...core.activity import Program
from .launching import process_chain, program_name
from .patterns import TEST_RUNNERS, matches_any


def name_of(program: Program) -> str:
    return program_name(program.words[0])


def runs(program: Program, patterns: Sequence[str]) -> bool:
    """Tell whether the program was found, and is one of these commands or interprets one."""
    return program.found and matches_any(process_chain(program.words), patterns)


def runs_or_calls(program: Program, patterns: Sequence[str]) -> bool:
    """Whether the program runs one of the commands, or calls such a test runner as a library."""
    if program.calls_runner and matches_any([program.calls_runner.split()], patterns):
        return True
    return runs(program, patterns)


class ProcessTree:
    """Programs in the order of their starts. A program is known by the moment that it started."""

    def __init__(self, programs: Iterable[Program]) -> None:
        self.programs = list(programs)
        self._by_start = {program.started: program for program in self.programs}
        self._within_tests: set[int] = set()
        tests: set[int] = set()
        for program in self.programs:
            if program.parent in tests:
                self._within_tests.add(program.started)
                tests.add(program.started)
            elif runs(program, TEST_RUNNERS):
                tests.add(program.started)

    def ancestors(self, program: Program) -> Iterator[Program]:
        """Yield its parent first."""
        while program.parent in self._by_start and program.parent < program.started:
            program = self._by_start[program.parent]
            yield program

    def descendants(self, ancestor: Program) -> list[Program]:
        family = {ancestor.started}
        descendants = []
        for program in self.programs:
            if program.parent in family:
                family.add(program.started)
                descendants.append(program)
        return descendants

    def is_within_tests(self, program: Program) -> bool:
        """Tell whether a test runner started it, so that it is the work of the project's tests."""
        return program.started in self._within_tests

    def is_part_of_git(self, program: Program) -> bool:
        """Tell whether git ran this itself, as `git stash` runs `git reset --hard`."""
        parent = self._by_start.get(program.parent)
        return parent is not None and name_of(parent) == name_of(program) == "git"
