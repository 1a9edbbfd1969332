"""The summary that ends a run in the terminal."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from ..runs.run import Run
from ..stats.metrics import Metric, Scorer
from .contenders import scores_of
from .figures import figures, in_number_order
from .notes import caveats, title, totals
from .page import Page, aligned

_MAIN = ("overall_accuracy", "correctness", "instruction")


def summary(run: Run, scorer: Scorer, *, color: bool, width: int) -> str:
    page = Page(color=color, width=width)
    page.say(title(run), "bold")
    page.tell(caveats(run))
    _scores(page, scores_of(run, scorer))
    page.gap()
    page.tell(totals(run))
    return str(page)


def _scores(page: Page, metrics: Mapping[str, Metric]) -> None:
    if not metrics:
        return
    page.gap()
    tabled = _main_table(page, metrics)
    groups: dict[str, list[list[str]]] = defaultdict(list)
    for name, metric in metrics.items():
        # There is a pass@k for every k, language and group: too many to show.
        minor = metric.source is not None and (
            metric.source in _MAIN or metric.language is not None or ":" in name
        )
        if name not in tabled and not minor:
            group, _, member = name.partition(":") if ":" in name else ("", "", name)
            groups[group].append([member, *figures(metric)])
    if groups:
        page.gap()
    for group in sorted(groups, key=bool):
        if group:
            page.say(f"{group}:", "bold")
            groups[group].sort(key=lambda row: in_number_order(row[0]))
        page.flow(aligned(groups[group], left=1), indent=2 if group else 0)
    page.say("Each score is followed by its count and its 95% interval.")


def _main_table(page: Page, metrics: Mapping[str, Metric]) -> set[str]:
    """Returns the names that it has shown."""
    main = [name for name in _MAIN if name in metrics]
    if not main:
        return set()
    languages = sorted({each.language for each in metrics.values() if each.language})
    ks = [name.rpartition("_")[2] for name, each in metrics.items() if each.source in main]
    rows = {"all": main}
    rows |= {language: [f"{language}_{name}" for name in main] for language in languages}
    rows |= {k: [f"{name}_{k}" for name in main] for k in ks}
    columns = [
        aligned([figures(metrics.get(name)) for name in names])
        for names in zip(*rows.values(), strict=True)
    ]
    page.table([["", *main], *zip(rows, *columns, strict=True)])
    return {name for names in rows.values() for name in names}
