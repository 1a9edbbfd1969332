"""Reads a file of SWE-bench predictions, and applies their patches as SWE-bench does."""

from collections.abc import Iterator

import msgspec

from ...config.settings import SandboxSettings
from ...core.checks import Reason, Verdict
from ...core.hashing import digest
from ...core.jobs import Job
from ...core.replies import Reply, SavedReply, reply_from
from ...core.row import Row
from ...core.snapshots import Snapshot
from ...core.workspaces import Environment, Workspace
from ...languages.proof import decode_output, last_lines, tool_fault
from ...repos.testing import expectations
from ...sandbox.runner import Runner

MARK = "A SWE-bench prediction, whose patch follows.\n"
"""Starts the reply that holds a prediction. A model's own edits are applied more leniently."""

_REFUSED = 3
_APPLY = f"""
patch=$TMPDIR/patch.diff
cat > "$patch"
exec 2>&1
for way in 'git apply' 'git apply --3way' 'git apply --reject' \\
    'patch --batch --forward --fuzz=5 --no-backup-if-mismatch -p1 -i'; do
    git reset -q --hard && git clean -fdq || exit 1
    $way "$patch" && exit
done
git apply --check --reverse "$patch" 2> /dev/null || exit {_REFUSED}
"""


def predictions_in(row: Row) -> Iterator[SavedReply]:
    """Read one prediction, or an object that maps the ids of instances to theirs."""
    rows = [row]
    if row.values and all(isinstance(value, dict) for value in row.values.values()):
        rows = [row.part({"instance_id": name} | value) for name, value in row.values.items()]
    for prediction in rows:
        if "model_patch" not in prediction.values:
            prediction.require("model_patch")
        prediction.text("model_patch", "")  # for its check; a patch's line endings must stay
        patch = prediction.get("model_patch", "")
        yield SavedReply(prediction.identifier("instance_id"), Reply(MARK + patch))


def reply_from_patch(patch: str, snapshot: Snapshot, settings: SandboxSettings) -> Reply | Verdict:
    """Return a reply that holds the patch's changes, or the verdict on a patch that makes none."""
    if not patch.strip():
        return Verdict("failed", Reason.NO_CODE, "the prediction's patch is empty")
    key = digest("a prediction's changes", _APPLY, patch, snapshot.digest)
    stored = expectations().get(key)
    if stored is None:
        stored = _apply(patch, snapshot, settings)
        expectations().put(key, stored)
    reply = reply_from(stored)
    if reply.files is None:
        return Verdict("failed", Reason.EDIT_DOES_NOT_APPLY, reply.text)
    return reply


def _apply(patch: str, snapshot: Snapshot, settings: SandboxSettings) -> object:
    """Return the fields of a reply, which has no files if the patch does not apply."""
    # Only the files that it may name are written out. Git quotes a name that is not ASCII.
    patched_entries = {}
    for path, entry in snapshot.entries.items():
        if path in patch or not path.isascii():
            patched_entries[path] = entry
    job = Job(
        ["bash", "-c", _APPLY],
        stdin=patch.encode(errors="replace"),
        tool=True,
        workspace=Workspace(Snapshot.of(patched_entries), Environment(tools=("patch",))),
        changes=True,
    )
    with Runner(settings) as runner:
        outcome = runner.run(job)
    if outcome.exit_code == _REFUSED:
        return {"text": last_lines(decode_output(outcome.stdout))}
    if outcome.exit_code or outcome.exceeded:
        raise tool_fault("git apply", outcome)
    reply = Reply("").with_changes(outcome.changes)
    return msgspec.to_builtins({"text": "", "files": reply.files, "kinds": reply.kinds})
