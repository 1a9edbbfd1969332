"""What a rule is: its name, its statement, its parameters, and the function that checks it."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

from ..core.jobs import Sandbox, Toolchain
from ..core.names import LANGUAGE_SPELLINGS, unknown_name
from ..core.verifier import Verifier
from .findings import Finding

Block = Literal["first", "last"]
"""Which of a reply's blocks of code is judged, where several could be the answer."""


class _EveryLanguage(Collection[str]):
    """Holds any word, as a repository's language may be one. It lists those that we know."""

    def __contains__(self, language: object) -> bool:
        return True

    def __iter__(self) -> Iterator[str]:
        return iter(LANGUAGE_SPELLINGS)

    def __len__(self) -> int:
        return len(LANGUAGE_SPELLINGS)


EVERY_LANGUAGE = _EveryLanguage()


@dataclass(frozen=True)
class Answer:
    """What a rule looks at. It is untrusted: run it only through `sandbox`."""

    language: str
    reply: str
    code: str
    sandbox: Sandbox
    entry_points: Sequence[str] = ()
    """The names that the task prescribes."""
    _: KW_ONLY
    path: str = ""
    """In a repository, the file that `code` is the whole of."""
    paths: Collection[str] = ()
    """All of that repository's files."""


@dataclass(frozen=True)
class Rule:
    """Something that a team can ask of an answer. `RuleCatalog` holds them all."""

    name: str
    statement: str | Callable[..., str]
    """For the prompt: text with each {parameter} to fill in, or a function of the parameters."""
    verify: Callable[..., Iterable[Finding | str]] | None = None
    """Called as verify(answer, **parameters). The rule is followed if it finds nothing."""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """Each with its default: a flag, a whole number, a text or a tuple of texts.

    An empty default must be replaced. The first is the one that `{name: value}` sets.
    """
    languages: Collection[str] = tuple(LANGUAGE_SPELLINGS)
    choices: Mapping[str, Collection[str]] = field(default_factory=dict)
    """For a parameter that has only a few values."""
    aliases: Sequence[str] = ()
    toolchains: Sequence[Toolchain] = ()
    files: Collection[str] = ()
    """The parameters that users give as a file's name, and that the rule gets as its text.

    For one that is a list, it gets each file's path and text.
    """
    _: KW_ONLY
    verifier: Callable[[str, Mapping[str, Any], Block], Verifier] | None = None
    """In place of `verify`: makes a verifier of the item's rule name, the parameters and the block.

    Its language, entry points and workspace are filled in afterwards.
    """
    optional: Collection[str] = ()
    """The parameters that may be left empty."""
    verbatim: Collection[str] = ()
    """The texts that keep the white space at their ends."""
    only_edits: bool = False
    """It makes sense only for a repository sample."""
    only_blocks: bool = False
    """It makes no sense for a repository sample."""
    requires: bool = False
    """It finds what the code lacks, so one file of an edit is enough to follow it."""
    picks_files: bool = False
    """It knows its files, so a repository in any language may ask for it."""
    stated: bool = True
    """Whether the prompt states it, where a sample or a rule file does not say."""

    def __post_init__(self) -> None:
        if (self.verify is None) == (self.verifier is None):
            raise TypeError(f"the rule {self.name} needs a function, as `verify`")

    def bind(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Return every parameter, as JSON values. Raises ValueError with the cause."""
        values = dict(self.parameters)
        for raw_name, value in arguments.items():
            name = str(raw_name).strip().lower().replace("-", "_")
            if name not in self.parameters:
                raise ValueError(f"{self.name}: {unknown_name('parameter', name, self.parameters)}")
            values[name] = value
        return {name: self._convert_value(name, value) for name, value in values.items()}

    def state(self, parameters: Mapping[str, Any]) -> str:
        """Return the sentence that asks a model to follow the rule."""
        if callable(self.statement):
            return self.statement(**parameters)
        text = self.statement
        for name, value in parameters.items():
            value_text = ", ".join(value) if isinstance(value, list) else str(value)
            text = text.replace(f"{{{name}}}", value_text)
        return text

    def _convert_value(self, name: str, value: Any) -> Any:
        """Convert a value to the type of its parameter's default."""
        default = self.parameters[name]
        label = f"{self.name}: {name}"
        if isinstance(default, bool):
            return flag(value, label)
        if isinstance(default, int):
            return _whole_number(value, label)
        is_list = isinstance(default, tuple | list)
        if name in self.optional and value in ("", (), [], None):
            return [] if is_list else ""
        if name in self.verbatim and isinstance(value, str) and value:
            return value
        if is_list:
            return [self._spell_as_choice(name, text) for text in _texts(value, label)]
        if not _is_text(value):
            raise ValueError(f"{label} must be text")
        return self._spell_as_choice(name, value.strip())

    def _spell_as_choice(self, name: str, text: str) -> str:
        """Spell a value as the parameter's choices do, if it has any."""
        if name not in self.choices:
            return text
        for choice in self.choices[name]:
            if choice.lower() == text.lower():
                return choice
        raise ValueError(f"{self.name}: {unknown_name(name, text, self.choices[name])}")


def flag(value: Any, label: str) -> bool:
    """Read true or false, which a spreadsheet may have turned into text."""
    if str(value).lower() not in ("true", "false"):
        raise ValueError(f"{label} must be true or false, not {value!r}")
    return str(value).lower() == "true"


def _whole_number(value: Any, label: str) -> int:
    digits = str(value).strip().removesuffix(".0")  # spreadsheets turn 79 into 79.0 or "79"
    if not re.fullmatch("[0-9]{1,9}", digits):
        raise ValueError(f"{label} must be a whole number, not {value!r}")
    return int(digits)


def _texts(value: Any, label: str) -> list[str]:
    if isinstance(value, str):  # or "eval, exec" would be a name that is never found
        value = [text for text in value.split(",") if text.strip()]
    is_filled = isinstance(value, tuple | list) and value
    if not is_filled or not all(_is_text(text) for text in value):
        raise ValueError(f"{label} must be one or more names")
    return [text.strip() for text in value]


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip())
