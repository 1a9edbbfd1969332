"""Judges a block or an edit by one rule, written as in a rule file."""

from pytest_ifevalcode.core.checks import Case, Origin
from pytest_ifevalcode.core.row import make_row
from pytest_ifevalcode.core.snapshots import Snapshot
from pytest_ifevalcode.core.text import fence_code
from pytest_ifevalcode.core.verifier import Context, FileChange, Submission
from pytest_ifevalcode.core.workspaces import Environment, Workspace
from pytest_ifevalcode.engine.judge import verdict_on
from pytest_ifevalcode.rules.catalog import RuleCatalog
from pytest_ifevalcode.rules.edit import Edit
from pytest_ifevalcode.rules.findings import verdict_on_block
from pytest_ifevalcode.rules.rule import Answer, Rule
from pytest_ifevalcode.rules.verifier import find_in_files
from pytest_ifevalcode.samples.rule_lists import read_rules


def _bytes(files):
    return {path: text.encode() if isinstance(text, str) else text for path, text in files.items()}


def verifier(rule, language="python", repository=None, **environment):
    """Files that the rule names are looked for in the current folder."""
    catalog = RuleCatalog([rule] if isinstance(rule, Rule) else [])
    entry = rule.name if isinstance(rule, Rule) else rule
    (use,) = read_rules([(entry, make_row({}, "rules.yaml"))], catalog, trusted=True)
    workspace = None
    if repository is not None:
        workspace = Workspace(Snapshot().with_files(_bytes(repository)), Environment(**environment))
    case = Case("a", language, (), {}, workspace=workspace)
    return use.check(case, Origin.RULE_FILE, None, (), "first").verifier


def judge_rule(rule, parameters, language, reply, code, sandbox, entry_points=()):
    """Judge this very code, with nothing extracted from the reply, and let a `Fault` through."""
    task = Answer(language, reply, "", sandbox, entry_points)
    edit = Edit.of_block(code, language, reply)
    return verdict_on_block(find_in_files(rule, parameters, task, edit), code)


def on_block(sandbox, rule, code, language="python"):
    return verdict_on(
        verifier(rule, language), Submission(fence_code(code, language)), Context(sandbox)
    )


def on_edit(sandbox, rule, repository, changes, language="python", reply="", **environment):
    before = _bytes(repository)
    files = {path: FileChange(before.get(path), after) for path, after in _bytes(changes).items()}
    judge = verifier(rule, language, repository, **environment)
    return verdict_on(judge, Submission(reply, files), Context(sandbox))


def found(verdict):
    """Where its findings are, as `file:line`."""
    assert verdict.status != "error", verdict.detail
    assert verdict.passed or verdict.locations, verdict.detail
    return list(dict.fromkeys(f"{each.file}:{each.line}" for each in verdict.locations))
