"""The runs that `ifevalcode matrix` makes: every combination of the values that it was given."""

import itertools
import re
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..config.ini import flags_in
from ..config.options import GATE_OPTIONS, OPTIONS, as_flag
from ..core.errors import InputError
from ..core.names import unknown_name
from .options import read_flags

FILE_AXES = ("system_prompt", "agents_md")
AXES = ("model", "agent", "guidance", *FILE_AXES)
# These are meant for a single run, so the ini file's values for them are left out.
FOR_ONE_RUN = (
    *GATE_OPTIONS,
    "against",
    "xfail",
    "save",
    "html",
    "markdown",
    "shard",
    "show_failures",
)
FOR_EVERY_RUN = [name for name in OPTIONS if name not in (*AXES, *FOR_ONE_RUN, "max_cost")]
# Only short words are shown, as an address or a header may hold a key.
_PLAIN_SETTING = re.compile(r"--(?:ifevalcode-)?(?:param=)?(?P<setting>[\w-]+(?:=[\w.]{1,12})?)")
_LONGEST_FILE_NAME = 100


@dataclass(frozen=True)
class _Choice:
    """One value on one axis."""

    label: str
    options: Mapping[str, Any]
    detail: str = ""
    """What tells it from another with the same label."""


@dataclass(frozen=True)
class Combination:
    name: str
    options: Mapping[str, Any]
    file_name: str


def combinations(texts_by_axis: Mapping[str, Sequence[str]]) -> list[Combination]:
    """Return every combination of the values typed for each axis, and refuse a bad value."""
    axes = []
    for axis in AXES:
        choices = [_choice(axis, text) for text in dict.fromkeys(texts_by_axis[axis])]
        if choices:
            axes.append(_told_apart(choices))
    varied = [index for index, choices in enumerate(axes) if len(choices) > 1] or [0]

    names = []
    options_of_runs = []
    for choices_of_run in itertools.product(*axes):
        names.append(", ".join(choices_of_run[index].label for index in varied))
        options: dict[str, Any] = {}
        for choice in choices_of_run:
            options.update(choice.options)
        options_of_runs.append(options)
    stems = _number_duplicates([_file_stem(name) for name in names], "-")
    runs = zip(_number_duplicates(names, " #"), options_of_runs, stems, strict=True)
    return [Combination(name, options, f"{stem}.jsonl") for name, options, stem in runs]


def _choice(axis: str, text: str) -> _Choice:
    if axis == "model":
        return _model_choice(text)
    if text.lower() == "none":
        return _choice_of_none(axis)
    options = read_flags({axis: text})
    value = options[axis]
    flag = as_flag(axis, prefix="")
    if axis in FILE_AXES and not value.is_file():
        raise InputError(f"{flag}: there is no file at {value}")
    if axis == "guidance" and isinstance(value, Path) and not value.is_dir():
        raise InputError(f"{flag}: there is no folder at {value}")
    return _Choice(text, options)


def _choice_of_none(axis: str) -> _Choice:
    if axis == "guidance":
        return _Choice("no guidance", {"guidance": "none"})
    if axis == "agents_md":
        return _Choice("no AGENTS.md", {"agents_md": None, "no_agents_md": True})
    return _Choice(f"no {axis.replace('_', ' ')}", {axis: OPTIONS[axis].default})


def _model_choice(text: str) -> _Choice:
    """Read a model's name and the options after it, such as its own server and price."""
    model, dashes, option_text = text.partition(" --")
    try:
        words = shlex.split(dashes + option_text)
    except ValueError as error:
        raise InputError(f"--model={model}: {error}") from None
    options = read_flags({"model": model, **options_in(words, f"--model={model}")})
    plain_settings = []
    for word in words:
        match = _PLAIN_SETTING.fullmatch(word)
        if match:
            plain_settings.append(match["setting"])
    return _Choice(model.strip(), options, " ".join(plain_settings))


def options_in(words: Sequence[str], where: str) -> dict[str, Any]:
    """Options of a run, each written as --NAME=VALUE."""
    flags = []
    for word in words:
        flag, _, value = word.partition("=")
        name = flag.removeprefix("--").removeprefix("ifevalcode-").replace("-", "_")
        if name not in FOR_EVERY_RUN:
            hint = unknown_name("option", name, FOR_EVERY_RUN)
            raise InputError(f"{where}: its own options are written --NAME=VALUE; {hint}")
        flags.append(f"{as_flag(name)}={value}")
    return flags_in(flags)


def _told_apart(choices: Sequence[_Choice]) -> list[_Choice]:
    uses = Counter(choice.label for choice in choices)
    distinct = []
    for choice in choices:
        if uses[choice.label] > 1:
            choice = replace(choice, label=f"{choice.label} {choice.detail}".strip())
        distinct.append(choice)
    return distinct


def _file_stem(name: str) -> str:
    stem = re.sub(r"[^\w.]+", "-", name.lower())
    return stem[-_LONGEST_FILE_NAME:].strip("-.") or "run"


def _number_duplicates(names: Sequence[str], mark: str) -> list[str]:
    """Number the names that occur twice, by their position in the list."""
    uses = Counter(names)
    numbered = []
    for number, name in enumerate(names, 1):
        numbered.append(f"{name}{mark}{number}" if uses[name] > 1 else name)
    return numbered
