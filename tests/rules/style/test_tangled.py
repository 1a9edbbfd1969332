from pytest_ifevalcode.rules.catalog import RuleCatalog
from tests.rules.edits import judge_rule


def test_code_that_is_too_costly_to_parse_follows_no_rule(sandbox):
    _, rule = RuleCatalog().look_up("no-loops")
    code = "class A { void f() {} }\n" + "List<" * 20_000 + "\nclass B { void g() { for (;;); } }"
    verdict = judge_rule(rule, rule.bind({}), "java", code, code, sandbox)
    assert verdict.status == "failed"
    assert "too tangled" in verdict.detail
