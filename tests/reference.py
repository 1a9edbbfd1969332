"""Writes the tables of options in docs/reference.md: python -m tests.reference"""

from pytest_ifevalcode.config.options import OPTIONS, as_flag
from pytest_ifevalcode.config.settings import GROUPS, option_names
from tests.docs import ROOT

PAGE = ROOT / "docs/reference.md"
START = "<!-- The options below are written by `python -m tests.reference`. -->\n"
END = "<!-- End of the options. -->\n"


def table_row(name):
    option = OPTIONS[name]
    usage = as_flag(name).removeprefix("--ifevalcode-")
    if not option.is_flag:
        usage += f"={option.metavar}"
    meaning = option.description
    if option.repeatable:
        meaning += "; repeatable"
    cells = [text.replace("|", r"\|") for text in (f"`{usage}`", meaning)]
    return f"| {' | '.join(cells)} |"


def current_page():
    """The page as it should be, with a table for each group of settings under its docstring."""
    lines = []
    for group in GROUPS.values():
        title = group.__doc__.splitlines()[0].rstrip(".")
        lines += ["", f"### {title}", "", "| Name | Meaning |", "|---|---|"]
        lines += [table_row(name) for name in option_names(group)]
    tables = "\n".join(lines) + "\n\n"

    before, rest = PAGE.read_text("utf-8").split(START)
    _, after = rest.split(END)
    return before + START + tables + END + after


if __name__ == "__main__":
    PAGE.write_text(current_page(), "utf-8")
