from pytest_ifevalcode.rules.style import RULES
from tests.rules.edits import judge_rule

BY_NAME = {rule.name: rule for rule in RULES}


def judge(name, language, code, **given):
    """A list that the rule requires is filled in, unless it is given."""
    rule = BY_NAME[name]
    required = {key: ["sort", "a.b"] for key, default in rule.parameters.items() if default == ()}
    return judge_rule(rule, rule.bind(required | given), language, code, code, sandbox=None)


def rules_for(language):
    return [rule.name for rule in RULES if language in rule.languages]
