"""Parsers for the values of options. Each raises ValueError with the cause."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from ..core.ceilings import COSTS, LATENCIES, Ceiling
from ..core.names import any_language, unknown_name


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise ValueError("it must be a whole number, 0 or more")
    return int(text)


def count(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < 1:
        raise ValueError("it must be a whole number, 1 or more")
    return int(text)


def port(text: str) -> int:
    if not text.strip().isdecimal() or not 0 < int(text) < 2**16:
        raise ValueError("it must be a whole number from 1 to 65535")
    return int(text)


def epochs(text: str) -> int | Literal["auto"]:
    if text.lower() == "auto":
        return "auto"
    try:
        return count(text)
    except ValueError as error:
        raise ValueError(f"{error}, or auto") from None


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ValueError("it is not a number") from None


def amount(text: str) -> float:
    if not 0 <= _number(text) < math.inf:
        raise ValueError("it must be a number, 0 or more")
    return float(text)


def positive(text: str) -> float:
    if not 0 < _number(text) < math.inf:
        raise ValueError("it must be more than 0")
    return float(text)


def share(text: str) -> float:
    if not 0 <= _number(text) <= 1:
        raise ValueError("it must be from 0 to 1")
    return float(text)


def percent(text: str) -> float:
    value = _number(text.removesuffix("%"))
    if not 0 <= value <= 100:
        raise ValueError("it must be from 0 to 100")
    return value


def one_of(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        choice = text.strip().lower()
        if choice not in choices:
            raise ValueError(unknown_name("value", text, choices))
        return choice

    return parse


def languages(text: str) -> tuple[str, ...]:
    names = text.replace(",", " ").split()
    return tuple(any_language(name) for name in names)


def modes(text: str) -> tuple[str, ...]:
    parse = one_of("single-turn", "multi-turn")
    unique_modes = {parse(mode) for mode in text.split(",")}
    return tuple(sorted(unique_modes))


def instruction_counts(text: str) -> tuple[int, ...]:
    parse = one_of("0", "1", "2", "3", "4", "5")
    counts = {int(parse(number)) for number in text.split(",")}
    return tuple(sorted(counts))


def shard(text: str) -> tuple[int, int]:
    index, slash, total = text.partition("/")
    if not slash or count(index) > count(total):
        raise ValueError("it must have the form I/N, with I from 1 to N")
    return int(index), int(total)


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals or not name.strip():
        raise ValueError("it must have the form NAME=VALUE")
    return name.strip(), value.strip()


def parameter(text: str) -> tuple[str, Any]:
    name, value = _assignment(text)
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def price(text: str) -> tuple[float, ...]:
    rates = text.split(",")
    if not 2 <= len(rates) <= 4:
        raise ValueError("it must have the form INPUT,OUTPUT[,CACHED[,WRITTEN]], such as 1.25,10")
    return tuple(amount(rate) for rate in rates)


def floor(text: str) -> tuple[str, float]:
    metric, equals, value = text.rpartition("=")
    value = value.removesuffix("%")
    if not equals or not 0 <= _number(value) <= 100:
        raise ValueError("it must have the form METRIC=PERCENT, from 0 to 100")
    return metric.strip().lower(), float(value)


def ceiling(text: str) -> Ceiling:
    name, limit = _assignment(text)
    figure = one_of(*COSTS, *LATENCIES)(name)
    is_rise = limit.startswith("+")
    if is_rise != limit.endswith("%"):
        raise ValueError("the limit must be an amount, as 0.02, or a rise, as +20%")
    return Ceiling(figure, amount(limit.removesuffix("%")), is_rise)


def address(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("it must start with https:// or http://")
    return text


def scheduler(text: str) -> str:
    parts = urlsplit(text if "://" in text else f"tcp://{text}")
    if parts.scheme not in ("tcp", "tls") or not parts.hostname or not parts.port:
        raise ValueError("it must have the form tcp://HOST:PORT or tls://HOST:PORT")
    return f"{parts.scheme}://{parts.netloc}"


def variable_name(text: str) -> str:
    if not text.isidentifier():
        raise ValueError("it must be the name of a variable, without its value")
    return text


def path(text: str) -> Path:
    return Path(text).expanduser()


def guidance_source(text: str) -> str | Path:
    if text.lower() in ("now", "commit", "none"):
        return text.lower()
    if not text.lower().startswith("git:"):
        return path(text)
    reference = text.partition(":")[2].strip()
    if not reference:
        raise ValueError("it must name a branch, tag or commit, as in git:main")
    return f"git:{reference}"
