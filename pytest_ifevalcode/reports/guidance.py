"""Says which guidance files reached the model, and which differ from the baseline's."""

from collections.abc import Iterator

from ..core.text import plural
from ..runs.run import Run
from ..stats.guidance import GuidanceChanges, ReachCounts, count_reach
from .notes import Note

_MOST_FILES_OF_A_RUN = 5
_MOST_DIFFERENCES = 50


def reached(run: Run) -> Iterator[Note]:
    """The lines of a run's totals."""
    counts = count_reach(run)
    paths = list(counts.texts)
    for path in paths[:_MOST_FILES_OF_A_RUN]:
        words = f"{path} {_reach_in_words(path, counts)}"
        yield Note(words, "plain" if counts.has_reached(path) else "yellow")
    rest = paths[_MOST_FILES_OF_A_RUN:]
    if rest:
        yield Note(f"and {plural(len(rest), 'more guidance file')}", indent=2)


def differences(changes: GuidanceChanges) -> Iterator[Note]:
    """The lines of a comparison."""
    if changes.baseline_is_unknown:
        yield Note("The baseline does not record its guidance: save a new one", "yellow")
    if not changes.files:
        return
    paths = list(changes.files)
    counts = changes.reach
    if counts:
        paths.sort(key=counts.has_reached, reverse=True)
    yield Note(f"Guidance that differs from the baseline's: {plural(len(paths), 'file')}", "bold")
    for path in paths[:_MOST_DIFFERENCES]:
        named = f"{path} ({changes.files[path]})"
        if counts is None or changes.files[path] == "deleted":
            yield Note(named, indent=2)
        elif counts.has_reached(path):
            yield Note(f"{named} {_reach_in_words(path, counts)}", indent=2)
        else:
            yield Note(f"{named}: its text never reached the model", "yellow", indent=2)
    rest = paths[_MOST_DIFFERENCES:]
    if rest:
        yield Note(f"and {len(rest):,} more", indent=2)


def _reach_in_words(path: str, counts: ReachCounts) -> str:
    words = f"reached the model in {counts.texts[path]:,} of {plural(counts.samples, 'sample')}"
    if counts.descriptions[path]:
        words += f", and its description alone in {counts.descriptions[path]:,}"
    return words
