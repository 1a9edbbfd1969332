"""Turns the settings into a benchmark and the cases to run."""

import itertools
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from types import MethodType

from ..config.options import as_flag
from ..config.settings import SampleSettings, Settings
from ..core.checks import Case
from ..core.errors import InputError
from ..core.names import find_language, known_languages, unknown_name
from ..core.row import Row
from ..core.verifier import Verifier
from ..data.rows import DOCUMENT_SUFFIXES, is_results_file, read_rows
from ..data.storage import same_file
from ..guidance import GuidanceChooser
from ..rules.catalog import RuleCatalog
from ..rules.source_files import hash_source
from .benchmark import BENCHMARK_OPTIONS, Benchmark, BenchmarkJudge
from .follow_ups import with_follow_ups
from .grading import with_grader
from .odd_rows import OddRow, RowReader
from .repository.files import outside_named_folders
from .rule_lists import lay_rules, read_rule_file

_SUFFIXES = (*DOCUMENT_SUFFIXES, ".jsonl", ".json", ".jsonl.gz", ".json.gz", ".parquet")
# Files that may share a folder with the samples.
_NOT_SAMPLES = ("rules", "baseline", "ruff", "pyproject")


@dataclass(frozen=True)
class Dataset:
    name: str
    benchmark: Benchmark
    cases: Sequence[Case]
    excluded: int
    """How many samples the audit's list left out."""
    odd_rows: Sequence[OddRow] = ()
    """The chosen samples that cannot be read, which `load` refuses."""
    notes: Sequence[str] = ()
    """What the user should be told."""


# The cases of one sample, or a row that could not be made into any.
_Sample = list[Case] | OddRow


def load(settings: Settings, benchmarks: Sequence[Benchmark], catalog: RuleCatalog) -> Dataset:
    """Load the chosen samples. Raises `InputError` if one of them cannot be read."""
    dataset = survey(settings, benchmarks, catalog)
    odd_rows = dataset.odd_rows
    if odd_rows:
        count_note = f"\nRows that cannot be read: {len(odd_rows):,}." if len(odd_rows) > 1 else ""
        raise InputError(
            f"{odd_rows[0].cause}{count_note}\nTo leave out such rows, list them with "
            "'ifevalcode audit DATASET --save=PATH', and use --ifevalcode-exclude=PATH."
        )
    return dataset


def survey(settings: Settings, benchmarks: Sequence[Benchmark], catalog: RuleCatalog) -> Dataset:
    """Load the chosen samples, and list those that cannot be read. The audit calls this."""
    name, benchmark, rows = _open(settings.samples, benchmarks, settings.model.replayed)
    chosen_samples = _choose(_group_by_sample(benchmark, rows, settings.samples), settings.samples)
    # This comes last, so that leaving a sample out does not bring another one in.
    excluded_ids = set()
    if settings.samples.exclude:
        excluded_ids = {row.identifier("sample") for row in read_rows(settings.samples.exclude)}
    excluded = 0
    odd_rows = []
    cases = []
    for sample in chosen_samples:
        if _head(sample).id in excluded_ids:
            excluded += 1
        elif isinstance(sample, OddRow):
            odd_rows.append(sample)
        else:
            cases += sample
    cases = ready_to_judge(cases, benchmark, settings, catalog)
    if settings.agent.name:
        guidance = GuidanceChooser(settings.guidance).for_empty_folder()
        cases = [case if case.workspace else replace(case, guidance=guidance) for case in cases]
    if settings.samples.follow_up:
        cases = with_follow_ups(cases)
    unused = _unused_options(benchmark, settings.samples)
    notes = [f"{as_flag(option)} has no effect on {name}" for option in unused]
    return Dataset(name, benchmark, cases, excluded, odd_rows, notes)


def _unused_options(benchmark: Benchmark, settings: SampleSettings) -> Iterator[str]:
    """Yield the options that the user gave, and that the benchmark says it does not read."""
    if benchmark.used_options is None:
        return
    for name in BENCHMARK_OPTIONS:
        is_given = getattr(settings, name) != getattr(SampleSettings, name)
        if is_given and name not in benchmark.used_options:
            yield name


def ready_to_judge(
    cases: Iterable[Case], benchmark: Benchmark, settings: Settings, catalog: RuleCatalog
) -> list[Case]:
    """Give each check its verifier, and lay the team's rules over the cases."""
    rules = read_rule_file(settings.samples.rules, catalog) if settings.samples.rules else []
    completed = benchmark.complete_cases(cases, settings.samples)
    with_languages = [replace(case, language=_language(case)) for case in completed]
    ready = []
    for case in with_verifiers(with_languages, benchmark):
        with_rules = lay_rules(case, rules, benchmark.block, follow_up=settings.samples.follow_up)
        if not with_rules.checks:
            raise InputError(f"sample {case.id} has no tests, and no rule applies to it")
        ready.append(with_grader(with_rules, benchmark, settings.grader))
    return ready


def with_verifiers(cases: Sequence[Case], benchmark: Benchmark) -> list[Case]:
    """Have the benchmark's `judge` method verify each check whose spec is JSON values."""
    method_hash = ""
    ready = []
    for case in cases:
        checks = []
        for check in case.checks:
            if not isinstance(check.spec, Verifier):
                method_hash = method_hash or _hash_judge_method(benchmark)
                names = check.spec.get("entry_points") or ()
                judge = BenchmarkJudge(
                    benchmark, check, method_hash, language=case.language, entry_points=names
                )
                check = replace(check, judge=judge)
            checks.append(check)
        ready.append(replace(case, checks=checks))
    return ready


def _hash_judge_method(benchmark: Benchmark) -> str:
    if benchmark.judge == MethodType(Benchmark.judge, benchmark):
        raise InputError(f"the benchmark {benchmark.name} needs a method called judge")
    return hash_source(benchmark.judge)


def _language(case: Case | OddRow) -> str:
    """Return our name for the language, which a team's benchmark may spell in its own way."""
    return find_language(case.language) or case.language


def _open(
    settings: SampleSettings, benchmarks: Sequence[Benchmark], replayed: Path | None
) -> tuple[str, Benchmark, Iterable[Row]]:
    """Return the data set's name, its benchmark and its rows."""
    by_name: dict[str, Benchmark] = {}
    for benchmark in benchmarks:
        for name in benchmark.datasets:
            by_name.setdefault(name, benchmark)
    name = settings.dataset.lower()
    if name in by_name:
        return name, by_name[name], by_name[name].rows(name, settings)
    path = Path(settings.dataset).expanduser()
    if not path.exists():
        cause = "there is no such file"
        if not path.suffix:
            cause += f", and it is an {unknown_name('data set', name, sorted(by_name))}"
        raise InputError(f"{path}: {cause}")
    files = _sample_files(path, settings, replayed) if path.is_dir() else [path]
    rows = itertools.chain.from_iterable(read_rows(file) for file in files)
    first = next(rows, None)
    if first is None:
        raise InputError(f"{path}: it holds no samples; `ifevalcode mine` makes some from commits")
    return path.resolve().name, kind_of(first, benchmarks), itertools.chain([first], rows)


def _sample_files(folder: Path, settings: SampleSettings, replayed: Path | None) -> list[Path]:
    candidates = []
    for file in sorted(folder.rglob("*")):
        name = file.name.lower()
        if not name.endswith(_SUFFIXES) or name.partition(".")[0] in _NOT_SAMPLES:
            continue
        is_hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
        is_an_option = same_file(file, settings.rules) or same_file(file, settings.exclude)
        if not is_hidden and not is_an_option:
            candidates.append(file)
    files = []
    for file in outside_named_folders(candidates):
        if file.suffix.lower() in DOCUMENT_SUFFIXES or not is_results_file(file):
            files.append(file)
    without_replies = [file for file in files if not same_file(file, replayed)]
    # A folder's only file may hold both the samples and their replies.
    return without_replies or files


def kind_of(first: Row, benchmarks: Sequence[Benchmark]) -> Benchmark:
    """Find the benchmark nearest to a file's first row, so that a missing field can be named."""

    def likeness(benchmark: Benchmark) -> tuple[float, int]:
        shared = len(set(benchmark.fields) & set(first.values))
        return shared / max(len(benchmark.fields), 1), shared

    nearest = max(benchmarks, key=likeness)
    if first.values.keys().isdisjoint(nearest.fields):
        kinds = "; ".join(f"{kind.name} has {', '.join(kind.fields)}" for kind in benchmarks)
        raise first.error(f"its fields are those of no known kind of data set ({kinds})")
    return nearest


def _group_by_sample(
    benchmark: Benchmark, rows: Iterable[Row], settings: SampleSettings
) -> list[_Sample]:
    """Group the benchmark's cases by sample. Odd rows stand among them, in the file's order."""
    samples: list[_Sample] = []
    reader = RowReader(rows, samples.append)
    by_id: dict[str, list[Case]] = {}
    first_rows: dict[tuple[str, str], str] = {}
    for case in benchmark.cases(reader, settings):
        key = (case.id, case.variant)
        if key in first_rows:
            cause = f"{reader.where}: the id {case.id!r} is already used at {first_rows[key]}"
            repeated = OddRow(case.id, case.language, cause)
            if repeated != samples[-1]:  # a row with several cases is listed once
                samples.append(repeated)
            continue
        first_rows[key] = reader.where
        if case.id not in by_id:
            by_id[case.id] = []
            samples.append(by_id[case.id])
        by_id[case.id].append(case)
    return samples


def _head(sample: _Sample) -> Case | OddRow:
    """Return what holds the sample's id and language."""
    return sample[0] if isinstance(sample, list) else sample


def _choose(samples: list[_Sample], settings: SampleSettings) -> list[_Sample]:
    languages = [_language(_head(sample)) for sample in samples]
    known_languages(settings.languages, [language for language in languages if language])
    if settings.shuffle is not None:
        random.Random(settings.shuffle).shuffle(samples)
    per_language: Counter[str] = Counter()
    chosen_samples = []
    for sample in samples:
        language = _language(_head(sample))
        # A language that cannot be read may be a wanted one, misspelt.
        is_wanted = not settings.languages or language in (*settings.languages, "")
        if is_wanted and per_language[language] != settings.samples_per_language:
            per_language[language] += 1
            chosen_samples.append(sample)
    return chosen_samples[: settings.limit]
