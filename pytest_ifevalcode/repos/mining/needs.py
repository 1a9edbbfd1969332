"""Finds what a task's tests need that only its solution holds, so that a prompt has to give it.

`mine` adds these to a prompt, and `audit` reports those that a prompt lacks.
"""

import difflib
import functools
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ...core.snapshots import Snapshot
from ...core.verifier import FileChange
from ..testing.declarations import text_of
from ..testing.mentions import is_code
from . import scanning
from .scanning import WORD, added_lines, definitions_in, mentions, names_by, without_strings

_ENTRY_FILES = ("__init__", "index", "mod", "lib")
_DIRECTIVES = {"use strict", "use client", "use server"}
_PLACEHOLDER = re.compile(r"\$?\{[^{}]*\}|%(?:\(\w+\))?[\d.#+]*[a-z]|\\[nt]")
_LETTERS = re.compile(r"[^\W\d_]{3}")
# What a test compares with, as in `want := "..."` or `== "..."`.
_EXPECTED = re.compile(r"(?:\b(?:want|expect)\w* *:?=|==) *(?P<value>.*)", re.IGNORECASE)
_COLUMNS = re.compile(r"\S  +\S+ \S")
_LEAST_SHARED_WORDS = 3
_SHORTEST_TELLING_LINE = 25
_LARGEST_FILE = 500_000


@dataclass(frozen=True)
class Need:
    kind: Literal["name", "module", "place", "signature", "text", "error"]
    key: str
    """The name, or the words that a test and the solution share."""
    path: str
    wording: str
    """How a prompt gives it."""
    is_certain: bool = True
    """False if a reader of the repository may well guess it."""

    @property
    def is_private(self) -> bool:
        return self.kind != "text" and bool(re.fullmatch(r"_\w*[^\W_]", self.key))

    def is_given_by(self, prompt: str) -> bool:
        if self.kind == "text":
            return self.key in " ".join(prompt.split())
        if self.kind == "module":
            return _spells_out(prompt, self.path)
        if self.kind == "signature":
            # A parameter's name in running text tells neither its place nor its default.
            return self.wording in " ".join(prompt.split())
        is_placed = self.kind != "place" or mentions(prompt, _module_of(self.path))
        return is_placed and mentions(prompt, self.key)

    def __str__(self) -> str:
        if self.kind == "text":
            return f'the text "{self.wording}"'
        return f"`{self.wording}` in {self.path}"


@dataclass(frozen=True)
class _Usage:
    """The names in the tests' new lines."""

    used: set[str]
    """All that may well come from the solution."""
    members: set[str]
    called: set[str]
    fields: set[str]
    bare: set[str]
    """Every word that the tests do not declare."""


@dataclass(frozen=True)
class TaskChange:
    """A task's tests and its solution, each by path."""

    tests: Mapping[str, FileChange]
    sources: Mapping[str, FileChange]
    repository: Snapshot = field(default_factory=Snapshot)
    """As the task finds it. What it holds, a solver can read."""

    @functools.cached_property
    def needs(self) -> list[Need]:
        needs = [*self._places(), *self._names(), *self._texts(), *self._errors()]
        needs += self._layouts()
        return list(dict.fromkeys(needs))

    def lacking_in(self, prompt: str) -> list[Need]:
        """Return what the tests certainly need and the prompt does not give."""
        lacking: dict[str, Need] = {}
        for need in self.needs:
            if need.is_certain and not need.is_given_by(prompt):
                lacking.setdefault(need.key, need)
        return list(lacking.values())

    def quoted_in(self, text: str) -> list[str]:
        """Return the solution's own lines that a text holds, leaving out definitions."""
        flat = " ".join(text.split())
        quoted = []
        for change in self.sources.values():
            for line in added_lines(text_of(change.before), text_of(change.after)):
                code = " ".join(line.split())
                is_telling = len(without_strings(code)) >= _SHORTEST_TELLING_LINE
                is_interface = definitions_in(line) or mentions(code, "import")
                if is_telling and not is_interface and code in flat and code not in self._new_tests:
                    quoted.append(code)
        return quoted

    def new_definitions(self) -> list[str]:
        """Return the functions and types of the solution whose names no old code has."""
        old_code = self._text_of([path for path in self.repository.paths if is_code(path)])
        names: list[str] = []
        for change in self.sources.values():
            names += definitions_in(text_of(change.after))
        return [name for name in names if not mentions(old_code, name)]

    @functools.cached_property
    def _old_repository(self) -> str:
        changes = [*self.tests.values(), *self.sources.values()]
        texts = [text_of(change.before) for change in changes]
        return "\n".join([*texts, self._text_of(self.repository.paths)])

    def _text_of(self, paths: Sequence[str]) -> str:
        contents = [self.repository.read(path) or b"" for path in paths]
        return "\n".join(text_of(content) for content in contents if len(content) < _LARGEST_FILE)

    @functools.cached_property
    def _new_tests(self) -> str:
        return "\n".join(text_of(change.after) for change in self.tests.values())

    @functools.cached_property
    def _old_tests(self) -> str:
        return "\n".join(text_of(change.before) for change in self.tests.values())

    @functools.cached_property
    def _old_sources(self) -> str:
        return "\n".join(text_of(change.before) for change in self.sources.values())

    def _places(self) -> Iterator[Need]:
        """Yield the new modules, and the names that tests take from a module which lacked them."""
        imports = scanning.imports_in(self._new_tests) - scanning.imports_in(self._old_tests)
        for path, change in self.sources.items():
            module = _module_of(path)
            before = text_of(change.before)
            after = text_of(change.after)
            is_new_file = change.before is None
            for imported_from, name in sorted(imports):
                if imported_from != module or mentions(before, name) or not mentions(after, name):
                    continue
                has_moved = mentions(self._old_sources, name)
                is_obvious = len(self.sources) == 1 or _stem(path) in _ENTRY_FILES
                is_certain = has_moved or is_new_file or not is_obvious
                yield Need("place", name, path, name, is_certain)
            is_named = re.search(
                rf"(import|from|require)\b.*\b{re.escape(module)}\b", self._new_tests
            )
            if is_new_file and is_named:
                yield Need("name", module, path, "")
                # "Add a truncate function" has the module's name, but does not ask for a file.
                yield Need("module", module, path, "", is_certain=False)

    def _usage(self) -> _Usage:
        code = without_strings(self._new_tests)
        added = "\n".join(added_lines(without_strings(self._old_tests), code))
        # In Go, a plain assignment declares nothing, and may set the solution's variable.
        is_go = any(path.endswith(".go") for path in self.tests)
        local_names = {*definitions_in(self._new_tests)} | names_by(scanning.LOCAL, code)
        local_names |= names_by(scanning.GO_DECLARED if is_go else scanning.VALUE, code)

        members = names_by(scanning.MEMBER, added) & set(re.findall(r"[.:](\w+)", added))
        called = names_by(scanning.CALL, added) - (local_names - members)
        fields = names_by(scanning.FIELD, added)
        bare = _words(added) - local_names
        used = fields | names_by(scanning.MEMBER, added)
        used |= {name for _, name in scanning.imports_in(self._new_tests)}
        used = (used - local_names) | members | called
        return _Usage(used, members, called, fields, bare)

    def _names(self) -> Iterator[Need]:
        usage = self._usage()
        for path, change in self.sources.items():
            if not is_code(path):
                continue
            new_text = text_of(change.after)
            old = definitions_in(text_of(change.before))
            new = definitions_in(new_text)
            source = without_strings(new_text)
            old_code = without_strings(text_of(change.before))
            values = names_by(scanning.VALUE, source) | names_by(scanning.FIELD, source)
            for name, signatures in new.items():
                values |= _words(" ".join(signatures)) & usage.fields
                changed = [
                    signature for signature in signatures if signature not in old.get(name, ())
                ]
                if name in usage.called and _takes_more(changed, old.get(name, [])):
                    parameters = changed[-1]
                    result_type = scanning.result_type_of(name, parameters, path, new_text)
                    wording = name + parameters + result_type
                    yield Need("signature", name, path, wording, is_certain=False)
            values -= names_by(scanning.LOCAL, source) - usage.members
            used_here = (new.keys() | values) & usage.used
            used_here |= _shared_with_package(path, source, new.keys()) & usage.bare
            for name in sorted(used_here):
                if mentions(old_code, name):
                    continue
                is_unknown = not mentions(self._old_repository, name)
                if is_unknown or (name in new and not mentions(self._old_tests, name)):
                    yield Need("name", name, path, name, is_unknown)

    def _errors(self) -> Iterator[Need]:
        """Yield the types of error that the solution newly raises and the tests newly expect."""
        expected = "\n".join(added_lines(self._old_tests, self._new_tests))
        for path, change in self.sources.items():
            added = "\n".join(added_lines(text_of(change.before), text_of(change.after)))
            for name in re.findall(r"\b(?:raise|throw new) (?:\w+\.)*([A-Z]\w+)", added):
                if name != "Error" and mentions(expected, name):
                    yield Need("error", name, path, name, is_certain=False)

    def _layouts(self) -> Iterator[Need]:
        """Yield new output in columns. The solution puts it together, so holds no such string."""
        for path, change in self.tests.items():
            added = "\n".join(added_lines(text_of(change.before), text_of(change.after)))
            for value in _EXPECTED.findall(added):
                for text in scanning.strings_in(value)[:1]:
                    if _COLUMNS.search(text) and text not in self._old_repository:
                        yield Need("text", " ".join(text.split()), path, text, is_certain=False)

    def _texts(self) -> Iterator[Need]:
        expected = set(scanning.strings_in(self._new_tests))
        expected -= set(scanning.strings_in(self._old_tests))
        expected -= _DIRECTIVES
        for change in self.tests.values():  # snapshots and expected output have no quotes
            lines = added_lines(text_of(change.before), text_of(change.after))
            expected.update(line.strip() for line in lines if len(line.split()) > 2)
        for path, change in self.sources.items():
            find = _texts_in_code if is_code(path) else _texts_in_template
            for key, display_text in find(change, sorted(expected)):
                yield Need(
                    "text", key, path, display_text, is_certain=key not in self._old_repository
                )


def _shared_with_package(path: str, source: str, definitions: Iterable[str]) -> set[str]:
    """Return the types and constants that a test in the same package can use with no import."""
    names = {*definitions} | names_by(scanning.VALUE, source)
    if not path.endswith(".go"):
        return {name for name in names if name[0].isupper()}
    names |= names_by(scanning.FIELD, source)  # as in the block of a `const (`
    exported = {name for name in names if name[0].isupper()}
    return exported | names_by(scanning.GO_GLOBAL, source)


def _texts_in_code(change: FileChange, expected: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield what a new string shares with the tests, and that whole string."""
    old_strings = scanning.strings_in(text_of(change.before))
    for string in scanning.strings_in(text_of(change.after)):
        if string in old_strings:
            continue
        for shared in _shared_texts(string, expected):
            if not any(shared in old_string for old_string in old_strings):
                yield shared, string


def _texts_in_template(change: FileChange, expected: Sequence[str]) -> Iterator[tuple[str, str]]:
    before = text_of(change.before)
    added = "\n".join(added_lines(before, text_of(change.after)))
    for text in expected:
        if _LETTERS.search(text) and mentions(added, text) and text not in before:
            yield text, text


def _shared_texts(string: str, expected: Sequence[str]) -> Iterator[str]:
    """Yield the parts of a solution's string that a test spells out too."""
    for part in _PLACEHOLDER.split(string):
        fragment = " ".join(part.split()).strip(" .,:;'\"()")
        if not _LETTERS.search(fragment):
            continue
        words = re.findall(r"\S+", fragment)
        for text in expected:
            is_phrase = len(words) > 1
            pattern = text.strip(" .^$")
            if text == string or (is_phrase and fragment in text):
                yield fragment
            elif " " in pattern and pattern in fragment:
                yield pattern
            elif len(words) > _LEAST_SHARED_WORDS and len(set(words) & set(text.split())) > 2:
                matcher = difflib.SequenceMatcher(None, words, text.split(), autojunk=False)
                start, _, size = matcher.find_longest_match()
                if size > _LEAST_SHARED_WORDS:
                    yield " ".join(words[start : start + size])


def _takes_more(changed: Sequence[str], old: Sequence[str]) -> bool:
    """Tell a new function, or a new parameter, from a change to types or defaults."""
    if not changed or not changed[-1]:
        return False
    if not old or "()" in old:
        return True
    return _count_commas(changed[-1]) > min(_count_commas(signature) for signature in old)


def _count_commas(parameters: str) -> int:
    return re.sub(r"\[[^\[\]]*\]", "", parameters).count(",")


def _spells_out(prompt: str, path: str) -> bool:
    """Whether the prompt has the path, or a dotted name with its package."""
    dotted_name = posixpath.splitext(path.removeprefix("src/"))[0].replace("/", ".")
    return path in prompt or ("." in dotted_name and dotted_name in prompt.replace("/", "."))


def _words(text: str) -> set[str]:
    return set(WORD.findall(text))


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


def _module_of(path: str) -> str:
    folder = posixpath.basename(posixpath.dirname(path))
    return folder if _stem(path) in _ENTRY_FILES and folder else _stem(path)
