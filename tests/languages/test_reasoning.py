import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_ifevalcode.languages.reasoning import without_reasoning

ANSWER = "```python\nright = 1\n```\n"
DRAFT = "```python\nwrong = 1\n```"
ANALYSIS, FINAL = (f"<|channel|>{name}<|message|>" for name in ("analysis", "final"))
quick = settings(max_examples=200, derandomize=True, deadline=None, database=None)


def joined(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=12).map("".join)


@pytest.mark.parametrize(
    ("reply", "proper"),
    [
        (f"<think>\n{DRAFT}\n</think>\n\n{ANSWER}", ANSWER),
        (f"{DRAFT}\n</think>\n{ANSWER}", ANSWER),
        (f"<think>\n{DRAFT}\n", ""),
        (f"{ANSWER}<think>\nOr else", ANSWER),
        (f"\ufeff <Thinking>a</Thinking>\r\n{ANSWER}", f" \n{ANSWER}"),
        (f"<seed:think>{DRAFT}</seed:think>{ANSWER}<seed:eos>", ANSWER),
        (f"<budget:thinking>{DRAFT}</budget:thinking>{ANSWER}", ANSWER),
        (f"◁think▷{DRAFT}◁/think▷{ANSWER}", ANSWER),
        (f"<|channel>thought\n{DRAFT}\n<channel|>{ANSWER}<turn|>\n", ANSWER),
        (f"{DRAFT}\n<channel|>{ANSWER}", ANSWER),
        (f"{ANALYSIS}{DRAFT}<|end|><|start|>assistant{FINAL}{ANSWER}<|return|>", ANSWER),
        (f"{ANALYSIS}Try:\n{DRAFT}", ""),
        (f"{FINAL}{ANSWER}", ANSWER),
        (f"analysisWe need a sum.\n{DRAFT}\nNo.assistantfinal{ANSWER}", ANSWER),
        (f"analysisWe need a sum.\n{DRAFT}", ""),
        (f"analysis\nWe need a sum.\n{DRAFT}\nassistantfinal{ANSWER}", ANSWER),
        (f"<|START_THINKING|>a<|END_THINKING|><|START_RESPONSE|>{ANSWER}<|END_RESPONSE|>", ANSWER),
        (f"{ANSWER}<|im_end|>\n<|endoftext|>", ANSWER),
        (f"{ANSWER}<｜end▁of▁sentence｜>", ANSWER),
        (f"{ANSWER}</s>", ANSWER),
        (f"[THINK]{DRAFT}[/THINK]{ANSWER}", ANSWER),
        (f"<think>a</think>\n<think>\n{DRAFT}\n</think>\n{ANSWER}", ANSWER),
        (f"<think>It's easy.</think>Here's how:\n{ANSWER}", f"Here's how:\n{ANSWER}"),
        (f"<think>\n{DRAFT}</think>{ANSWER}", ANSWER),
        (f"Perhaps {DRAFT}\n</think>\n{ANSWER}", ANSWER),
        (f"<think>I end with `</think>`, so:\n{DRAFT}\n</think>\n{ANSWER}", ANSWER),
        (f"Sure. <think>\n{DRAFT}\n</think>\n{ANSWER}", f"Sure. \n{ANSWER}"),
        (f"{ANSWER}It strips <think>a</think> parts.", f"{ANSWER}It strips  parts."),
    ],
)
def test_reasoning_is_removed(reply, proper):
    assert without_reasoning(reply) == proper


@pytest.mark.parametrize(
    "reply",
    [
        '```python\nsample = """\n<think>\na\n</think>\n"""\n```\n',
        'def strip(text):\n    return text.split("</think>")[-1]\n',
        'sample = """\n<|channel>thought\na\n<channel|>b<|im_end|>\n"""\n',
        f'```js\nconst a = "{FINAL}", b = "assistantfinal";\n```',
        "analysisResult = run()\n",
        'analysis = text.split("assistantfinal")[0]\n',
        "def f(text):\n    # drops all up to </think>\n    return text\n",
        'END = "<|im_end|>"',
        "const old = <s>a</s>",
        f"{ANSWER}It looks for `</think>`.",
        f"It looks for a <think> tag:\n{ANSWER}",
    ],
)
def test_tags_that_the_answer_is_about_stay(reply):
    assert without_reasoning(reply) == reply


@quick
@given(
    joined("so ", "it's ", "\n", f"\n{DRAFT}\n", "\n```\n", "想"), st.sampled_from(["<think>", ""])
)
def test_whatever_was_thought_only_the_answer_is_left(thought, opening):
    assert without_reasoning(f"{opening}{thought}\n</think>\n{ANSWER}") == ANSWER


@quick
@given(joined("<think>", "</think>", "\n", "```", "```py\n", "'", '"', "a", " "))
def test_text_is_only_ever_taken_away(reply):
    remaining = iter(reply)
    assert all(character in remaining for character in without_reasoning(reply))


@quick
@given(joined("<", "think", "/", "\n", "\r\n", "```", "a"))
def test_without_tags_only_line_ends_change(reply):
    assert without_reasoning(reply) == reply.replace("\r\n", "\n")
