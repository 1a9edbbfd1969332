"""Writes a run's conversations in ATIF, Harbor's Agent Trajectory Interchange Format."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from ..core.errors import InputError
from ..core.replies import Exchange, Usage
from ..core.scores import Record
from ..core.steps import Step, ToolCall
from ..core.text import plural
from ..runs.conversations import repeated_messages
from ..runs.run import Run, conversation_key
from .output import Exported, describe_gaps, describe_key, draw_suffix, new_folder, safe_name

Json = dict[str, Any]

_SOURCES = {"assistant": "agent", "user": "user"}


def write_trajectories(run: Run, path: Path) -> Exported:
    """Write one file for each sample and epoch, with all of its turns and its verdicts."""
    conversations = run.conversations()
    if not conversations:
        raise InputError(f"{run.path}: it holds no reply, so it has no trajectory")
    attempts = defaultdict(list)
    for record in run.records:
        attempts[conversation_key(record)].append(record)

    exported = Exported(gaps=describe_gaps(run))
    with new_folder(path) as folder:
        for key, records in attempts.items():
            if key in conversations:
                sample, variant, epoch = key
                turns = conversations[key]
                name = safe_name(sample) + draw_suffix(variant, epoch)
                trajectory = _trajectory(run, [turns[turn] for turn in sorted(turns)], records)
                trajectory["session_id"] = f"{run.created}/{name}"
                _write(folder / f"{name}.json", trajectory)
            elif records[0].verdict.status != "skipped":
                cause = f"it has no answer. {records[0].verdict.detail}".strip()
                exported.gaps.append(f"{describe_key(key)} is left out: {cause}")
    exported.lines.append(f"{path}: {plural(len(conversations), 'trajectory file')}.")
    return exported


def _write(path: Path, trajectory: Json) -> None:
    # Harbor refuses half of a surrogate pair, which a reply may hold.
    with path.open("x", encoding="utf-8", errors="replace") as file:
        file.write(json.dumps(trajectory, indent=2, ensure_ascii=False) + "\n")


def _trajectory(run: Run, exchanges: Sequence[Exchange], records: Sequence[Record]) -> Json:
    steps: list[Json] = []
    answers = []
    tools = {}
    for turn, step in _steps_of(exchanges):
        if step.role == "tools":
            for tool in json.loads(step.text):
                tools[tool["name"]] = {"type": "function", "function": tool}
            continue
        steps.append(_step(len(steps) + 1, turn, step))
        if step.role == "assistant":
            answers.append(step)

    name, _, version = str(run.model.get("agent") or "chat").partition("@")
    agent = {"name": name, "version": version or "unknown", "model_name": run.model.get("model")}
    if tools:
        agent["tool_definitions"] = list(tools.values())
    totals = {f"total_{name}": value for name, value in _metrics(answers).items()}
    first = records[0]
    return {
        "schema_version": "ATIF-v1.8",
        "agent": agent,
        "steps": steps,
        "final_metrics": totals | {"total_steps": len(steps)},
        "extra": {
            "sample": first.sample,
            "variant": first.variant,
            "epoch": first.epoch,
            "cut_off": exchanges[-1].reply.cut_off,
            "verdicts": [_verdict(record) for record in records],
        },
    }


def _steps_of(exchanges: Sequence[Exchange]) -> Iterator[tuple[int, Step]]:
    """Yield each step with its turn. A chat model has no transcript, so its messages stand in."""
    previous = None
    for exchange in exchanges:
        reply = exchange.reply
        steps = list(reply.transcript)
        if not steps:
            for message in exchange.messages[repeated_messages(exchange, previous) :]:
                steps.append(Step(message["role"], message["content"]))
            answer = Step(
                "assistant",
                reply.text,
                reasoning=reply.reasoning,
                input_tokens=reply.input_tokens,
                output_tokens=reply.output_tokens,
                cached_tokens=reply.cached_tokens,
                cost=reply.cost,
            )
            steps.append(answer)
        for step in steps:
            yield exchange.turn, step
        previous = exchange


def _step(number: int, turn: int, step: Step) -> Json:
    fields: Json = {
        "step_id": number,
        "source": _SOURCES.get(step.role, "system"),
        "message": step.text,
        "extra": {"turn": turn, "aside": step.aside},
    }
    if step.role != "assistant":
        return fields
    fields["metrics"] = _metrics([step])
    if step.reasoning:
        fields["reasoning_content"] = step.reasoning
    calls = []
    results = []
    for position, call in enumerate(step.calls, 1):
        call_id = f"call-{number}-{position}"
        arguments = _arguments(call)
        calls.append({"tool_call_id": call_id, "function_name": call.name, "arguments": arguments})
        if call.result is not None:
            results.append({"source_call_id": call_id, "content": call.result})
    if calls:
        fields["tool_calls"] = calls
    if results:
        fields["observation"] = {"results": results}
    return fields


def _arguments(call: ToolCall) -> Json:
    """ATIF takes only an object, and a model may write anything."""
    try:
        return msgspec.json.decode(call.arguments or "{}", type=Json)
    except (ValueError, RecursionError):
        return {"input": call.arguments}


def _metrics(answers: Sequence[Step]) -> Json:
    """Add up these answers' tokens and costs. A cost that is unknown is null, and not zero."""
    return {
        "prompt_tokens": sum(step.input_tokens for step in answers),
        "completion_tokens": sum(step.output_tokens for step in answers),
        "cached_tokens": sum(step.cached_tokens for step in answers),
        "cost_usd": Usage.total([Usage(cost=step.cost) for step in answers]).cost,
    }


def _verdict(record: Record) -> Json:
    return {
        "turn": record.turn or 1,
        "check": record.check,
        "rule": record.rule,
        "status": record.verdict.status,
        "reason": record.verdict.reason,
        "detail": record.verdict.detail,
    }
