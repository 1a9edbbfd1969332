"""Writes a run's edits as SWE-bench predictions."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..core.checks import Reason
from ..core.errors import Fault, InputError
from ..core.objects import Objects
from ..core.scores import Record
from ..core.snapshots import Snapshot
from ..core.text import plural
from ..core.verifier import FileChange
from ..data.storage import write_atomically
from ..runs.run import ConversationKey, Run, conversation_key
from ..samples.loading import Dataset
from .output import Exported, describe_gaps, describe_key, draw_suffix, require_new
from .patches import as_patch, is_whole, with_git_headers

_REFUSALS = (Reason.NO_CODE, Reason.EDIT_DOES_NOT_APPLY)


def write_predictions(run: Run, path: Path, load_dataset: Callable[[], Dataset]) -> Exported:
    """Write one file for each epoch, as SWE-bench takes one patch for an instance.

    `load_dataset` is called only for a patch that the results file does not hold whole.
    """
    attempts = _attempts(run)
    if not attempts:
        raise InputError(f"{run.path}: none of its samples edits a repository, so it has no patch")
    exported = Exported(gaps=describe_gaps(run))
    model = _model_name(run)
    files = defaultdict(list)
    for key, records in attempts.items():
        sample, variant, epoch = key
        try:
            patch = _patch_of(records, load_dataset)
        except (Fault, InputError) as error:
            exported.gaps.append(f"{describe_key(key)} is left out: {error}")
            continue
        file = path.with_stem(path.stem + draw_suffix(variant, epoch))
        prediction = {"instance_id": sample, "model_name_or_path": model, "model_patch": patch}
        files[file].append(prediction)

    for file in files:
        require_new(file)
    for file, predictions in files.items():
        _write(file, predictions)
        empty = sum(not prediction["model_patch"] for prediction in predictions)
        remark = f", {empty:,} with no edit" if empty else ""
        exported.lines.append(f"{file}: {plural(len(predictions), 'prediction')}{remark}.")
    if path.suffix not in (".json", ".jsonl"):
        exported.lines.append("SWE-bench reads it only under a name that ends in .jsonl.")
    skipped_samples = {record.sample for record in run.records} - {
        sample for sample, _, _ in attempts
    }
    if skipped_samples:
        exported.lines.append(
            f"Left out, with no repository: {plural(len(skipped_samples), 'sample')}."
        )
    return exported


def _attempts(run: Run) -> dict[ConversationKey, list[Record]]:
    """Group the records of samples that edit a repository, less follow-ups that were not due."""
    with_environment = set()
    for environment in run.environments.values():
        with_environment.update(environment.get("samples", ()))
    attempts = defaultdict(list)
    for record in run.records:
        edits = record.repository or record.sample in with_environment
        was_asked = record.exchanges or record.verdict.status != "skipped"
        if edits and was_asked:
            attempts[conversation_key(record)].append(record)
    return attempts


def _model_name(run: Run) -> str:
    """SWE-bench makes a folder's name of it, and replaces each slash there."""
    parts = [run.model.get("agent"), run.model.get("model")]
    return run.name or "+".join(str(part) for part in parts if part) or "unknown"


def _patch_of(records: Sequence[Record], load_dataset: Callable[[], Dataset]) -> str:
    """Return the changes of all turns. It is empty only if the model itself changed nothing."""
    last_turn = max(record.turn or 1 for record in records)
    last_records = [record for record in records if (record.turn or 1) == last_turn]
    record = max(
        last_records, key=lambda record: (bool(record.verdict.diff), len(record.exchanges))
    )
    diff = record.verdict.diff
    if diff and is_whole(diff) and not _edits_guidance(record):
        return with_git_headers(diff)
    if last_turn == 1 and record.verdict.reason in _REFUSALS:
        return ""
    if len(record.exchanges) < last_turn:
        raise Fault(f"it has no answer. {record.verdict.detail}".strip())
    if record.exchanges[-1].reply.files == {}:
        return ""
    return as_patch(_changes_of(record, load_dataset))


def _edits_guidance(record: Record) -> bool:
    """The diff of such an edit starts from the guidance that was given, and not the commit's."""
    paths: set[str] = set()
    for exchange in record.exchanges:
        paths.update(exchange.reply.guidance_before or (), exchange.reply.guidance_seen or ())
    return any(f"diff --git a/{path} " in record.verdict.diff for path in paths)


def _changes_of(record: Record, load_dataset: Callable[[], Dataset]) -> dict[str, FileChange]:
    """Work the changes out again from the replies, and from the files that the run had."""
    replies = [exchange.reply for exchange in record.exchanges]
    snapshot = Snapshot(record.repository)
    if replies[-1].files is not None and _is_stored(snapshot):
        return _changes_to(snapshot, replies[-1].changes)

    dataset = load_dataset()  # this stores the repositories' files
    case = next((case for case in dataset.cases if case.id == record.sample), None)
    if case is None or case.workspace is None:
        raise Fault("the data set no longer has it")
    if not record.repository:
        snapshot = case.workspace.snapshot
    elif not _is_stored(snapshot):
        raise Fault("its repository has changed since the run; check out the one that it had")
    case = replace(case, workspace=replace(case.workspace, snapshot=snapshot))
    files = dataset.benchmark.submission(case, replies).files
    return _changes_to(snapshot, {path: change.after for path, change in files.items()})


def _is_stored(snapshot: Snapshot) -> bool:
    return bool(snapshot.digest) and not Objects().find_missing([snapshot.digest])


def _changes_to(snapshot: Snapshot, files: Mapping[str, bytes | None]) -> dict[str, FileChange]:
    changes = {path: FileChange.of(snapshot, path, content) for path, content in files.items()}
    return {path: change for path, change in changes.items() if change.before != change.after}


def _write(path: Path, predictions: Sequence[Mapping[str, str]]) -> None:
    """SWE-bench goes by the file's suffix."""
    with write_atomically(path) as file:
        if path.suffix == ".json":
            json.dump(predictions, file, indent=2)
        else:
            file.writelines(json.dumps(prediction) + "\n" for prediction in predictions)
