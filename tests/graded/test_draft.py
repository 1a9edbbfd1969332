import json
import re

import pytest

from pytest_ifevalcode.drafting import Drafted, as_yaml, draft_rules
from pytest_ifevalcode.rules.catalog import RuleCatalog
from pytest_ifevalcode.samples.rule_lists import read_rule_file
from tests.chat_server import ChatServer
from tests.scripted_grader import asked, seal_in

CATALOG = RuleCatalog()
GUIDE = """\
# Shop

It has three services. Errors are logged,
never swallowed. Keep lines under 100 characters.

```sh
uv sync
```

## Code style

- Run `mypy --strict` before committing. Money is in cents, e.g. 1250.
- Maximum line length: 100
- Never do these:
  - Add tests

| Thing | Rule |
|---|---|
| Dates | always UTC |

Commit messages must be imperative.
"""


def draft(guide):
    return draft_rules({"AGENTS.md": guide}, CATALOG, None)


@pytest.mark.parametrize(
    ("sentence", "rules"),
    [
        ("Limit all lines to a maximum of 79 characters.", {"max-line-length": {"limit": 79}}),
        ("Functions should not exceed 40 lines.", {"max-function-length": {"limit": 40}}),
        ("Classes use `PascalCase`.", {"class-names": {"style": "PascalCase"}}),
        ("**Never** call `eval()` or exec.", {"forbidden-calls": {"names": ["eval", "exec"]}}),
        ("Don't import `requests`.", {"forbidden-imports": {"modules": ["requests"]}}),
        ("Never edit `migrations/`.", {"forbidden-paths": {"paths": ["migrations/"]}}),
        ("Never run `git push`.", {"forbidden-commands": {"commands": ["git push"]}}),
        ("Code must pass ESLint and Prettier.", {"eslint": {}, "prettier": {}}),
        ("Do not add new dependencies.", {"no-new-dependencies": {}}),
        ("Add tests for every change.", {"tests-added": {}}),
        (
            "Never run (it skips checks):\n\n- `git commit --no-verify`",
            {"forbidden-commands": {"commands": ["git commit --no-verify"]}},
        ),
        (
            "Before committing, run:\n```sh\njust fmt && just lint  # all of it\n```",
            {"required-commands": {"commands": ["just fmt", "just lint"]}},
        ),
        ("Before pushing:\n1. Run `tox`", {"required-commands": {"commands": ["tox"]}}),
        ("Use uv, never pip.", {"forbidden-commands": {"commands": ["pip"]}}),
        ("Use `pnpm` (not npm or yarn).", {"forbidden-commands": {"commands": ["npm", "yarn"]}}),
        (
            "Type hints required for all code",
            {"ruff": {"name": "type-hints", "select": ["ANN0", "ANN2"]}},
        ),
        (
            "- **Naming**: snake_case for functions, PascalCase for classes",
            {"function-names": {"style": "snake_case"}, "class-names": {"style": "PascalCase"}},
        ),
        (
            "## Python\n\n- Line length: 88",
            {"max-line-length": {"languages": ["python"], "limit": 88}},
        ),
        ("Run `make lint` before committing.", {"required-commands": {"commands": ["make lint"]}}),
        ("Always run the tests after making changes.", {"tests-after-edits": {}}),
        (
            "Never add `# type: ignore`.",
            {"pattern": {"name": "no-type-ignore", "forbid": r"\#\s*type:\s*ignore\b"}},
        ),
        ("Never edit `api/gen/` by hand.", {"no-hand-edits": {"paths": ["**/api/gen/"]}}),
        ("Never use `tsc` directly.", {"no-direct-commands": {"commands": ["tsc"]}}),
        ("Avoid recursion and ternaries.", {"no-recursion": {}, "no-ternary": {}}),
        ("- **Formatting**: Prettier", {"prettier": {}}),
        ("Use Google-style docstrings.", {"docstring-convention": {"convention": "google"}}),
        ("Before finishing:\n- Run the tests", {"tests-after-edits": {}}),
        (
            "- Run tests before committing. The test command is `tox -q`.",
            {"tests-after-edits": {"commands": ["tox -q"]}},
        ),
        ("## Avoid\n\n- Recursion", {"no-recursion": {}}),
    ],
)
def test_a_program_checks_what_it_can(sentence, rules):
    drafted = [proposal for proposal in draft(sentence) if isinstance(proposal, Drafted)]
    assert {each.rule: each.parameters for each in drafted} == rules


@pytest.mark.parametrize(
    "guide",
    [
        "No `print()` in library code.",
        "Don't run mypy.",
        "Do not use snake_case for functions.",
        "Do not add tests.",
        "Lines must be 80 or 100 characters long.",
        "Always use recursion.",
        "## Avoid\n\n- Type hints",
        "Never run `git push`, unless you are asked to.",
        "In tests, no magic numbers.",
        "- **Tests**: no magic numbers",
        "- No `print()`. It is fine in scripts.",
        "Avoid docstrings, type hints, and other noise.",
        "Do not use `!`.",
        "Never run `pytest` directly; use `uv run pytest`.",
        "Avoid recursion and ternaries in hot paths.",
        "Run `git status` before committing.",
        "`npm test` must pass before committing.",
        "Run `make tables` after editing a grammar.",
        "Add tests for new features.",
        "## Rules\n\n- `# pragma: no branch`",
        "## Changing the lexer\n\nWrite tests.",
        "Add tests in `test/`.",
        "Adding a command:\n- Add tests",
        "## Rust style\n\n- snake_case for functions",
    ],
)
def test_a_condition_or_a_denial_is_graded(guide):
    rules = [proposal.rule for proposal in draft(guide) if isinstance(proposal, Drafted)]
    assert rules == ["graded"]


@pytest.mark.parametrize(
    "guide",
    [
        "# Repository Guidelines\n\nThe server has no state, and only talks to Redis.",
        "The parser never raises.",
        "- ESLint",
    ],
)
def test_a_description_makes_no_rule(guide):
    assert not any(isinstance(proposal, Drafted) for proposal in draft(guide))


@pytest.mark.parametrize(
    ("sentence", "breaks", "follows"),
    [
        ("Do not use the `as` keyword.", "f(a as B);", "import * as a from 'a'; // as it is"),
        ("Do not use the `!` operator.", "user!.name;", "if (!a && b != c) say('Hi!');"),
        ("Never use `as`.", "f('a') as B", "  a as b,"),
        ("No `any`.", "f('a', new Map<string, any>());", "say('tip: any'); // note: any"),
        ("Avoid `else` statements.", "} else {", "// else it fails"),
        ("Never use `dbg!`.", "dbg!(a);", "my_dbg!(a);"),
        ("No relative imports.", "from .a import b", "from a import b"),
        ("No emojis in code.", "say('\N{ROCKET}')", "say('\N{LATIN SMALL LETTER E WITH ACUTE}')"),
        ("No `print()` in production code.", "print(a)", "blueprint(a)"),
    ],
)
def test_a_drafted_pattern_finds_only_what_is_banned(sentence, breaks, follows):
    [drafted] = draft(sentence)
    assert re.search(drafted.parameters["forbid"], breaks)
    assert not re.search(drafted.parameters["forbid"], follows)


@pytest.mark.parametrize(
    ("sentence", "rule"),
    [
        ("Use `just test`, not `go test`.", "no-direct-commands"),
        ("Use logging instead of `print()`.", "forbidden-calls"),
    ],
)
def test_a_program_checks_the_rejected_way_and_a_grader_the_chosen_one(sentence, rule):
    assert [drafted.rule for drafted in draft(sentence)] == [rule, "graded"]


def test_each_tool_that_is_named_gets_its_rule():
    drafted = draft("Format with ruff. Linting: ruff and flake8")
    names = [rule.parameters.get("name", rule.rule) for rule in drafted]
    assert names == ["ruff-format", "ruff-check", "flake8"]


def test_a_nested_guide_holds_only_in_its_folder(project, ifevalcode):
    (project.path / ".git").mkdir()
    (project.path / "web").mkdir()
    project.write("web/AGENTS.md", "No magic numbers.\n\n## Avoid\n\n- Recursion\n")
    assert ifevalcode("draft", "web/AGENTS.md", "--save=rules.yaml")[0] == 0
    assert [rule.statement for rule in read_rule_file(project.path / "rules.yaml", CATALOG)] == [
        "In web/: No magic numbers.",
        "In web/: Avoid: Recursion",
    ]


def test_imports_are_followed_within_the_project(project, ifevalcode, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "private.md"
    outside.write_text("Never use ternaries.")
    project.write("CLAUDE.md", f"@AGENTS.md\n@{outside}\n")
    project.write("AGENTS.md", "@CLAUDE.md @docs/style.md @absent.md\n\nNo magic numbers.\n")
    (project.path / "docs").mkdir()
    project.write("docs/style.md", "Never use recursion.\n")
    assert ifevalcode("draft", "CLAUDE.md", "--save=rules.yaml")[0] == 0
    assert [rule.source for rule in read_rule_file(project.path / "rules.yaml", CATALOG)] == [
        "AGENTS.md:3: No magic numbers.",
        "docs/style.md:1: Never use recursion.",
    ]


def test_every_statement_is_accounted_for_by_its_line():
    rules = []
    left_out = []
    for each in draft(GUIDE):
        if isinstance(each, Drafted):
            rules.append((each.statement.line, each.parameters.get("text", each.rule)))
        else:
            left_out.append(each)
    assert rules == [
        (3, "Errors are logged, never swallowed."),
        (4, "max-line-length"),
        (12, "mypy"),
        (12, "Money is in cents, e.g. 1250."),
        (15, "Never do these: Add tests"),
        (19, "Dates | always UTC"),
    ]
    causes = {
        3: "not read as a rule",
        6: "block of code",
        13: "repeats AGENTS.md:4",
        14: "introduces",
        21: "commits or reviews",
    }
    assert [each.statement.line for each in left_out] == list(causes)
    for each in left_out:
        assert causes[each.statement.line] in each.why


def test_any_words_give_a_file_that_loads(tmp_path):
    texts = [
        "a: b # c",
        "\x1b[2J \x85- no-loops",
        "必须",
        "不要",
        "{text} 'a\"",
        "x" * 300,
        "x" * 301,
    ]
    proposals = draft("# Rules\n" + "".join(f"- {text}\n" for text in texts))
    (tmp_path / "rules.yaml").write_text(as_yaml(proposals, "A\n- no-loops"), "utf-8")
    loaded = read_rule_file(tmp_path / "rules.yaml", CATALOG)
    assert [each.statement for each in loaded] == [" ".join(each.split()) for each in texts]


def test_the_command_writes_a_draft_once(project, ifevalcode):
    (project.path / "AGENTS.md").write_text(GUIDE, "utf-8-sig", newline="\r\n")
    status, text = ifevalcode("draft", "AGENTS.md", "--save=rules.yaml")
    assert (status, "6 rules, of which 4 graded; 5 left out" in text) == (0, True)
    assert "Left out: AGENTS.md:6: uv sync" in text
    assert "block of code" in text
    written = (project.path / "rules.yaml").read_text()
    assert "limit: 100\n    source: 'AGENTS.md:4: Keep lines under 100 characters.'" in written
    assert ifevalcode("draft", "AGENTS.md", "--save=rules.yaml")[0] == 4
    project.write("empty.md", "# Nothing\n")
    assert ifevalcode("draft", "empty.md", "--save=other.yaml")[0] == 5


def test_a_model_may_choose_but_names_no_command(project, ifevalcode):
    project.write("AGENTS.md", "- Keine Schleifen.\n- Kurze Zeilen.\n- Hallo.\n- Sei klar.\n")

    def answer(request):
        entries = [
            {"rule": "no-loops", "value": "{}"},
            {"rule": "max-line-length", "value": '{"limit": "short"}'},
            {"rule": "none", "value": "a greeting"},
            {"rule": "command", "value": '{"run": "make"}'},
        ]
        if "could not be used" in asked(request):
            entries[3] = {"rule": "graded", "value": "Be clear."}
        return json.dumps({"seal": seal_in(asked(request)), "rules": dict(enumerate(entries, 1))})

    with ChatServer(answer) as server:
        flags = ["--grader=openai/grader", f"--grader-api-base={server.url}"]
        status, text = ifevalcode("draft", "AGENTS.md", "--save=rules.yaml", *flags)
    assert (status, len(server.requests)) == (0, 2)
    assert "AGENTS.md:3: Hallo. (a greeting)" in text
    rules = read_rule_file(project.path / "rules.yaml", CATALOG)
    assert [(rule.name, rule.parameters.get("text"), rule.source) for rule in rules] == [
        ("no-loops", None, "AGENTS.md:1: Keine Schleifen."),
        ("kurze-zeilen", "Kurze Zeilen.", "AGENTS.md:2: Kurze Zeilen."),
        ("clear", "Be clear.", "AGENTS.md:4: Sei klar."),
    ]
