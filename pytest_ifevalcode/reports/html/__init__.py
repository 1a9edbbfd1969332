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
from ..figures import CHANGE_HEADS, DETECTS, change_figures, figures
from ..notes import cause
from ..view import ChangesView, GateView, RunView, ScoresView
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
    view = ScoresView.of(runs, scorer)
    gate = GateView.of(decision) if decision else None
    comparison = decision.comparison if decision else None
    changes = gate.changes if gate else None
    if baseline and not decision and runs[-1].complete:
        comparison = compare(baseline, runs[-1], scorer)
        changes = ChangesView.of(comparison)
    before = _as_compared(baseline, runs[-1], comparison) if baseline and comparison else None
    index, conversations = item_data(view.runs, baseline, comparison)
    style, script = _joined(_STYLES), _joined(_SCRIPTS)
    return _template().render(
        style=style,
        script=script,
        policy=(
            f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
            "img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
        ),
        view=view,
        gate=gate,
        changes=changes,
        moves=comparison.metrics if comparison else {},
        scoreboard=scoreboard(view),
        charts=charts(view, before) if any(entry.metrics for entry in view.runs) else [],
        index=index,
        conversations=conversations,
    )


def _as_compared(baseline: Run, run: Run, comparison: Comparison) -> RunView:
    """So that a run is not drawn against other samples, or a score from other checks."""
    samples = {record.sample for record in run.judged}
    cut = replace(baseline, records=[each for each in baseline.records if each.sample in samples])
    return RunView(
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
    environment.globals.update(
        cause=cause,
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
