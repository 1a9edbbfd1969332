"""--ifevalcode-against=REF: a run whose baseline is run too, from the files of another commit.

Both sides answer REF's samples and are judged by REF's rules. They differ only in what is under
test: the guidance, the model and the agent. What the change adds is run on its own side alone.
"""

import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..config.options import as_flag
from ..config.settings import Settings
from ..config.sides import Invocation, sides_of
from ..core.checks import Case, Check
from ..core.copies import CommitCopy
from ..core.errors import InputError
from ..core.text import plural
from ..repos.copies import copy_of, is_checked_out
from ..samples import loading
from ..samples.loading import Dataset
from .engine import Engine
from .epochs import gate_chooses_draws
from .evaluation import Evaluation
from .two_sides import ChangeSide

ADDED = "added"
"""The variant of one of REF's samples that holds the rules which the change adds to it."""
_MOST_NAMED = 5


def evaluation_against(
    engine: Engine, invocation: Invocation, nodeids: Sequence[str], *, only_listed: bool
) -> Evaluation:
    """Plan the change's side, and REF's beside it. Raises `InputError`."""
    ref = str(engine.settings.gate.against)
    with _errors_naming(ref):
        copy = engine.keep_open(copy_of(invocation.root, ref))
    with _errors_naming(ref, copy):
        sides = sides_of(engine.settings, invocation, copy)
        base_engine = engine.with_settings(sides.base)
        change_engine = engine.with_settings(sides.change)
        base_engine.judge_with(change_engine)
        before = _load(base_engine, copy, sides.change, with_its_guidance=True)
        gating = _load(change_engine, copy, sides.change, with_its_guidance=False)
        is_auto = gate_chooses_draws(sides.change, nodeids)
        base = Evaluation(base_engine, only_listed=only_listed, dataset=before, is_auto=is_auto)
    base.description.name = ref

    as_changed = engine.load()
    added = _added_cases(gating, as_changed)
    dataset = replace(gating, cases=[*gating.cases, *added])
    # The run on REF itself shows its scores, and fills the cache for the changes to come.
    must_run = is_checked_out(copy) or bool(nodeids) or _needs_verdicts(sides.change)
    evaluation = ChangeSide(
        change_engine,
        nodeids,
        only_listed=only_listed,
        dataset=dataset,
        base=base,
        must_run=must_run,
    )
    remarks = [*_differences(gating, as_changed, added), *sides.notes]
    if remarks:
        remarks.insert(0, f"Only the samples, rules and gate options of {ref} count here.")
        evaluation.gate.notes.append(" ".join(remarks))
    evaluation.gate.objections += sides.objections
    return evaluation


def _needs_verdicts(settings: Settings) -> bool:
    """Tell whether an option asks for more than a comparison of the two sides."""
    has_bounds = settings.gate.fail_under or settings.gate.fail_over
    keeps_results = settings.output.save or settings.output.keep_workspaces
    return bool(has_bounds or keeps_results or settings.cache.refresh)


@contextlib.contextmanager
def _errors_naming(ref: str, copy: CommitCopy | None = None) -> Iterator[None]:
    """Have an error name REF's files as git does, and not by their scratch folder."""
    try:
        yield
    except InputError as error:
        message = str(error)
        if copy:
            message = message.replace(f"{copy.path_in_copy(copy.repository)}{os.sep}", f"{ref}:")
        raise InputError(f"{as_flag('against')}={ref}: {message}") from None


def _load(
    engine: Engine, copy: CommitCopy, change: Settings, *, with_its_guidance: bool
) -> Dataset:
    """Load REF's samples, with the guidance of the engine's side."""
    samples = engine.settings.samples
    dataset = copy.path_in_copy(Path(samples.dataset).expanduser())
    # Both sides hide the same files from the model, or their workspaces would differ.
    run_files = [*change.run_files, *(copy.path_in_copy(path) for path in change.run_files)]
    samples = replace(
        samples,
        dataset=str(dataset) if dataset.exists() else samples.dataset,
        rules=_if_at_ref(samples.rules, copy),
        # Only REF's ini file or the command line can have named it, so it counts uncommitted.
        exclude=_if_at_ref(samples.exclude, copy) or samples.exclude,
        run_files=run_files,
        copy=copy,
        has_guidance_of_copy=with_its_guidance,
    )
    settings = replace(engine.settings, samples=samples)
    return loading.load(settings, engine.extensions.benchmarks, engine.extensions.catalog)


def _if_at_ref(path: Path | None, copy: CommitCopy) -> Path | None:
    """Find REF's form of a file, if it has one."""
    if path is None or not copy.path_in_copy(path).exists():
        return None
    return copy.path_in_copy(path)


def _identity(check: Check) -> tuple[int | None, str]:
    """Identify a check by what it asks, so that a renamed rule is still the same one."""
    return check.turn, check.definition or check.hash


def _added_cases(gating: Dataset, as_changed: Dataset) -> list[Case]:
    """The change's new samples, and its form of each old one with just the rules that are new."""
    if as_changed.benchmark.name != gating.benchmark.name:
        return []
    old_samples = {case.id for case in gating.cases}
    old_cases = {(case.id, case.variant): case for case in gating.cases}
    added = []
    for case in as_changed.cases:
        old = old_cases.get((case.id, case.variant))
        if case.id not in old_samples:
            added.append(case)
        elif old and not case.trigger:
            old_rules = {_identity(check) for check in old.checks}
            rules = [
                check for check in case.checks if check.use and _identity(check) not in old_rules
            ]
            if rules:
                variant = f"{case.variant}-{ADDED}" if case.variant else ADDED
                added.append(replace(case, variant=variant, checks=rules))
    return added


def _differences(gating: Dataset, as_changed: Dataset, added: Sequence[Case]) -> list[str]:
    """Tell a reviewer what the change does to the test, as that counts once it is merged."""
    old_samples = {case.id for case in gating.cases}
    own_cases = {(case.id, case.variant): case for case in as_changed.cases}
    new_rules: list[str] = []
    for case in added:
        if case.id in old_samples:
            new_rules += [str(check.rule) for check in case.checks]
    dropped_samples: list[str] = []
    edited_samples = []
    dropped_rules: list[str] = []
    for old in gating.cases:
        edited = own_cases.get((old.id, old.variant))
        if old.trigger:
            continue
        if edited is None:
            dropped_samples.append(old.id)
            continue
        edited_checks = {_identity(check) for check in edited.checks}
        if edited.workspace == old.workspace and _tests_of(edited) != _tests_of(old):
            edited_samples.append(old.id)
        gone = [
            check for check in old.checks if check.use and _identity(check) not in edited_checks
        ]
        dropped_rules += [str(check.rule) for check in gone]
    changes = [
        ("adds", "sample", [case.id for case in added if case.id not in old_samples]),
        ("adds or edits", "rule", new_rules),
        ("drops", "sample", dropped_samples),
        ("edits the tests of", "sample", edited_samples),
        ("drops or edits", "rule", dropped_rules),
    ]
    return [f"The change {verb} {_summary(names, noun)}." for verb, noun, names in changes if names]


def _tests_of(case: Case) -> set[str]:
    return {check.hash for check in case.checks if not check.use}


def _summary(names: Sequence[str], noun: str) -> str:
    distinct = list(dict.fromkeys(names))
    more = ", ..." if len(distinct) > _MOST_NAMED else ""
    return f"{plural(len(distinct), noun)} ({', '.join(distinct[:_MOST_NAMED])}{more})"
