"""Takes a test's name apart, and finds the file of a test whose report names none."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator

from .declarations import declared_tests
from .results import TestResult

NO_CASES = "[NOTSET]"
"""The case that pytest reports as skipped for a test that has none."""

# A UUID, a date, a time, an address or a hash, a timestamp, and the line of a Rust doctest.
_CHANGING = re.compile(
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d(\.\d+)?"
    r"|\b0x[0-9a-f]{8,}|\b[0-9a-f]{32,}|\b\d{10,}(\.\d+)?|(?<=\(line )\d+"
)
# A case of pytest or JUnit, and a subtest of Go.
_CASE = re.compile(r"(?P<test>[^\[]*[\w)])(?P<case>\[.*\])", re.DOTALL)
_SUBTEST = re.compile(r"(?P<test>.*?::(?:Test|Fuzz)\w*)(?P<case>/.*)", re.DOTALL)


def stable_name(name: str) -> str:
    """Return the name with a star for each part that plainly differs between runs."""
    return _CHANGING.sub("*", name)


def split_case(name: str) -> tuple[str, str]:
    """Return the name of the test, and the part that names one of its cases, if it has one."""
    match = _CASE.fullmatch(name) or _SUBTEST.fullmatch(name)
    if not match:
        return name, ""
    return match["test"], match["case"]


def case_of(name: str) -> str:
    _, case = split_case(name)
    return case


def without_case(name: str) -> str:
    test, _ = split_case(name)
    return test


def title_of(name: str) -> str:
    """Return the name without its class, package or case."""
    return without_case(name).split("::", 1)[-1]


def name_words(text: str) -> set[str]:
    """Return the words of a name or a file. Go writes an underscore for a space in a name."""
    return set(re.findall(r"[^\W_]+", text))


def endings(name: str) -> Iterator[str]:
    """Yield what a declaration may call this test, as runners put its suites' names first."""
    whole = name.split("::", 1)[-1]
    bare = re.sub(r"\([\w, \[\].]*\)$", "", title_of(name))
    for title in dict.fromkeys([whole, bare]):
        yield title
        for separator in re.finditer(r" |::", title):
            yield title[separator.end() :]


class Locator:
    """Finds the file that holds a test, for the code that learns what a sample expects."""

    def __init__(
        self, paths: Collection[str], opened: Collection[str], text: Callable[[str], str]
    ) -> None:
        self._paths = set(paths)
        self._by_module: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            if path.endswith((".py", ".java", ".kt")):
                parts = posixpath.splitext(path)[0].split("/")
                for start in range(len(parts)):
                    self._by_module[".".join(parts[start:])].append(path)
        self._by_title: dict[str, set[str]] = defaultdict(set)
        for path in opened:
            for declaration in declared_tests(path, text(path)):
                self._by_title[declaration.title].add(path)

    def files_of(self, result: TestResult) -> set[str]:
        """Return several if the report leaves a doubt, and none if nothing tells."""
        owner = result.name.partition("::")[0]
        for path in (result.file, owner):
            if path in self._paths:
                return {path}
        module = owner.partition("$")[0] if "::" in result.name or result.is_a_file else ""
        while module:
            if len(self._by_module.get(module, ())) == 1:
                return set(self._by_module[module])
            module = module.rpartition(".")[0]
        return self.files_declaring(result)

    def files_declaring(self, result: TestResult) -> set[str]:
        """Return the files that spell out a test of this title."""
        for title in endings(result.name):
            if title in self._by_title:
                return self._by_title[title]
        return set()
