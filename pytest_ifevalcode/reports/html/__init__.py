"""A report as one HTML page that needs nothing else."""

import base64
import hashlib
import itertools
import json
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib import resources
from typing import Any

import jinja2
from markupsafe import Markup

from ...core.text import escape_controls, plural
from ...runs.run import Run
from ...stats.comparison import Comparison, compare
from ...stats.gate import Decision
from ...stats.metrics import Scorer, measure
from ..figures import CHANGE_HEADS, DETECTS, figures, moved_by
from ..guidance import EFFECT_HEADS
from ..notes import cause
from ..view import ChangesView, GateView, RunView, ScoresView
from .charts import charts, color_of, scoreboard
from .items import Items
from .plot import cost_plot

_STYLES = ("theme.css", "page.css", "charts.css", "table.css", "detail.css", "attempts.css")
_SCRIPTS = (
    "text.js",
    "data.js",
    "attempts.js",
    "detail.js",
    "table.js",
    "address.js",
    "controls.js",
)
# So many conversations are compressed together, as neighbours have much in common.
_BUNDLE = 20


def html_parts(
    runs: Sequence[Run],
    scorer: Scorer,
    decision: Decision | None = None,
    baseline: Run | None = None,
    rank_by: str = "",
) -> Iterator[str]:
    """Yield the page piece by piece. The decision and the baseline are those of the last run.

    With a baseline and no decision, raises InputError if the two cannot be compared.
    """
    view = ScoresView.of(runs, scorer, rank_by)
    gate = GateView.of(decision) if decision else None
    comparison = decision.comparison if decision else None
    changes = gate.changes if gate else None
    if baseline and not decision and runs[-1].complete:
        comparison = compare(baseline, runs[-1], scorer)
        changes = ChangesView.of(comparison)
    before = None
    if baseline and comparison:
        before = _as_compared(baseline, runs[-1], comparison, scorer)
    moves = comparison.metrics if comparison else {}
    charted = {name: moves[name] for name in before.metrics} if before else moves
    drawn = charts(view, before, charted) if any(entry.metrics for entry in view.runs) else []
    items = Items(view, baseline, changes)
    style = _concatenate_assets(_STYLES)
    script = _concatenate_assets(_SCRIPTS)
    return _template().generate(
        style=style,
        script=script,
        policy=(
            f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
            "img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
        ),
        view=view,
        gate=gate,
        changes=changes,
        moves=moves,
        scoreboard=scoreboard(view),
        charts=drawn,
        ranked_colors=[color_of(standing.position) for standing in view.standings],
        plot=cost_plot(view),
        index=_pack_json(items.index(drawn) | {"bundle": _BUNDLE}),
        bundles=_packed_in_bundles(items.conversations()),
    )


def _as_compared(baseline: Run, run: Run, comparison: Comparison, scorer: Scorer) -> RunView:
    """Cut the baseline down, so that a run is not drawn against other samples or other checks."""
    samples = {record.sample for record in run.judged}
    records = [record for record in baseline.records if record.sample in samples]
    names = list(comparison.metrics)
    if comparison.new_items:
        # The gate compares a score on the shared checks, but the run's bar counts all of its own.
        on_shared_checks = measure(run.shared_with(baseline), scorer)
        names = [name for name in names if name in on_shared_checks]
    metrics = {name: comparison.metrics[name].before for name in names}
    return RunView("baseline", replace(baseline, records=records), metrics)


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_printable_if_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        cause=cause,
        plural=plural,
        figures=figures,
        moved_by=moved_by,
        CHANGE_HEADS=CHANGE_HEADS,
        EFFECT_HEADS=EFFECT_HEADS,
        DETECTS=DETECTS,
    )
    return environment.get_template("page.html")


def _printable_if_text(value: Any) -> Any:
    return escape_controls(value) if type(value) is str else value


def _concatenate_assets(names: Sequence[str]) -> Markup:
    folder = resources.files(__name__)
    return Markup("\n".join((folder / name).read_text(encoding="utf-8") for name in names))


def _hash(source: str) -> str:
    digest = hashlib.sha256(source.encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"


def _pack_json(content: object) -> str:
    """Compress JSON and put it in base64. `data.js` opens it when it is first needed."""
    text = json.dumps(content, separators=(",", ":"))
    return base64.b64encode(zlib.compress(text.encode())).decode()


def _packed_in_bundles(conversations: Iterator[object]) -> Iterator[str]:
    for first in conversations:
        yield _pack_json([first, *itertools.islice(conversations, _BUNDLE - 1)])
