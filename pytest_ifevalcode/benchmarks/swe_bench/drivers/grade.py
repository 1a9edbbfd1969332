"""Grades a test log with SWE-bench's own code, whose wheel lies beside the log.

The log is untrusted and the parsers' patterns can be slow, so this runs in the sandbox.
"""

import importlib
import json
import sys
import types
from pathlib import Path
from typing import Any

WHEEL = "swebench.whl"


def import_harness(name: str) -> Any:
    """Import one module, without the packages' own files, which need Docker and much else."""
    for package in ("swebench", "swebench.harness"):
        if package not in sys.modules:
            sys.modules[package] = types.ModuleType(package)
            sys.modules[package].__path__ = [f"{WHEEL}/{package.replace('.', '/')}"]
    sys.modules["unidiff"] = types.ModuleType("unidiff")
    vars(sys.modules["unidiff"])["PatchSet"] = None  # it is imported, but no parser uses it
    return importlib.import_module(f"swebench.harness.{name}")


def parser_for(instance: dict[str, Any]) -> str:
    if instance["log_parser"]:
        return str(instance["log_parser"])
    parsers = import_harness("log_parsers.python").MAP_REPO_TO_PARSER_PY
    if instance["repo"] in parsers:
        return str(parsers[instance["repo"]].__name__)
    listed = instance["FAIL_TO_PASS"] + instance["PASS_TO_PASS"]
    has_whole_ids = any(" " in test for test in listed)
    return "parse_log_pytest_v2" if has_whole_ids else "parse_log_pytest"


def main() -> None:
    instance = json.load(sys.stdin)
    instance["FAIL_TO_PASS"] = instance["fail_to_pass"]
    instance["PASS_TO_PASS"] = instance["pass_to_pass"]
    constants = import_harness("constants")
    grading = import_harness("grading")
    instance["log_parser"] = parser_for(instance)
    if instance["log_parser"] not in grading.PARSER_REGISTRY:
        sys.exit(f"SWE-bench has no log parser called {instance['log_parser']}")

    # The exit status comes first, as the first one counts and the output may hold another.
    log = [
        f"{constants.TEST_EXIT_CODE}: {instance['exit_code']}",
        constants.START_TEST_OUTPUT,
        Path("output.txt").read_text("utf-8", "replace"),
        constants.END_TEST_OUTPUT,
    ]
    Path("log.txt").write_text("\n".join(log), "utf-8")
    statuses, is_valid = grading.get_logs_eval(types.SimpleNamespace(**instance), "log.txt")
    eval_type = constants.EvalType(instance["eval_type"])
    report = grading.get_eval_tests_report(statuses, instance, eval_type=eval_type)

    unmet = {}
    passed = []
    for name in ("FAIL_TO_PASS", "PASS_TO_PASS"):
        for test in report[name]["failure"]:
            unmet[test] = statuses.get(grading._resolve_case(test, statuses), "not run")
        passed += [test for test in instance[name] if grading.test_passed(test, statuses)]
    json.dump({"is_valid": is_valid, "unmet": unmet, "passed": passed}, sys.stdout)


if __name__ == "__main__":
    main()
