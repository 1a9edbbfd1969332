"""What is said of a run and of a comparison, in the same words in every report."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..core.checks import Verdict
from ..core.replies import Usage
from ..core.scores import Record
from ..core.text import clip, plural
from ..runs.run import Run
from ..stats.comparison import RULE_FILE, Comparison
from ..stats.gate import Decision
from ..stats.power import MOST_EPOCHS, POWER
from ..stats.spending import Spending
from .figures import dollars, format_value, in_words
from .page import Style

_MOST_CAUSES = 5
MOST_REASONS = 12


class Note(NamedTuple):
    """A remark in a report. It may quote untrusted text."""

    text: str
    style: Style = "plain"
    indent: int = 0


def model_name(run: Run) -> str:
    return str(run.model.get("model", "An unnamed model"))


def subject(run: Run) -> str:
    """The model, with the agent that it drove."""
    agent = run.model.get("agent")
    return model_name(run) + (f" in {_brief(agent)}" if agent else "")


def extent(run: Run) -> str:
    samples = plural(len({record.sample for record in run.records}), "sample")
    epochs = f", {run.epochs} epochs" if run.epochs > 1 else ""
    shard = f", shard {run.shard[0]} of {run.shard[1]}" if run.shard else ""
    return f"{run.dataset or run.benchmark}: {samples}{epochs}{shard}"


def reason(verdict: Verdict) -> str:
    return clip(verdict.reason, 1, 60) or "no reason given"


def cause(verdict: Verdict) -> str:
    """The reason and the detail, in one line."""
    both = ": ".join(part for part in (verdict.reason, verdict.detail) if part.strip())
    line = clip(both, lines=1, width=300).partition("\n")[0] or "no cause given"
    if (
        verdict.status == "failed"
        and verdict.locations
        and verdict.locations[0].text[:60] not in line
    ):
        return f"{line} ({clip(str(verdict.locations[0]), width=160)})"
    return line


def caveats(run: Run) -> Iterator[Note]:
    """Say why the scores are missing or partial, if they are."""
    causes: dict[str, list[Record]] = defaultdict(list)
    for record in run.records:
        if record.verdict.status == "error":
            causes[cause(record.verdict)].append(record)
    if causes:
        yield Note(f"No scores, because this run is incomplete: {'; '.join(run.gaps)}.", "red")
    elif not run.complete:
        yield Note(f"These scores are partial: {'; '.join(run.gaps)}.", "yellow")
    ranked = sorted(causes.items(), key=lambda entry: -len(entry[1]))
    for text, records in ranked[:_MOST_CAUSES]:
        yield Note(f"{plural(len(records), 'item')}: {text}", indent=2)
        yield Note(f"first in {records[0].item}", indent=4)
    rest = ranked[_MOST_CAUSES:]
    if rest:
        items = plural(sum(len(records) for _, records in rest), "item")
        yield Note(f"and {plural(len(rest), 'more cause')} in {items}", indent=2)


def totals(run: Run) -> Iterator[Note]:
    yield from _counts(run)
    yield from _usage(run)
    yield from _agents(run)
    for opinion in opinions(run):
        yield Note(opinion, "yellow")
    if run.grader:
        yield Note(grader_usage(run.grader_usage))


def coverage(comparison: Comparison) -> Iterator[Note]:
    yield Note(
        f"Compared on {comparison.samples:,} of the baseline's "
        f"{plural(comparison.baseline_samples, 'sample')} "
        f"({comparison.items:,} of {plural(comparison.baseline_items, 'item')})",
        "bold" if comparison.items == comparison.baseline_items else "yellow",
    )
    if comparison.new_items:
        yield Note(f"Not in the baseline, so not compared: {plural(comparison.new_items, 'item')}")
    if comparison.unpaired:
        names = ", ".join(comparison.unpaired)
        yield Note(f"Not compared until you save a new baseline: {names}", "yellow")
    for difference in comparison.differences:
        before = _brief(difference.before)
        after = _brief(difference.after)
        yield Note(f"{difference.setting}: {before} -> {after}", indent=2)
    if comparison.changed_prompts:
        yield Note(f"prompts: changed in {plural(comparison.changed_prompts, 'sample')}", indent=2)
    if comparison.edited_samples:
        yield Note(f"samples: {comparison.edited_samples:,} edited", indent=2)


def blind_spots(decision: Decision) -> Iterator[Note]:
    blind = [name for name in decision.changes if decision.detects(name) is None]
    if blind:
        yield Note(f"There is too little data to detect any drop in {', '.join(blind)}.", "yellow")


def wide_intervals(decision: Decision) -> Iterator[Note]:
    """Say why an interval may include 0 although the gate calls the drop more than noise."""
    names = []
    for name in decision.clear_drops:
        low, high = decision.changes[name].interval
        if low <= 0 <= high:
            names.append(name)
    if names:
        yield Note(
            f"The interval includes 0 for {', '.join(names)}, as it is about a change either way "
            "in other samples like these. The gate asks only whether these samples got worse."
        )


def rules_cost(comparison: Comparison) -> Iterator[Note]:
    change = comparison.with_rules
    if change is None:
        return
    cost, high, low = (-100 * value for value in (change.difference, *change.interval))
    without = format_value(change.before, change.before.value)
    under = format_value(change.after, change.after.value)
    gain = ", which is a gain" if cost < 0 else ""
    doubt = " The interval leaves open that they cost nothing." if low <= 0 <= high else ""
    # Prompts and samples are left out, as rules change those by themselves.
    differing = [difference.setting for difference in comparison.differences]
    others = [setting for setting in differing if setting != RULE_FILE]
    if others:
        doubt += f" The runs also differ in {', '.join(others)}, which may be part of the cause."
    yield Note(
        f"The rules cost {cost:z.1f} points of correctness{gain} (95% interval {low:z.1f} to "
        f"{high:z.1f}): {without} without them, {under} with them.{doubt}",
        "bold",
    )


def _brief(value: Any) -> str:
    if value is None:
        return "not set"
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return clip(" ".join(text.split()), 1, 60)


def _counts(run: Run) -> Iterator[Note]:
    statuses = run.statuses
    yield Note(
        f"Items: {statuses['passed']:,} passed, {statuses['failed']:,} failed, "
        f"{plural(statuses['error'], 'error')}, {statuses['skipped']:,} skipped"
    )
    for status in ("failed", "skipped"):
        verdicts = [record.verdict for record in run.records if record.verdict.status == status]
        reasons = Counter(reason(verdict) for verdict in verdicts)
        ranked = reasons.most_common(MOST_REASONS)
        rest = reasons.total() - sum(number for _, number in ranked)
        if rest:
            ranked.append(("other", rest))
        if ranked:
            listed = ", ".join(f"{number:,} {text}" for text, number in ranked)
            yield Note(f"{status.capitalize()}: {listed}")
    if run.excluded:
        yield Note(f"Excluded: {plural(run.excluded, 'sample')} on the audit list")


def _agents(run: Run) -> Iterator[Note]:
    conversations = run.conversations()
    limits: Counter[str] = Counter()
    for turns in conversations.values():
        cut_offs = [exchange.reply.cut_off for exchange in turns.values() if exchange.reply.cut_off]
        limits.update(cut_offs[:1])
    if limits:
        listed = ", ".join(f"{count:,} on {_brief(limit)}" for limit, count in limits.most_common())
        yield Note(
            f"Cut off by a limit, and judged on the work so far: {limits.total():,} of "
            f"{plural(len(conversations), 'sample')} ({listed})",
            "yellow",
        )


def _usage(run: Run) -> Iterator[Note]:
    usage = run.usage
    truncated = 0
    for turns in run.conversations().values():
        truncated += sum(exchange.reply.truncated for exchange in turns.values())
    yield Note(
        f"Replies: {usage.replies:,} in all, {usage.cached:,} from the cache, "
        f"{plural(usage.calls, 'model call')}, {truncated:,} truncated",
        "yellow" if truncated else "plain",
    )
    if usage.dropped_parameters:
        dropped = ", ".join(usage.dropped_parameters)
        yield Note(f"Dropped parameters, which the model refused: {dropped}", "yellow")
    yield Note(
        f"Tokens: {usage.input_tokens:,} in, {usage.output_tokens:,} out. "
        f"Spent: {dollars(usage.cost)}. Time: {run.seconds:,.1f} s"
    )
    spending = in_words(Spending.of(run))
    if spending:
        yield Note(spending)


def opinions(run: Run) -> Iterator[str]:
    """Say which verdicts no program has checked."""
    graded = [record for record in run.records if record.verdict.grader]
    for grader, number in Counter(record.verdict.grader for record in graded).items():
        yield f"A model's opinion: {plural(number, 'verdict')}, graded by {grader}"
    if any(record.check == "correctness" for record in graded):
        yield "Correctness is the grader's opinion too: no code was run"


def grader_usage(usage: Usage) -> str:
    text = (
        f"Grader: {plural(usage.replies, 'answer')}, {usage.cached:,} from the cache, "
        f"{plural(usage.calls, 'call')}. Tokens: {usage.input_tokens:,} in, "
        f"{usage.output_tokens:,} out. Cost: {dollars(usage.cost) if usage.calls else '$0.00'}"
    )
    if usage.dropped_parameters:
        text += f". It refused: {', '.join(usage.dropped_parameters)}"
    return text


def more_epochs(decision: Decision) -> Iterator[Note]:
    """Say how many epochs would show the drop that matters, and what they would cost."""
    need = decision.shortfall
    if need is None:
        return
    text = f"These runs could miss a drop of {need.points:.3g} points in {need.metric}."
    if need.epochs is None:
        yield Note(f"{text} Even {MOST_EPOCHS} epochs could; add samples.", "yellow")
        return
    replies = f"{need.replies_per_epoch * need.epochs:,.0f} replies"
    if need.cost_per_epoch is None:
        cost = f"{replies} a run, at an unknown price"
    else:
        cost = f"{replies} and about {dollars(need.cost_per_epoch * need.epochs)} a run"
    text += (
        f" With --ifevalcode-epochs={need.epochs} in both the run and the baseline, the gate would "
        f"catch it {POWER:.0%} of the time: {cost}."
    )
    if need.from_one_draw:
        text += " One epoch shows little of the noise, so it may take more."
    if not need.is_sampled:
        text += " Epochs need an --ifevalcode-temperature above 0 to differ."
    yield Note(text, "yellow")
