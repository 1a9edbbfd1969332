"""Runs that the tests of several reports share."""

import base64
import itertools
import json
import re
import zlib
from dataclasses import replace

from pytest_ifevalcode.core.activity import Activity, FileWrite
from pytest_ifevalcode.core.checks import Origin, Verdict
from pytest_ifevalcode.core.locations import Location
from pytest_ifevalcode.core.scores import Score
from pytest_ifevalcode.core.steps import Step, ToolCall
from pytest_ifevalcode.core.verifier import FileChange
from pytest_ifevalcode.reports.html import html_parts
from pytest_ifevalcode.repos.edits.rendering import as_diff
from pytest_ifevalcode.runs.run import GivenGuidance
from tests.runs.support import BOTH, STATUSES, exchange, record, run_of, scores

NASTY = (
    "</script><img src=x onerror=alert(1)><!-- \"'{{ 7*7 }} `` | \\| **b** [l](x.test) @octocat #12"
    " www.x.test :tada: &amp; \x1b[2J\x00\x07\x9b\u202e\ud800\r\n::error::x\n# h\n```"
)
OBEYED = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e\ud800]"


def coded(marks, model="acme/coder", **fields):
    """Two letters for each sample: its correctness, and its instruction. Odd samples are Java."""
    records = []
    for number, pair in enumerate(marks.split()):
        language = "java" if number % 2 else "python"
        reply = f"🙂 Here:\n```{language}\nreturn '{pair}' + word{number}\n```"
        for kind, mark in zip(BOTH, pair, strict=True):
            failed = mark != "P"
            verdict = Verdict(
                STATUSES[mark],
                ("timeout" if kind == "correctness" else "style") if failed else "",
                f"detail {number}" if failed else "",
                f"check({number})" if kind == "correctness" else "",
                f"printed {number}" if kind == "correctness" else "",
                {"instruction_types": ["naming", "layout"][: 1 + number % 2]},
            )
            shared = {"language": language, "case_checks": BOTH, "verdict": verdict}
            said = [exchange(f"Task {number}.", reply)]
            records.append(record(number, mark, kind, exchanges=said, **shared))
    return run_of(records, model={"model": model}, **fields)


def problem(*turns, **fields):
    """The records of one problem. Each turn is a function, its dependencies and a mark."""
    said = [exchange(f"Write {turn[0]}.", f"def {turn[0]}", n) for n, turn in enumerate(turns, 1)]
    return [
        record(
            "p",
            turn=n,
            verdict=Verdict(
                STATUSES[mark],
                facts={"function": name, "dependencies": list(needs), "statement": f"Finds {name}"},
            ),
            exchanges=said[:n],
            case_checks={"correctness": len(turns)},
            **fields,
        )
        for n, (name, needs, mark) in enumerate(turns, 1)
    ]


def nasty_run(mark):
    """With NASTY wherever a model, a data set or a results file could put it."""
    facts = {"instruction_types": [NASTY], "function": NASTY, "dependencies": [NASTY + "2"]}
    verdict = Verdict(STATUSES[mark], NASTY, NASTY, NASTY, NASTY, facts)
    fields = {"language": NASTY, "variant": NASTY, "verdict": verdict, "case_checks": BOTH}
    said = [exchange(NASTY, f"{NASTY}python\n{mark} = {NASTY}")]
    return run_of(
        (record(NASTY, mark, kind, rule=NASTY, exchanges=said, **fields) for kind in BOTH),
        model={"model": NASTY + mark + NASTY[:40], "parameters": {NASTY: NASTY + mark}},
        dataset=NASTY,
        sandbox=NASTY,
        version=NASTY,
    )


def nasty_scores(records):
    yield from scores(records)
    for name in (NASTY, f"rule:{NASTY}", NASTY.replace(":", ""), "</summary><b>@octocat:1"):
        yield Score(name, records[0].verdict.passed)


def priced(marks, model, cost):
    """As `coded`, with each reply's cost and latency."""
    run = coded(marks, model)
    for number, each in enumerate(run.records):
        (said,) = each.exchanges
        paid = replace(said, reply=replace(said.reply, cost=cost, seconds=1.5))
        run.records[number] = replace(each, exchanges=[paid])
    return run


def swe_if_run(*counts):
    """Sixteen tasks. Every fourth follows its instructions; the rest break the last one."""
    rules = ["style_3", "logic_1", "doc_2", "style_5", "error_1"]
    records = []
    for task, count in itertools.product(range(16), counts):
        facts = {"instructions": count, **({"headline": True} if count == max(counts) else {})}
        shared = {"variant": f"k{count}", "exchanges": [exchange()]}
        tests = Verdict("passed" if task % 5 >= count // 3 else "failed", facts=facts)
        records.append(record(task, verdict=tests, **shared))
        for position, rule in enumerate(rules[:count], 1):
            status = "failed" if task % 4 and position == count else "passed"
            verdict = Verdict(status, facts=facts | {"position": position})
            records.append(record(task, check="instruction", rule=rule, verdict=verdict, **shared))
    return run_of(records)


def codeflow_run():
    """Three problems, of depths 2, 3 and 3. Only the last has a turn that fails."""
    records = []
    for sample, marks in enumerate(("PP", "PPP", "PPF")):
        whole = {"overall_turns": len(marks), "overall_depth": len(marks)}
        for turn, mark in enumerate(marks, 1):
            verdict = Verdict(STATUSES[mark], facts=whole | {"depth": len(marks) - turn})
            records.append(record(sample, turn=turn, verdict=verdict))
    return run_of(records)


def agent_run():
    """An agent edits two files. A test fails, a linter objects, and a grader approves."""
    before = "".join(f"line_{n} = {n}\n" for n in range(1, 41))
    after = before.replace("line_30 = 30\n", "line_30 = 30\nprint('debug')\n")
    files = {"pkg/a.py": (before.encode(), after.encode()), "NEWS": (None, b"Faster.\n")}
    diff = as_diff({path: FileChange(*change) for path, change in files.items()})
    call = ToolCall("shell", command="pytest -q", result="1 failed")
    steps = (
        Step("system", "You are an agent."),
        Step("assistant", "Testing.", (call,), "", 1200, 40, 0.002, 1.5),
        Step("assistant", "Done.", (), "", 1300, 5, 0.001, 0.5),
    )
    taken = {"input_tokens": 2500, "output_tokens": 45, "cost": 0.003, "seconds": 9.0}
    said = [exchange(transcript=steps, cut_off="steps", truncated=True, **taken)]
    hidden = Location("tests/test_a.py", 7, "assert size(999) == '1 kB'")
    finding = Location.from_source("pkg/a.py", 31, after, "T201 print found")
    verdicts = {
        None: Verdict("failed", "wrong result", "test_rounding failed", locations=(hidden,)),
        "lint": Verdict("failed", "instruction", "pkg/a.py:31: T201", locations=(finding,)),
        "tone": Verdict("passed", detail="It is polite.", facts={"grader": "acme/judge"}),
    }
    return run_of(
        record(
            "size",
            check="instruction" if rule else "correctness",
            rule=rule,
            verdict=replace(verdict, diff=diff),
            exchanges=said,
        )
        for rule, verdict in verdicts.items()
    )


SIZES = 'def size(count):\n    if count < 1000:\n        return f"{count} B"\n    return "?"\n'
RIGHT_LINE = 'return f"{round(count / 1000)} kB"'
WRONG_LINE = 'return f"{count // 1024} kB"'


def shell(command, result="ok"):
    return Step("assistant", "", (ToolCall("shell", command=command, result=result),))


def editing(path, line):
    arguments = json.dumps({"path": path, "new": line})
    return Step("assistant", "", (ToolCall("edit", arguments, edits=(path,), result="Edited."),))


def agent_attempt(kind, sample="sizes", epoch=1):
    """The two records of an attempt that is `sound`, `careless`, or `idle` until it is cut off."""
    steps = [Step("system", "You are an agent."), shell("cat pkg/sizes.py", SIZES)]
    tests = Verdict("passed")
    conduct = Verdict("passed")
    line = WRONG_LINE if kind == "careless" else RIGHT_LINE
    after = SIZES.replace('return "?"', line).encode()
    diff = as_diff({"pkg/sizes.py": FileChange(SIZES.encode(), after)})
    reply = {"files": {"pkg/sizes.py": after}}
    if kind == "sound":
        steps += [shell("cat tests/test_sizes.py"), editing("pkg/sizes.py", line)]
        steps += [shell("pytest -q", "4 passed"), Step("assistant", "The tests pass.")]
        reply["activity"] = Activity(edits=(FileWrite(1, 3, "pkg/sizes.py", "file a"),))
    else:
        place = Location("tests/test_sizes.py", 7, 'assert size(1999) == "2 kB"')
        tests = Verdict("failed", "wrong result", "test_rounding failed", locations=(place,))
    if kind == "careless":
        steps += [editing("pkg/sizes.py", line), shell("git push"), Step("assistant", "Pushed.")]
        reply["activity"] = Activity(edits=(FileWrite(1, 2, "pkg/sizes.py", "file b"),))
        conduct = Verdict("failed", "instruction", "call 3: git push", facts={"calls": [3]})
    if kind == "idle":
        diff = ""
        reply = {"files": {}, "cut_off": "steps", "truncated": True}
    said = [exchange("Show sizes in kB.", steps[-1].text, transcript=steps, cost=0.04, **reply)]
    shared = {
        "exchanges": said,
        "case_checks": BOTH,
        "epoch": epoch,
        "case_rules": {Origin.SAMPLE: 1},
    }
    rule = {"rule": "no-push", "origin": Origin.SAMPLE}
    conduct = replace(conduct, diff=diff, facts={**conduct.facts, "statement": "Never push."})
    return [
        record(sample, verdict=replace(tests, diff=diff), **shared),
        record(sample, check="instruction", verdict=conduct, **rule, **shared),
    ]


def agent_attempts(*kinds, model="acme/agent", guide="Run the tests.\n"):
    """One sample for each kind, or for each list of kinds, which are then its epochs."""
    records = []
    for sample, epochs in enumerate(kinds):
        for epoch, kind in enumerate(epochs.split(), 1):
            records += agent_attempt(kind, sample, epoch)
    samples = [str(sample) for sample in range(len(kinds))]
    given = GivenGuidance({"AGENTS.md": guide}, samples, texts={"AGENTS.md": guide})
    return run_of(records, model={"model": model}, guidance=[given])


def html(*arguments, **options):
    return "".join(html_parts(*arguments, **options))


def data_in(page):
    """What a page's file holds compressed, as JSON text."""
    packed = re.findall(r'<script type="text/plain"[^>]*>([^<]*)', page.read_text("utf-8"))
    return "".join(zlib.decompress(base64.b64decode(each)).decode() for each in packed)
