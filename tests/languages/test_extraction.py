import textwrap

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from pytest_ifevalcode.core.names import LANGUAGE_SPELLINGS
from pytest_ifevalcode.languages.extraction import find_code
from pytest_ifevalcode.languages.reasoning import without_reasoning
from tests.rules.support import RIGHT, WRONG, each_language, fenced

quick = settings(max_examples=200, derandomize=True, deadline=None, database=None)
USAGE = {
    "python": "from sums import add\nadd(1, 2)",
    "cpp": "int add(int, int);\nint main() { add(1, 2); }",
    "java": "class Demo { int n = Solution.add(1, 2); }",
    "csharp": "Console.WriteLine(Solution.add(1, 2));",
    "javascript": "const add = require('./sums');\nadd(1, 2);",
    "typescript": "declare function add(a: number, b: number): number;\nadd(1, 2);",
    "php": "echo add(1, 2);",
    "shell": "source sums.sh\nadd 1 2",
}
# CODE is the answer, and TAG its language.
FORMS = {
    "tildes": "~~~TAG\nCODE~~~",
    "long-fence": "`````TAG\nCODE`````",
    "longer-close": "```TAG\nCODE`````  \nDone.",
    "no-tag": "Here:\n```\nCODE```",
    "space-and-title": '``` TAG title="a"\nCODE```',
    "file-name": "```TAG:sums\nCODE```",
    "attributes": "```{.TAG}\nCODE```",
    "unknown-tag": "```zsh\nCODE```",
    "never-closed": "```TAG\nCODE",
    "after-text": "Here it is: ```TAG\nCODE```\nIt adds.",
    "in-html": "<answer>\n```TAG\nCODE```\n</answer>",
    "in-markdown": "````markdown\n```TAG\nCODE```\n````",
    "code-left-of-its-list": "1. Write:\n   ```TAG\nCODE   ```\n2. Run it.",
    "no-fence": "CODE",
    "no-fence-in-prose": "Here's the code:\n\nCODE\nIt adds two numbers.",
    "no-fence-in-chinese": "代码如下：\n\nCODE\n它返回两数之和。",
    "no-fence-then-chinese-name": "CODE\nadd函数返回两数之和。",
    "no-fence-then-chinese-label": "CODE\n该函数的复杂度为 O(1)",
    "no-fence-then-emoji": "CODE\n✅ Done",
    "no-fence-then-table": "CODE\n| a | b |\n|---|---|\n| 1 | 2 |",
    "no-fence-then-quote": "CODE\n> Note: it adds.",
    "no-fence-then-aside": "CODE\n(Assumes integers.)",
    "on-the-line-of-answer-tags": "<answer>CODE</answer>",
    "install-first": "```bash\npip install sums\n```\n```TAG\nCODE```",
    "leading-space": " CODE",
    "leading-space-before-fence": " ```TAG\nCODE```",
    "text-after-closing-fence": "```TAG\nCODE``` Notes: `add` takes two numbers.\n",
    "shorter-close": "````TAG\nCODE```\nCall `add` with two numbers.\n",
    "other-close": "~~~TAG\nCODE```\n",
    "close-alone": "CODE```\nIt adds.",
    "tag-on-next-line": "```\nTAG\nCODE```",
    "tag-and-no-fence": "TAG\nCODE",
    "code-on-fence-line": "```CODE```",
    "tag-and-code-on-fence-line": "Here it is: ```TAG CODE```",
    "no-fence-then-output": "CODE\nRunning it shows:\n\n```\n3\n```\n",
    "no-fence-then-usage": "CODE\nTry it like this:\nadd(1, 2)\n",
    "no-fence-then-list": "**Solution**\n\nCODE\n- `a` is one number\n- `b` is the other",
    "no-fence-in-html": "<code>\nCODE</code>",
    "no-fence-then-equation": "CODE\nThis means that add(1, 2) = 3; try it",
    "never-closed-then-prose": "```TAG\nCODE\nBoth arguments may be negative.\n",
    "never-closed-then-block": "```TAG\nCODE\nInstall it:\n```bash\npip install sums\n```",
    "no-fence-then-labels": "CODE\nTime complexity: O(1)\nHope it helps",
    "no-fence-then-session": "CODE\nadd(1, 2) returns 3.\n>>> add(1, 2)\n3",
    "two-backticks-close": "```TAG\nCODE``\n",
    "fence-in-heading": "### Code ```TAG\nCODE```",
    "end-token": "CODE<|im_end|>",
    "end-token-in-fence": "```TAG\nCODE<|eot_id|>\n",
    "fence-in-prose": "I put it between ``` marks, as asked.\n```TAG\nCODE```",
    "output-first": "```\nadd(1, 2) -> 3\n```\n```TAG\nCODE```",
}


def found(reply, language, pick="first"):
    code = find_code(without_reasoning(reply), language, ["Solution.add"], pick)
    return code and code.strip()


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_forms(form):
    for language, code in RIGHT.items():
        reply = form.replace("TAG", language).replace("CODE", code)
        assert found(reply, language) == code.strip()


@each_language
def test_tag_aliases_vouch_for_code_that_defines_nothing(language):
    for tag in (language.upper(), *LANGUAGE_SPELLINGS[language]):
        assert found(fenced(tag, USAGE[language]), language) == USAGE[language]


@each_language
def test_fence_on_the_last_line_of_code(language):
    code = RIGHT[language].strip()
    assert found(f"```{language}\n{code}```\nIt adds.", language) == code


@each_language
def test_first_or_last_definition_counts_and_usage_never_does(language):
    blocks = (USAGE, RIGHT, WRONG, USAGE)
    reply = "\n".join(fenced(language, each[language]) for each in blocks)
    assert found(reply, language, "first") == RIGHT[language].strip()
    assert found(reply, language, "last") == WRONG[language].strip()


@each_language
@pytest.mark.parametrize("form", ["```TAG\nCODE\n```\n", "```\nCODE\n```\n", "CODE\n"])
def test_a_broken_answer_is_not_rescued_by_another(language, form):
    right = RIGHT[language]
    unbalanced = right.replace(")", "", 1) if language != "shell" else right.replace("))", "")
    for broken in (right[: right.index("+") + 1], unbalanced.strip()):
        blocks = [form.replace("TAG", language).replace("CODE", each) for each in (broken, right)]
        assert found("\nOr else:\n\n".join(blocks), language, "first") == broken
        assert found("\nOr else:\n\n".join(blocks[::-1]), language, "last") == broken


@each_language
@pytest.mark.parametrize("form", ["```TAG\nCODE\n```", "```TAG\nCODE", "CODE"])
@pytest.mark.parametrize("line", ["other(1,", "Else:\n    x = (", "COMMENT a ``` b\nother(1,"])
def test_broken_lines_are_not_dropped(language, form, line):
    code = RIGHT[language] + line.replace(
        "COMMENT", "#" if language in ("python", "shell") else "//"
    )
    assert found(form.replace("TAG", language).replace("CODE", code), language) == code


@each_language
def test_prose_in_a_closed_fence_is_the_models_code(language):
    code = f"{RIGHT[language]}It adds two numbers."
    assert found(fenced(language, code), language) == code


def test_a_signature_is_no_answer():
    reply = fenced("cpp", "int add(int a, int b)") + fenced("cpp", RIGHT["cpp"])
    assert found(reply, "cpp") == RIGHT["cpp"].strip()


def test_a_cut_off_here_document_is_kept_whole():
    code = "cat <<END\nThis script adds up its arguments and"
    assert found(f"```bash\n{code}", "shell") == found(code, "shell") == code


@quick
@given(
    language=st.sampled_from(list(RIGHT)),
    opening=st.sampled_from(["```TAG\n", "````TAG\n", "```\nTAG\n", "So: ```TAG\n", "```TAG "]),
    closing=st.sampled_from(["\n```", "```", "\n````", "\n``` It uses `+`.", ""]),
    prose=st.lists(st.sampled_from(["It's short.", "Use `add` like so:", "", "1. Add them"])),
    pick=st.sampled_from(["first", "last"]),
)
def test_slips_never_change_which_block_counts(language, opening, closing, prose, pick):
    assume(closing or opening.endswith("`TAG\n"))  # or the next opening could be the closing
    codes = [WRONG[language].strip(), RIGHT[language].strip()]
    first, last = (opening.replace("TAG", language) + code + closing for code in codes)
    reply = "\n".join([*prose, first, *prose, last, *prose])
    assert found(reply, language, pick) == codes[pick == "last"]


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("python", "add = functools.cache(operator.__add__)"),
        ("javascript", "const add = memoize((a, b) => a + b);"),
        ("javascript", "class Solution { add = (a, b) => a + b; }"),
        ("typescript", "export const add: Sum = memoize((a, b) => a + b);"),
        ("cpp", "auto add = [](int a, int b) { return a + b; };"),
    ],
)
def test_other_ways_to_define_beat_usage(language, code):
    assert found(fenced(language, USAGE[language]) + fenced(language, code), language) == code


@pytest.mark.parametrize(
    ("language", "string"),
    [
        ("python", 's = """\n%s\n"""'),
        ("cpp", 'auto s = R"(\n%s\n)";'),
        ("java", 'class A { String s = """\n%s\n"""; }'),
        ("csharp", 'class A { string s = @"\n%s\n"; }'),
        ("javascript", "/*\n%s\n*/"),
        ("typescript", "/*\n%s\n*/"),
        ("php", "$s = <<<END\n%s\nEND;"),
        ("shell", "cat <<'END'\n%s\nEND"),
    ],
)
@pytest.mark.parametrize("inner", ["a ``` b", "It is prose.", "```\na\n```", "```sh\na\n```"])
def test_backticks_in_strings(language, string, inner):
    code = f"{string % inner}\n{RIGHT[language]}".strip()
    assert found(fenced(language, code) + "Run:\n```\nmake\n```", language) == code
    assert found(code, language) == code


@pytest.mark.parametrize(
    "reply",
    [
        "",
        " \n",
        "I'm sorry, but I can't write add(a, b); it's against my rules.",
        "I cannot help with that request",
        "抱歉，我无法完成这个请求。",
        "<think>\n```TAG\nCODE```\n</think>",
        "<think>\n```TAG\nCODE```",
        "```TAG\n```",
        "```bash\npip install add\n```",
        "```text\nNo.\n```",
    ],
)
def test_no_code(reply):
    for language, code in RIGHT.items():
        assert found(reply.replace("TAG", language).replace("CODE", code), language) is None


@quick
@given(
    language=st.sampled_from(list(RIGHT)),
    fence=st.sampled_from(["```", "````", "~~~"]),
    margin=st.sampled_from(["", " ", "   ", "    ", "\t", "> "]),
    end=st.sampled_from(["\n", "\r\n"]),
    prose=st.lists(st.sampled_from(["Use `add`.", "# Sums", "- one", "1. Step", "<p>", "---"])),
)
def test_the_code_survives_any_markdown(language, fence, margin, end, prose):
    block = textwrap.indent(f"{fence}{language}\n{RIGHT[language]}{fence}", margin)
    reply = "\n\n".join([*prose, block, *prose]).replace("\n", end)
    assert textwrap.dedent(found(reply, language)).split() == RIGHT[language].split()


@quick
@given(
    st.sampled_from(list(RIGHT)),
    st.lists(st.sampled_from([*"`~\n\r\0\ud800 >({'\"<=", "```", "add", *RIGHT.values()])),
)
def test_any_text_gives_code_that_was_in_it_or_none(language, pieces):
    reply = "".join(pieces)
    code = found(reply, language)
    assert code is None or set(code) <= set(reply + "\ufffd\n")


@pytest.mark.parametrize("value", ["'```'", "' # '", "1  # no ``` here"])
def test_a_fence_may_be_glued_to_a_string_or_a_comment(value):
    code = f"def f():\n    return {value}"
    reply = f"```python\n{code}```\n\nUse it so:\n\n```\nf()\n```\n"
    assert find_code(reply, "python", ["f"]) == code
