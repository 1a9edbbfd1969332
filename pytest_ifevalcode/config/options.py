"""What an option is. `settings.py` declares each one as a field of its group."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Option:
    help: str
    default: Any
    metavar: str = ""
    """It is empty for a flag, which takes no value."""
    parse: Callable[[str], Any] = str
    repeatable: bool = False
    name: str = ""
    """What users type, where that is not the field's name."""

    @property
    def is_flag(self) -> bool:
        return not self.metavar

    @property
    def description(self) -> str:
        if self.default:
            return f"{self.help} (default: {self.default})"
        return self.help

    def read(self, given: object) -> Any:
        """Parse what a command line, an ini file, a results file or a `Judge` gives for it."""
        if self.is_flag:
            return bool(given)
        entries = given if isinstance(given, list | tuple) else [given]
        texts = [str(entry) for entry in entries]
        if self.repeatable:
            return tuple(self._read_text(text) for text in texts)
        return self._read_text(",".join(texts))

    def _read_text(self, text: str) -> Any:
        try:
            if not text.strip():  # such as an unset variable in a CI script
                raise ValueError("it is empty")
            return self.parse(text.strip())
        except ValueError as error:
            raise ValueError(f"{text!r}: {error}") from None


def option(
    default: T, help: str, metavar: str = "", parse: Callable[[str], Any] = str, *, name: str = ""
) -> T:
    declared = Option(help, default, metavar, parse, name=name)
    return field(default=default, metadata={"option": declared})


def repeatable(
    help: str, metavar: str, parse: Callable[[str], T], *, name: str = ""
) -> Sequence[T]:
    declared = Option(help, (), metavar, parse, repeatable=True, name=name)
    return field(default=(), metadata={"option": declared})


def as_flag(name: str, prefix: str = "ifevalcode-") -> str:
    return f"--{prefix}{name.replace('_', '-')}"
