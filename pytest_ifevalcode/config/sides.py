"""Works out the settings of both sides of --ifevalcode-against.

An option either defines the test, or is under test, or says how this machine runs things. The
first kind comes from REF's ini file for both sides, so that a change cannot loosen its own test.
Each side has its own of the second kind. The command line wins over all of them.
"""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.ceilings import COSTS
from ..core.copies import CommitCopy
from ..core.errors import InputError
from .ini import added_words, find_ini, ini_source
from .options import GATE_OPTIONS, as_flag
from .revision import with_files_in_revision
from .settings import (
    AgentSettings,
    GraderSettings,
    GuidanceSettings,
    ModelSettings,
    OutputSettings,
    SampleSettings,
    Settings,
    option_names,
    replayed_file,
)

_TEST_OPTIONS = {*option_names(SampleSettings), *GATE_OPTIONS, "timeout", "memory", "estimate"}
_GRADER_OPTIONS = set(option_names(GraderSettings)) - {"grader_price"}
_UNDER_TEST = {
    *option_names(ModelSettings),
    *option_names(AgentSettings),
    *option_names(GuidanceSettings),
} - {"max_agents"}
# pytest's own options that run fewer items, or none.
_NARROWING = re.compile(
    r"-[qvxsl]*[km].*|.*::.*"
    r"|--(deselect|co|collect-?only|setup-?(only|plan)|fixtures[\w-]*|funcargs|cache-show)(=.*)?"
)
_OTHER_GUIDANCE = ("guidance", "agents_md", "no_agents_md")


@dataclass(frozen=True)
class Invocation:
    """How the run was started."""

    command_line: Mapping[str, Any]
    """The options of the command line itself, without the ini file's `addopts`."""
    ini_search_start: Path
    """The folder from which the ini file was looked for, or the file if it was named."""
    ini: Path | None
    root: Path


@dataclass(frozen=True)
class Sides:
    base: Settings
    change: Settings
    notes: Sequence[str]
    objections: Sequence[str]
    """Why the gate must fail, whatever the scores are."""


def sides_of(settings: Settings, invocation: Invocation, copy: CommitCopy) -> Sides:
    """Work out each side's options, from the `settings` of a run without --ifevalcode-against."""
    command_line = invocation.command_line
    ini = _ini_in(copy, invocation.ini_search_start)
    _require_same_selection(invocation.ini, ini)
    at_ref = _options_in(ini, copy) | dict(command_line)
    _require_samples(at_ref, settings, copy)

    run_options = dict(settings.given)
    test_options = _test_options(at_ref, run_options)
    if settings.model.revision_from:  # the revision has the files' hashes, which are added anew
        in_change = _options_in(invocation.ini, copy) | dict(command_line)
        run_options["revision"] = in_change.get("revision", "")
    change = _override(run_options, test_options, at_ref)
    change.pop("compare", None)
    _require_own_work(change, at_ref)
    base = _override(change, _UNDER_TEST, at_ref)
    if not base.get("model"):  # the change is the first to name one
        base = _override(base, set(option_names(ModelSettings)), change)
    for name in option_names(OutputSettings):
        if name != "estimate":
            base.pop(name, None)

    change_settings = with_files_in_revision(Settings.of(**change), invocation.root)
    base_settings = Settings.of(**_with_paths_at_ref(base, copy))
    base_settings = with_files_in_revision(base_settings, copy.path_in_copy(invocation.root))
    if base.get("revision_from") and base_settings.model.revision != change_settings.model.revision:
        # A call would go through the change's wrapper, and be cached as the work of REF's.
        base_settings = base_settings.with_options(offline=True, refresh=False)

    differing = []
    for name in sorted(test_options - {"compare"}):
        if settings.given.get(name) != change.get(name):
            differing.append(f"ifevalcode_{name}")
    notes = [f"The change edits {', '.join(differing)}."] if differing else []
    return Sides(base_settings, change_settings, notes, _objections(change, at_ref))


def _test_options(at_ref: Mapping[str, Any], run_options: Mapping[str, Any]) -> set[str]:
    """Name the options that both sides take from REF."""
    names = set(_TEST_OPTIONS)
    if at_ref.get("grader"):
        names |= _GRADER_OPTIONS
    # A lower price for the same model would slip under a ceiling on cost.
    gates_on_cost = any(ceiling.figure in COSTS for ceiling in at_ref.get("fail_over", ()))
    if gates_on_cost and run_options.get("model") == at_ref.get("model"):
        names.add("price")
    return names


def _override(
    options: Mapping[str, Any], names: set[str], source: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the options with those of these names set, or unset, as they are in `source`."""
    untouched_options = {name: value for name, value in options.items() if name not in names}
    return untouched_options | {name: value for name, value in source.items() if name in names}


def _ini_in(copy: CommitCopy, start: Path) -> Path | None:
    copied = copy.path_in_copy(start)
    if start.is_file():
        return copied if copied.is_file() else None
    return find_ini(copied) or find_ini(copy.repository.parent)


def _options_in(ini: Path | None, copy: CommitCopy) -> dict[str, Any]:
    """Read the options of an ini file in the copy, with paths that lead to the real repository."""
    if ini is None:
        return {}
    source = ini_source(copy.real(ini), ini.read_bytes())
    options = source.read()
    dataset = str(source.raw_values.get("dataset", "")).strip()
    if dataset and (ini.parent / dataset).exists():  # the change may have deleted it
        options["dataset"] = os.path.relpath(copy.real(ini.parent / dataset))
    return options


def _with_paths_at_ref(options: Mapping[str, Any], copy: CommitCopy) -> dict[str, Any]:
    """Point the options that are under test at REF's form of each file that REF has."""

    def path_at_ref(path: Path) -> Path:
        copied = copy.path_in_copy(path)
        return copied if copied.exists() else path

    ref_options = dict(options)
    for name in _UNDER_TEST & options.keys():
        value = options[name]
        if isinstance(value, Path):
            ref_options[name] = path_at_ref(value)
        elif name == "agent_file":
            ref_options[name] = tuple(path_at_ref(path) for path in value)
        elif name == "revision_from":
            ref_options[name] = tuple(str(copy.path_in_copy(Path(pattern))) for pattern in value)
    replayed = replayed_file(options["model"])
    if replayed:
        ref_options["model"] = f"replay:{path_at_ref(replayed)}"
    return ref_options


def _require_samples(at_ref: Mapping[str, Any], settings: Settings, copy: CommitCopy) -> None:
    """Refuse a REF from before `init`, which would otherwise start the default benchmark."""
    dataset = at_ref.get("dataset", settings.given.get("dataset"))
    if dataset is None or not Path(dataset).expanduser().exists():
        return
    path = Path(dataset).expanduser()
    is_at_ref = copy.path_in_copy(path).exists()
    if "dataset" not in at_ref or not is_at_ref:
        name = os.path.relpath(path, copy.repository)
        lacking = f"ini file that names {name}" if is_at_ref else name
        raise InputError(
            f"it has no {lacking}, and only its samples can gate. Commit them there first; "
            f"until then, run without {as_flag('against')}."
        )


def _require_own_work(change: Mapping[str, Any], at_ref: Mapping[str, Any]) -> None:
    """Refuse an ini file that would put known answers to the test."""
    model = change["model"]
    is_canned = model == "reference" or replayed_file(model)
    if is_canned and model != at_ref.get("model"):
        raise InputError(f"the change sets ifevalcode_model = {model}, so it would not be tested")


def _objections(change: Mapping[str, Any], at_ref: Mapping[str, Any]) -> list[str]:
    objections = []
    for name in _OTHER_GUIDANCE:
        value = change.get(name)
        uses_work_tree = value in (None, False, "now")
        if not uses_work_tree and value != at_ref.get(name):
            objections.append(
                f"The change sets ifevalcode_{name}, so the guidance in its work tree, which "
                "developers get, was not all tested."
            )
    return objections


def _require_same_selection(ini: Path | None, ini_at_ref: Path | None) -> None:
    words = added_words(ini, ini.read_bytes()) if ini else []
    words_at_ref = added_words(ini_at_ref, ini_at_ref.read_bytes()) if ini_at_ref else []
    if _narrowing_options(words) - _narrowing_options(words_at_ref):
        raise InputError(
            f"the change's addopts in {ini} select fewer items, which would loosen its own test. "
            "Select on the command line instead."
        )


def _narrowing_options(words: Sequence[str]) -> set[tuple[str, ...]]:
    """Find pytest's options that narrow the selection, each with the value that follows it."""
    selecting = set()
    for position, word in enumerate(words):
        if _NARROWING.fullmatch(word):
            takes_value = word.endswith(("k", "m", "deselect"))
            selecting.add(tuple(words[position : position + 2]) if takes_value else (word,))
    return selecting
