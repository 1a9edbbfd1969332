"""Measures `ifevalcode draft`, with no model, on guides whose statements are labelled.

    python -m perf.draft GUIDES.jsonl [--show=50]

Each row has a guide's `path`, `text` and `statements`, and each of those has its `lines` and a
`type` of "directive" or "description".
"""

import argparse
import json
import random
from collections import Counter
from pathlib import Path
from typing import Any

from pytest_ifevalcode.drafting import Drafted, draft_rules
from pytest_ifevalcode.rules.catalog import RuleCatalog

CATALOG = RuleCatalog()


def rules_of(guide: dict[str, Any]) -> list[Drafted]:
    proposals = draft_rules({guide["path"]: guide["text"]}, CATALOG, None)
    return [proposal for proposal in proposals if isinstance(proposal, Drafted)]


def measure(name: str, guides: list[dict[str, Any]]) -> list[Drafted]:
    """Print the figures, and return the rules that need no grader."""
    counts: Counter[tuple[str, bool]] = Counter()
    rules = []
    for guide in guides:
        drafted = rules_of(guide)
        rules += drafted
        for statement in guide["statements"]:
            lines = range(*statement["lines"])
            has_rule = any(rule.statement.line in lines for rule in drafted)
            counts[statement["type"], has_rule] += 1
    found = counts["directive", True]
    precision = found / (found + counts["description", True])
    recall = found / (found + counts["directive", False])
    checked = [rule for rule in rules if rule.rule != "graded"]
    print(
        f"{name}: precision {precision:.1%}, recall {recall:.1%}; {len(checked)} of {len(rules)} "
        f"rules need no grader ({len(checked) / len(rules):.1%})"
    )
    return checked


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("guides", type=Path)
    parser.add_argument("--show", type=int, default=0, help="print so many of those, at random")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with options.guides.open(encoding="utf-8") as file:
        guides = [json.loads(line) for line in file]
    checked = measure("even rows", guides[::2]) + measure("odd rows", guides[1::2])
    for rule in random.Random(options.seed).sample(checked, min(options.show, len(checked))):
        statement = rule.statement
        print(f"\n[{statement.heading}] {statement.lead} {statement.text}")
        print(f"  {rule.rule} {rule.parameters}")


if __name__ == "__main__":
    main()
