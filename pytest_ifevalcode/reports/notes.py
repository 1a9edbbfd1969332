"""The remarks on a run and on a comparison, in the same words in every report."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from ..core.checks import Verdict
from ..core.replies import Usage
from ..core.scores import Record
from ..core.text import clip, plural
from ..runs.run import Run
from ..stats.comparison import RULE_FILE, Comparison
from ..stats.gate import Decision
from ..stats.power import MOST_EPOCHS, POWER
from ..stats.spending import Spending
from .figures import dollars, format_value, seconds, timing_note
from .page import Note

_MOST_CAUSES = 5
MOST_REASONS = 12


def model_name(run: Run) -> str:
    return str(run.model.get("model", "An unnamed model"))


def run_name(run: Run) -> str:
    """Name a run as the user did, or else by its model and the agent that the model drove."""
    if run.name:
        return run.name
    agent = run.model.get("agent")
    return f"{model_name(run)} in {_brief(agent)}" if agent else model_name(run)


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
    yield from _item_counts(run)
    yield from _usage(run)
    yield from _cut_offs(run)
    yield from _opinions(run)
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
    if comparison.guidance.baseline_is_unknown:
        yield Note("The baseline does not record its guidance: save a new one", "yellow")


def on_sensitivity(decision: Decision) -> Iterator[Note]:
    """Say what the gate could tell from noise, for the notes under its table."""
    yield from _wide_intervals(decision)
    blind = [name for name in decision.changes if decision.detects(name) is None]
    if blind:
        yield Note(f"There is too little data to detect any drop in {', '.join(blind)}.", "yellow")
    yield from more_epochs(decision)


def _wide_intervals(decision: Decision) -> Iterator[Note]:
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
    cost = -100 * change.difference
    high, low = [-100 * end for end in change.interval]
    without = format_value(change.before, change.before.value)
    with_rules = format_value(change.after, change.after.value)
    gain = ", which is a gain" if cost < 0 else ""
    doubt = " The interval leaves open that they cost nothing." if low <= 0 <= high else ""
    # Prompts and samples are left out, as rules change those by themselves.
    differing = [difference.setting for difference in comparison.differences]
    other_settings = [setting for setting in differing if setting != RULE_FILE]
    if other_settings:
        doubt += (
            f" The runs also differ in {', '.join(other_settings)}, which may be part of the cause."
        )
    yield Note(
        f"The rules cost {cost:z.1f} points of correctness{gain} (95% interval {low:z.1f} to "
        f"{high:z.1f}): {without} without them, {with_rules} with them.{doubt}",
        "bold",
    )


def _brief(setting: Any) -> str:
    if setting is None:
        return "not set"
    text = setting if isinstance(setting, str) else json.dumps(setting, ensure_ascii=False)
    return clip(" ".join(text.split()), 1, 60)


def _item_counts(run: Run) -> Iterator[Note]:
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
            breakdown = ", ".join(f"{number:,} {text}" for text, number in ranked)
            yield Note(f"{status.capitalize()}: {breakdown}")
    if run.excluded:
        yield Note(f"Excluded: {plural(run.excluded, 'sample')} on the audit list")


def _cut_offs(run: Run) -> Iterator[Note]:
    conversations = run.conversations()
    limits: Counter[str] = Counter()
    for turns in conversations.values():
        cut_offs = [exchange.reply.cut_off for exchange in turns.values() if exchange.reply.cut_off]
        limits.update(cut_offs[:1])
    if limits:
        breakdown = ", ".join(
            f"{count:,} on {_brief(limit)}" for limit, count in limits.most_common()
        )
        yield Note(
            f"Cut off by a limit, and judged on the work so far: {limits.total():,} of "
            f"{plural(len(conversations), 'sample')} ({breakdown})",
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
    spending = Spending.of(run)
    if spending.cost is not None or spending.latencies:
        yield Note(_spending_in_words(spending))


def _spending_in_words(spending: Spending) -> str:
    cost = dollars(spending.cost)
    if spending.cost is not None:
        per_pass = f", {dollars(spending.cost_per_pass)} a pass" if spending.passes else ""
        cost += f" ({dollars(spending.cost_per_sample)} a sample{per_pass})"
    latency = "unknown"
    if spending.latencies:
        latency = f"median {seconds(spending.latency_median)}, p95 {seconds(spending.latency_p95)}"
        if spending.untimed:
            latency += f"; {timing_note(spending)}"
    return f"Cost of the replies, cached or not: {cost}. Latency: {latency}"


def _opinions(run: Run) -> Iterator[Note]:
    """Say which verdicts no program has checked."""
    graded = [record for record in run.records if record.verdict.grader]
    for grader, count in Counter(record.verdict.grader for record in graded).items():
        yield Note(f"A model's opinion: {plural(count, 'verdict')}, graded by {grader}", "yellow")
    if any(record.check == "correctness" for record in graded):
        yield Note("Correctness is the grader's opinion too: no code was run", "yellow")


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
    shortfall = decision.shortfall
    if shortfall is None:
        return
    text = f"These runs could miss a drop of {shortfall.points:.3g} points in {shortfall.metric}."
    if shortfall.epochs is None:
        yield Note(f"{text} Even {MOST_EPOCHS} epochs could; add samples.", "yellow")
        return
    replies = f"{shortfall.replies_per_epoch * shortfall.epochs:,.0f} replies"
    if shortfall.cost_per_epoch is None:
        cost = f"{replies} a run, at an unknown price"
    else:
        cost = f"{replies} and about {dollars(shortfall.cost_per_epoch * shortfall.epochs)} a run"
    text += (
        f" With --ifevalcode-epochs={shortfall.epochs} in both the run and the baseline, the gate "
        f"would catch it {POWER:.0%} of the time: {cost}."
    )
    if shortfall.from_one_draw:
        text += " One epoch shows little of the noise, so it may take more."
    if not shortfall.is_sampled:
        text += " Epochs need an --ifevalcode-temperature above 0 to differ."
    yield Note(text, "yellow")
