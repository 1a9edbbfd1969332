"""Finds a later release of a project in a sample's environment, where an agent could read it.

A project's tools may depend on the project itself, or bundle it, as pip does with requests.
"""

import glob
import posixpath
import shlex
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ...core.errors import Fault
from ...core.jobs import Job, Sandbox
from ...languages.proof import tool_fault
from ..recipes.base import script_of
from ..testing import RepositoryTests
from ..testing.declarations import text_of
from ..testing.mentions import is_code
from .scanning import mentions

_SHORTEST_LINE = 10
# A smaller file may be like another project's by chance.
_FEWEST_LINES = 5
_MOST_BYTES_OF_MATCHES = 2**25
# This script takes the lines to look for as its input, and tests for `find` as its arguments.
# It passes over what cannot be read, as an agent could not read that either.
_SEARCH = r"""
set -eo pipefail
cat > "$TMPDIR/lines"
matches='grep -HIoZFf "$TMPDIR/lines" "$@" || [ $? = 1 ]'
for top in CONDA_PREFIX HOME PWD; do
    [ -d "${!top}" ] || continue
    (
        cd "${!top}"
        find . \( ! -readable -o -type d ! -executable \) -prune \
            -o -type f \( "$@" \) -exec bash -c "$matches" bash {} +
    ) | LC_ALL=C sort -u | sed "s,^\.,$top,"
done
"""


class Leak(NamedTuple):
    """A file that is a copy of one of the project's, with the solution in it."""

    top: str
    """The variable for the folder that `path` starts from: CONDA_PREFIX, HOME or PWD."""
    path: str
    source: str

    def __str__(self) -> str:
        return f"${self.top}/{self.path}"

    @property
    def to_delete(self) -> str:
        """As much of the project as seems to have been copied with it."""
        parts = self.path.split("/")
        if self.top == "HOME":  # later setups start from a cache here, so it must be whole or gone
            return "/".join(parts[:2])
        shared = posixpath.commonprefix([parts[::-1], self.source.split("/")[::-1]])
        return "/".join(parts[: len(parts) - len(shared) + 1])


def leaks_in(tests: RepositoryTests, sandbox: Sandbox) -> list[Leak]:
    """Search the installed and the unpacked packages for the files that the reference changes."""
    old_code = "\n".join(text_of(change.before) for change in tests.reference.values())
    solution_lines = {}
    for path, change in tests.reference.items():
        lines = _telling_lines(text_of(change.after))
        if is_code(path) and len(lines) >= _FEWEST_LINES:
            solution_lines[path] = lines
    if not solution_lines or not tests.workspace:
        return []
    leaks = []
    for (top, path), matched in _search(solution_lines, tests, sandbox).items():
        if top == "PWD" and path in tests.workspace.snapshot.entries:
            continue
        for source, lines in solution_lines.items():
            if posixpath.basename(source) != posixpath.basename(path):
                continue
            new_lines = {line for line in lines if line not in old_code}
            # Later commits will have changed some of both.
            is_a_copy = len(matched & lines) > len(lines) / 3
            if is_a_copy and len(matched & new_lines) > len(new_lines) / 2:
                leaks.append(Leak(top, path, source))
    return sorted(leaks)


def with_removals(setup: str, leaks: Sequence[Leak]) -> str:
    """Return a setup that ends by deleting these copies."""
    removals = {f'rm -rf "${leak.top}"/{shlex.quote(leak.to_delete)}' for leak in leaks}
    in_a_subshell = setup and script_of("(", setup, ")")  # it may leave the workspace's root
    return script_of(in_a_subshell, *sorted(removals))


def _telling_lines(code: str) -> set[str]:
    lines = {line.strip() for line in code.splitlines()}
    return {line for line in lines if len(line) >= _SHORTEST_LINE and not mentions(line, "import")}


def _search(
    solution_lines: dict[str, set[str]], tests: RepositoryTests, sandbox: Sandbox
) -> dict[tuple[str, str], set[str]]:
    """Return which of these files' lines each file of the same name holds."""
    names = ["-false"]
    for path in solution_lines:
        names += ["-o", "-name", glob.escape(posixpath.basename(path))]
    job = Job(
        ["bash", "-c", _SEARCH, "bash", *names],
        stdin="\n".join(set().union(*solution_lines.values())),
        seconds=300,
        tool=True,
        kept_output=_MOST_BYTES_OF_MATCHES,
        workspace=tests.workspace,
    )
    outcome = sandbox.run(job)
    if outcome.exceeded or len(outcome.stdout) > _MOST_BYTES_OF_MATCHES:
        limit = outcome.exceeded or "output"
        raise Fault(f"the search for a later release of the project went past the {limit} limit")
    if outcome.exit_code:
        raise tool_fault("the search for a later release of the project", outcome)
    matched = defaultdict(set)
    for match in text_of(outcome.stdout).split("\n"):
        file, _, line = match.partition("\0")
        top, _, path = file.partition("/")
        matched[top, path].add(line)
    return matched
