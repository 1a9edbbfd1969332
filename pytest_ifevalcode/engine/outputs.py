"""Writes the results and reports that the settings ask for, and never over a file that was read."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..config.settings import OutputSettings, Settings
from ..core.errors import FatalFault, Fault, InputError
from ..core.jobs import Job
from ..data.storage import require_writable, same_file
from ..repos.kept import save_workspace
from ..runs.file import saved_replies, write_run
from ..runs.run import Run
from ..stats.gate import Decision
from ..stats.metrics import Scorer


def require_safe_outputs(settings: Settings, further_inputs: Sequence[Path] = ()) -> None:
    """Refuse an output that is unwritable or is also an input, before any reply is paid for."""
    replayed = settings.model.replayed
    inputs = [
        Path(settings.samples.dataset).expanduser(),
        settings.samples.rules,
        settings.samples.exclude,
        settings.model.system_prompt,
        replayed,
        *further_inputs,
    ]
    save = settings.output.save
    # New verdicts may replace those of the baseline, or of the saved run that is replayed.
    if save:
        _require_free(save, [] if _is_replayed_run(save, replayed) else inputs)
    in_use = [*inputs, settings.gate.compare, save]
    for report in (settings.output.html, settings.output.markdown):
        if report:
            _require_free(report, in_use)
            in_use.append(report)


def _is_replayed_run(path: Path, replayed: Path | None) -> bool:
    """Tell whether `path` is the file that is replayed, and holds a saved run."""
    if replayed is None or not same_file(path, replayed):
        return False
    return saved_replies(replayed) is not None


def _require_free(path: Path, in_use: Sequence[Path | None]) -> None:
    require_writable(path)
    if any(same_file(path, used_path) for used_path in in_use):
        raise InputError(f"{path}: this command uses that file already; write to another one")


def save_results(settings: Settings, run: Run, decision: Decision | None) -> Iterator[str]:
    """Write the results file, if one was asked for, and yield a line that names it."""
    path = settings.output.save
    if not path:
        return
    # A run that fails the gate does not replace its baseline, or the next try would pass.
    if same_file(path, settings.gate.compare) and decision and not decision.holds:
        path = path.with_suffix(f".rejected{path.suffix}")
    yield f"Results: {_display_path(write_run(path, run))}"


def write_reports(
    output: OutputSettings,
    runs: Sequence[Run],
    scorer: Scorer,
    decision: Decision | None = None,
    baseline: Run | None = None,
    *,
    rank_by: str = "",
) -> Iterator[str]:
    """Write each report, and yield a line that names it. The imports are slow, so they wait."""
    if output.markdown:
        from ..reports.markdown import markdown

        _write(output.markdown, [markdown(runs, scorer, decision, rank_by)])
        yield f"Markdown: {_display_path(output.markdown)}"
    if output.html:
        from ..reports.html import html_parts

        _write(output.html, html_parts(runs, scorer, decision, baseline, rank_by))
        yield f"Report: {_display_path(output.html)}"


def keep_workspace(job: Job, sample: str, folder: Path) -> str:
    """Save a job's workspace to debug in. Return a note on where it is, or on why it is not."""
    try:
        return f"kept the workspace of {sample} in {save_workspace(job, sample, folder)}"
    except Fault as fault:  # the verdict stands
        return f"warning: {fault}"


def _write(path: Path, parts: Iterable[str]) -> None:
    """Write the file in place, as it may be one that a CI runner has made and holds open."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
            file.writelines(parts)
    except OSError as error:
        raise FatalFault(f"cannot write {path}: {error.strerror or error}") from None


def _display_path(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
