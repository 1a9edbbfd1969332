"""The runs that `ifevalcode matrix` makes: every combination of the values that it was given."""

from __future__ import annotations

import argparse
import itertools
import re
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..config.settings import GATE_OPTIONS, OPTIONS, as_flag
from ..core.errors import InputError
from ..core.names import unknown

_FILE_AXES = ("system_prompt", "agents_md")
AXES = ("model", "agent", "guidance", *_FILE_AXES)
OF_THE_END = (*GATE_OPTIONS, "xfail", "save", "html", "markdown", "shard", "show_failures")
OF_A_RUN = tuple(name for name in OPTIONS if name not in (*AXES, *OF_THE_END, "max_cost"))
_NONE = "none"
_PLAIN_SETTING = re.compile(r"--(?:ifevalcode-)?(?:param=)?([\w-]+(?:=[\w.]{1,12})?)")
_LONGEST_FILE_NAME = 100


@dataclass(frozen=True)
class _Choice:
    """One value on one axis."""

    label: str
    arguments: Sequence[str]
    detail: str = ""
    """What tells it from another with its label."""


@dataclass(frozen=True)
class Combination:
    name: str
    arguments: Sequence[str]
    """For pytest."""
    file_name: str


def combinations(given: argparse.Namespace) -> list[Combination]:
    axes = [
        _told_apart([_choice(axis, text) for text in texts])
        for axis in AXES
        if (texts := _values(given, axis))
    ]
    every = list(itertools.product(*axes))
    varied = [index for index, choices in enumerate(axes) if len(choices) > 1] or [0]
    names = [", ".join(choices[index].label for index in varied) for choices in every]
    stems = [re.sub(r"[^\w.]+", "-", name.lower())[-_LONGEST_FILE_NAME:] for name in names]
    stems = _numbered([stem.strip("-.") or "run" for stem in stems], "-")
    return [
        Combination(name, [word for each in choices for word in each.arguments], f"{stem}.jsonl")
        for name, choices, stem in zip(_numbered(names, " #"), every, stems, strict=True)
    ]


def files_in(given: argparse.Namespace) -> list[Path]:
    return [Path(text).expanduser() for axis in _FILE_AXES for text in _values(given, axis)]


def spelt(given: argparse.Namespace, names: Sequence[str]) -> list[str]:
    """Those of the options that were given, for pytest."""
    values = {name: value for name in names if (value := getattr(given, name)) is not None}
    return [
        _checked(name, each)
        for name, value in values.items()
        for each in (value if isinstance(value, list) else [value])
    ]


def without_ini(name: str) -> list[str]:
    """For pytest, to ignore the ini file's value."""
    return ["-o", f"ifevalcode_{name}={'' if OPTIONS[name].metavar else 'false'}"]


def _values(given: argparse.Namespace, axis: str) -> list[str]:
    return list(dict.fromkeys(getattr(given, f"each_{axis}") or ()))


def _choice(axis: str, text: str) -> _Choice:
    if axis == "model":
        return _model(text)
    if axis == "guidance":  # `none` is one of the option's own values
        label = "no guidance" if text.lower() == _NONE else text
        return _Choice(label, [_checked(axis, text)])
    if text.lower() != _NONE:
        return _Choice(text, [_checked(axis, text)])
    if axis == "agents_md":
        return _Choice("no AGENTS.md", [*without_ini(axis), as_flag("no_agents_md")])
    return _Choice(f"no {axis.replace('_', ' ')}", without_ini(axis))


def _model(text: str) -> _Choice:
    """Options after its name are for it alone, as each model may have its own server and price."""
    model, dashes, rest = text.partition(" --")
    try:
        words = shlex.split(dashes + rest)
    except ValueError as error:
        raise InputError(f"--model={model}: {error}") from None
    arguments = [_checked("model", model)]
    for word in words:
        flag, _, value = word.partition("=")
        name = flag.removeprefix("--").removeprefix("ifevalcode-").replace("-", "_")
        if name not in OF_A_RUN:
            hint = unknown("option", name, OF_A_RUN)
            raise InputError(f"--model={model}: its own options are written --NAME=VALUE; {hint}")
        arguments.append(_checked(name, value))
    # Only short words are shown, as an address or a header may hold a key.
    shown = [match[1] for word in words if (match := _PLAIN_SETTING.fullmatch(word))]
    return _Choice(model.strip(), arguments, " ".join(shown))


def _checked(name: str, text: str) -> str:
    """So that a slip in the last run's options is refused before the first is paid for."""
    option, flag = OPTIONS[name], as_flag(name, prefix="")
    try:
        value = option.read([text] if option.repeatable else text)
    except ValueError as error:
        raise InputError(f"{flag}: {error}") from None
    if name in _FILE_AXES and not value.is_file():
        raise InputError(f"{flag}: there is no file at {value}")
    if name == "guidance" and isinstance(value, Path) and not value.is_dir():
        raise InputError(f"{flag}: there is no folder at {value}")
    return as_flag(name) + (f"={text}" if option.metavar else "")


def _told_apart(choices: Sequence[_Choice]) -> list[_Choice]:
    uses = Counter(each.label for each in choices)
    return [
        replace(each, label=f"{each.label} {each.detail}".strip()) if uses[each.label] > 1 else each
        for each in choices
    ]


def _numbered(names: Sequence[str], mark: str) -> list[str]:
    uses = Counter(names)
    return [f"{name}{mark}{n}" if uses[name] > 1 else name for n, name in enumerate(names, 1)]
