"""What a model is told of a repository, and what its replies make of it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ...core.checks import Case, Reason, Verdict
from ...core.contents import marked
from ...core.objects import Objects
from ...core.replies import Reply
from ...core.snapshots import Entry, Snapshot
from ...core.text import fenced
from ...core.verifier import FileChange
from ...edits import EditError, NoEdit, apply_reply
from ...edits.rendering import as_diff
from ...guidance import top_guide_with_imports
from ...languages.reasoning import without_reasoning
from ...verifiers.repository import changes_between

_FORM = (
    "Reply with your edit in one of these forms:\n"
    "- a unified diff in a ```diff block, with paths from the repository's root\n"
    "- each changed or new file in full, in a code block under a line that holds only its path\n"
    "- under a line that holds a file's path, blocks of the form\n"
    "<<<<<<< SEARCH\nthe exact lines\n=======\nthe new lines\n>>>>>>> REPLACE"
)
_APPLIED = "Your edit has been applied. Reply with a further edit, in one of the same forms."
_NOT_APPLIED = (
    "Your last reply changed nothing, as {}. Reply with an edit in one of the same forms."
)


def _snapshot(case: Case) -> Snapshot:
    assert case.workspace
    return case.workspace.snapshot


def _with_guidance(case: Case) -> Snapshot:
    """The repository as a chat model is shown it."""
    return case.guidance.laid_on(_snapshot(case)) if case.guidance else _snapshot(case)


def _as_the_model_found_it(case: Case, reply: Reply) -> Snapshot:
    """An edit to a guidance file starts from the form that was given, and not the commit's."""
    if reply.guidance_before:
        return _snapshot(case).with_files(reply.guidance_before)
    was_shown_guidance = reply.files is None and reply.guidance_seen is not None
    return _with_guidance(case) if was_shown_guidance else _snapshot(case)


def _guide(case: Case) -> str:
    texts = top_guide_with_imports(case.guidance.files) if case.guidance else {}
    listed = "".join(f"{path}\n{fenced(text, '')}\n" for path, text in texts.items())
    return listed and f"The repository has these instructions for work on it.\n\n{listed}"


def _shown(snapshot: Snapshot, changes: Mapping[str, bytes | None], paths: Sequence[str]) -> str:
    edited = snapshot.with_files(changes) if changes else snapshot
    contents = {path: edited.read(path) for path in paths}
    listed = "".join(
        f"{path}\n{fenced(content.decode('utf-8-sig', 'replace'), '')}\n"
        for path, content in contents.items()
        if content is not None
    )
    return listed and f"These files of the repository are as follows.\n\n{listed}"


def requests(case: Case, replies: Sequence[str]) -> Iterator[str]:
    """The user's message in each turn up to the next, for a model that sees only those."""
    snapshot, turns = _with_guidance(case), case.data["turns"]
    states = [({}, None), *_states(snapshot, [*map(Reply, replies)])]
    for number, ((changes, error), turn) in enumerate(zip(states, turns, strict=False)):
        form = _FORM if not number else _NOT_APPLIED.format(error) if error else _APPLIED
        files = _shown(snapshot, changes, turn["show"]).replace("\r\n", "\n")
        guide = "" if number else _guide(case)
        yield f"{guide}{files}{turn['prompt']}\n\n{form}"


def _states(
    snapshot: Snapshot, replies: Sequence[Reply]
) -> Iterator[tuple[dict[str, bytes | None], EditError | None]]:
    """After each reply, the changes so far, and why its own edit is not among them."""
    changes: dict[str, bytes | None] = {}

    def read(path: str) -> bytes | None:
        return changes[path] if path in changes else snapshot.read(path)

    for reply in replies:
        try:
            if reply.files is not None:
                changes = reply.changes
            else:
                paths = {*snapshot.paths, *changes} - {p for p in changes if changes[p] is None}
                changes = changes | apply_reply(without_reasoning(reply.text), read, paths)
            yield changes, None
        except EditError as error:
            yield changes, error


def edit_in(case: Case, replies: Sequence[Reply]) -> tuple[dict[str, FileChange], Verdict | None]:
    """The changes of all turns, and the verdict on a last reply whose edit does not apply."""
    snapshot = _as_the_model_found_it(case, replies[-1])
    *_, (changes, error) = _states(snapshot, replies)
    files = {path: FileChange.of(snapshot, path, changes[path]) for path in sorted(changes)}
    files = {path: change for path, change in files.items() if change.before != change.after}
    reason = Reason.NO_CODE if isinstance(error, NoEdit) else Reason.EDIT_DOES_NOT_APPLY
    return files, Verdict("failed", reason, str(error)) if error else None


def reference_in(case: Case, turn: int) -> Reply | None:
    """Returns the reference as a reply: this turn's diff, and the changes of all turns so far."""
    references = [{}, *(data["reference"] for data in case.data["turns"])]
    if references[turn] is None:
        return None
    snapshot = _snapshot(case)
    before = snapshot.with_files(_contents(references[turn - 1] or {}))
    after = snapshot.with_files(_contents(references[turn]))
    diff = as_diff(changes_between(before, after))
    changes = {path: change.after for path, change in changes_between(snapshot, after).items()}
    return Reply(fenced(diff, "diff")).with_changes(changes)


def _contents(entries: Mapping[str, Entry | None]) -> dict[str, bytes | None]:
    objects = Objects()
    contents: dict[str, bytes | None] = dict.fromkeys(entries)
    for path, entry in entries.items():
        if entry is not None:
            kind, name = entry
            contents[path] = marked(objects.get(name), kind)
    return contents
