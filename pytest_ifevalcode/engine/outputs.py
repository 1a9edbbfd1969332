"""Writes the reports that the settings ask for, and never over a file that was read."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..config.settings import Settings
from ..core.errors import FatalFault, InputError
from ..data.storage import require_writable, same_file
from ..runs.file import saved_replies
from ..runs.run import Run
from ..stats.gate import Decision
from ..stats.metrics import Scorer


def require_safe_outputs(settings: Settings, runs: Sequence[Path] = ()) -> None:
    """Called at the start, and not after the replies have been paid for."""
    replayed = Path(settings.model.removeprefix("replay:")).expanduser()
    dataset = Path(settings.dataset).expanduser()
    inputs = [dataset, replayed, settings.rules, settings.exclude, settings.system_prompt, *runs]
    outputs = [path for path in (settings.save, settings.html, settings.markdown) if path]
    for number, path in enumerate(outputs):
        require_writable(path)
        if path is settings.save:
            # New verdicts may replace those of the baseline or of the run that is replayed.
            renews = same_file(path, replayed) and saved_replies(replayed) is not None
            others = [] if renews else inputs
        else:
            others = [*inputs, settings.compare, *outputs[:number]]
        if any(same_file(path, other) for other in others):
            raise InputError(f"{path}: this command uses that file already; write to another one")


def results_path(settings: Settings, decision: Decision | None) -> Path | None:
    """A run that fails the gate does not replace its baseline, or the next try would pass."""
    path = settings.save
    if path and same_file(path, settings.compare) and decision and not decision.holds:
        return path.with_suffix(f".rejected{path.suffix}")
    return path


def write_reports(
    settings: Settings,
    runs: Sequence[Run],
    scorer: Scorer,
    decision: Decision | None = None,
    baseline: Run | None = None,
    *,
    rank_by: str = "",
) -> Iterator[tuple[str, Path]]:
    """Gives the name and the path of each."""
    if settings.markdown:
        from ..reports.markdown import markdown

        _write(settings.markdown, [markdown(runs, scorer, decision, rank_by)])
        yield "Markdown", settings.markdown
    if settings.html:
        from ..reports.html import html_parts

        _write(settings.html, html_parts(runs, scorer, decision, baseline, rank_by))
        yield "Report", settings.html


def _write(path: Path, parts: Iterable[str]) -> None:
    """In place, as the file may be one that a CI runner has made and holds open."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
            file.writelines(parts)
    except OSError as error:
        raise FatalFault(f"cannot write {path}: {error.strerror or error}") from None
