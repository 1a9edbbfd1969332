"""What a model is told of a repository, and what its replies make of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...core.checks import Case, Reason, Verdict
from ...core.contents import mark_as
from ...core.objects import Objects
from ...core.replies import Reply
from ...core.snapshots import Snapshot, TreeEntry
from ...core.text import fence_code
from ...core.verifier import FileChange, Submission
from ...data.text import decode_text
from ...guidance import top_guide_with_imports
from ...languages.reasoning import without_reasoning
from ...repos.edits import EditError, NoEdit, apply_reply
from ...repos.edits.rendering import as_diff
from ...repos.testing import changes_between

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
    """Return the repository as a chat model is shown it."""
    return case.guidance.laid_on(_snapshot(case)) if case.guidance else _snapshot(case)


def _as_the_model_found_it(case: Case, reply: Reply) -> Snapshot:
    """An edit to a guidance file starts from the form that was given, and not the commit's."""
    was_shown_guidance = reply.files is None and reply.guidance_seen is not None
    snapshot = _with_guidance(case) if was_shown_guidance else _snapshot(case)
    return snapshot.with_files(reply.guidance_before) if reply.guidance_before else snapshot


def _listing(introduction: str, texts: Mapping[str, str]) -> str:
    """Show files in a prompt. It is empty if there are none."""
    if not texts:
        return ""
    blocks = [f"{path}\n{fence_code(text, '')}\n" for path, text in texts.items()]
    return f"{introduction}\n\n" + "".join(blocks)


def _guide(case: Case) -> str:
    texts = top_guide_with_imports(case.guidance.files) if case.guidance else {}
    return _listing("The repository has these instructions for work on it.", texts)


def _shown_files(
    snapshot: Snapshot, changes: Mapping[str, bytes | None], paths: Sequence[str]
) -> str:
    edited = snapshot.with_files(changes) if changes else snapshot
    texts = {}
    for path in paths:
        content = edited.read(path)
        if content is not None:
            texts[path] = decode_text(content)
    return _listing("These files of the repository are as follows.", texts)


def requests(case: Case, replies: Sequence[str]) -> Iterator[str]:
    """Yield the user's message in each turn up to the next, for a model that sees only those."""
    snapshot = _with_guidance(case)
    first, *later = case.data["turns"]
    files = _shown_files(snapshot, {}, first["show"])
    yield f"{_guide(case)}{files}{first['prompt']}\n\n{_FORM}"
    state = _EditState({})
    for reply, turn in zip(replies, later, strict=False):
        state = _with_edit(Reply(reply), state.changes, snapshot)
        form = _NOT_APPLIED.format(state.error) if state.error else _APPLIED
        files = _shown_files(snapshot, state.changes, turn["show"])
        yield f"{files}{turn['prompt']}\n\n{form}"


class _EditState(NamedTuple):
    """The repository after a reply."""

    changes: dict[str, bytes | None]
    """The changes of all turns so far."""
    error: EditError | None = None
    """Why the reply's own edit is not among them."""
    notes: Sequence[str] = ()
    """A sentence on each part of the reply that was not applied."""


def _with_edit(reply: Reply, changes: dict[str, bytes | None], snapshot: Snapshot) -> _EditState:
    if reply.files is not None:
        return _EditState(reply.changes)
    edited = snapshot.with_files(changes) if changes else snapshot
    try:
        applied = apply_reply(without_reasoning(reply.text), edited.content, edited.paths)
    except EditError as error:
        return _EditState(changes, error, error.notes)
    return _EditState(changes | applied.changes, None, applied.notes)


def with_answer(submission: Submission, case: Case, replies: Sequence[Reply]) -> Submission:
    """Add the changes of all turns, and the verdict on a last reply whose edit does not apply."""
    snapshot = _as_the_model_found_it(case, replies[-1])
    state = _EditState({})
    for reply in replies:
        state = _with_edit(reply, state.changes, snapshot)
    files = {}
    for path in sorted(state.changes):
        change = FileChange.of(snapshot, path, state.changes[path])
        if change.before != change.after:
            files[path] = change
    refusal = None
    if state.error:
        reason = Reason.NO_CODE if isinstance(state.error, NoEdit) else Reason.EDIT_DOES_NOT_APPLY
        refusal = Verdict("failed", reason, "\n".join([str(state.error), *state.notes]))
    return replace(submission, files=files, refusal=refusal, unapplied=state.notes)


def reference_in(case: Case, turn: int) -> Reply | None:
    """Return the reference as a reply: this turn's diff, and the changes of all turns so far."""
    references: list[Mapping[str, TreeEntry | None] | None] = [{}]
    references += [turn_data["reference"] for turn_data in case.data["turns"]]
    reference = references[turn]
    if reference is None:
        return None
    snapshot = _snapshot(case)
    before = snapshot.with_files(_contents(references[turn - 1] or {}))
    after = snapshot.with_files(_contents(reference))
    diff = as_diff(changes_between(before, after))
    changes = {path: change.after for path, change in changes_between(snapshot, after).items()}
    return Reply(fence_code(diff, "diff")).with_changes(changes)


def _contents(entries: Mapping[str, TreeEntry | None]) -> dict[str, bytes | None]:
    objects = Objects()
    contents: dict[str, bytes | None] = dict.fromkeys(entries)
    for path, entry in entries.items():
        if entry is not None:
            kind, name = entry
            contents[path] = mark_as(objects.get(name), kind)
    return contents
