import pytest

from tests.rules.support import RIGHT, assert_outcome, fenced, judge_reply, table

CODE = "response.split('```python')[1].split('```')[0]"
right = RIGHT["python"]


def checker(*lines):
    return "def check_instruction(response):\n" + "".join(f"    {line}\n" for line in lines)


CASES = {
    "passed": {
        "returns-true": (right, checker("return True")),
        "unimported": (right, checker("assert Counter(re.findall('a', response)) and List")),
        "over-escaped": ("x = '汉'", checker('assert \\"汉\\" in response')),
        "keeps-escapes": (right, checker(r"assert re.search(r'\badd\b', response) and '\n' < ' '")),
        "global-response": (right, "def f(): return response\n" + checker("assert f()")),
        "library": (right, checker("import func_timeout")),
        "exits-0": (right, checker("exit(0)")),
    },
    "instruction": {
        "asserts": (right, checker("assert 'def' not in response")),
        "returns-false": (right, checker("return False")),
        "returns-false-and-why": (right, checker("return False, 'no'")),
        "raises": (right, checker("raise ValueError('no')")),
        "exits-1": (right, checker("sys.exit(1)")),
        "finds-no-match": (right, checker("re.search('class', response).group(0)")),
        "cannot-parse-the-reply": ("def add(:", checker(f"ast.parse({CODE})")),
        "variable-left-unset": (right, checker("if 'class' in response: n = 1", "assert n")),
        "pattern-from-the-reply": ("def add(:", checker(f"re.compile({CODE})")),
        "reply-lacks-a-library": (
            "import absent",
            checker(f"exec(compile({CODE}, 'a.py', 'exec'))"),
        ),
        "reply-names-a-library": ("import absent", checker(f"__import__({CODE}.split()[1])")),
        "reply-has-a-wrong-name": ("x = y", checker(f"exec({CODE})")),
        "reply-exits-0": ("x = exit(0)", checker(f"exec({CODE})")),
    },
    "broken check": {
        "empty": (right, " \n"),
        "does-not-parse": (right, checker("assert (")),
        "not-defined": (right, "def other(response): pass"),
        "no-parameter": (right, "def check_instruction(): pass"),
        "lacks-a-library": (right, "import absent\n" + checker("pass")),
        "lacks-a-library-inside": (right, checker("from absent.part import name")),
        "lacks-a-member": (right, checker("from re import absent")),
        "unknown-name": (right, checker("assert absent(response)")),
        "unknown-attribute": (right, checker("ast.Absent")),
        "bad-pattern": (right, checker("re.search('(?<=a+)b', response)")),
    },
}


@table(CASES)
def test_verdict(sandbox, expected, code, check):
    verdict = judge_reply(sandbox, "python", fenced("python", code), check, "instruction")
    assert_outcome(verdict, expected)


@pytest.mark.parametrize("opening", ["<think>", ""])
def test_the_checker_sees_neither_reasoning_nor_crlf(sandbox, opening):
    proper = f"Here:\n{fenced('python', right)}"
    reply = f"{opening}TODO\n</think>\n{proper}".replace("\n", "\r\n")
    check = checker(f"assert response == {proper!r}")
    assert_outcome(judge_reply(sandbox, "python", reply, check, "instruction"), "passed")
