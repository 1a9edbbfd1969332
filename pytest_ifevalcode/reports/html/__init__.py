"""A report as one HTML page that needs nothing else."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import replace
from importlib import resources
from typing import Any

import jinja2
from markupsafe import Markup

from ...core.text import plural, printable
from ...runs.run import Run
from ...stats.comparison import Comparison, compare
from ...stats.gate import Decision
from ...stats.metrics import Scorer
from .. import notes
from ..contenders import Contender, contenders, warnings
from ..figures import CHANGE_HEADS, DETECTS, change_figures, figures
from .charts import charts, scoreboard
from .items import item_data

_STYLES = ("theme.css", "page.css", "charts.css", "table.css", "detail.css")
_SCRIPTS = ("text.js", "detail.js", "table.js")


def html(
    runs: Sequence[Run],
    scorer: Scorer,
    decision: Decision | None = None,
    baseline: Run | None = None,
) -> str:
    """The decision and the baseline are those of the last run.

    With a baseline and no decision, raises InputError if the two cannot be compared.
    """
    entries = contenders(runs, scorer)
    comparison = decision.comparison if decision else None
    if baseline and not decision and runs[-1].complete:
        comparison = compare(baseline, runs[-1], scorer)
    before = _as_compared(baseline, runs[-1], comparison) if baseline and comparison else None
    index, conversations = item_data(entries, baseline, comparison)
    style, script = _joined(_STYLES), _joined(_SCRIPTS)
    return _template().render(
        style=style,
        script=script,
        policy=(
            f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
            "img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
        ),
        entries=entries,
        warnings=list(warnings(entries)),
        decision=decision,
        gated=notes.gated_figures(decision or _ungated(comparison)),
        comparison=comparison,
        scoreboard=scoreboard(entries),
        charts=charts(entries, before) if any(entry.metrics for entry in entries) else [],
        index=index,
        conversations=conversations,
    )


def _ungated(comparison: Comparison | None) -> Decision:
    """With no gate, the metrics shown are those that one would look at."""
    return Decision([], comparison, comparison.headline if comparison else ())


def _as_compared(baseline: Run, run: Run, comparison: Comparison) -> Contender:
    """So that a run is not drawn against other samples, or a score from other checks."""
    samples = {record.sample for record in run.judged}
    cut = replace(baseline, records=[each for each in baseline.records if each.sample in samples])
    return Contender(
        "baseline", cut, {name: each.before for name, each in comparison.metrics.items()}
    )


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters["extent"] = notes.extent
    environment.globals.update(
        notes=notes,
        plural=plural,
        figures=figures,
        change_figures=change_figures,
        CHANGE_HEADS=CHANGE_HEADS,
        DETECTS=DETECTS,
    )
    return environment.get_template("page.html")


def _printable(value: Any) -> Any:
    return printable(value) if type(value) is str else value


def _joined(names: Sequence[str]) -> Markup:
    folder = resources.files(__name__)
    return Markup("\n".join((folder / name).read_text(encoding="utf-8") for name in names))


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
