"""Runs that the tests of several reports share."""

from pytest_ifevalcode.core.checks import Verdict
from pytest_ifevalcode.core.scores import Score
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
            verdict=Verdict(STATUSES[mark], facts={"function": name, "dependencies": list(needs)}),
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
