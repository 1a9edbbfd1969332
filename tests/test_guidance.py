"""Which files are guidance, what laying them does to an old commit, and which reached the model."""

import json

import pytest

from pytest_ifevalcode.benchmarks import built_in
from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.core.errors import InputError
from pytest_ifevalcode.core.replies import Reply, Request
from pytest_ifevalcode.core.steps import Step, ToolCall
from pytest_ifevalcode.guidance import top_guide_with_imports, with_guidance_noted
from pytest_ifevalcode.guidance.readers import agent_for
from pytest_ifevalcode.rules.catalog import RuleCatalog
from pytest_ifevalcode.samples.loading import load
from tests.repository import BUGGY, FILES, MENDED, commit, git, lay, write_samples

NAMED = [
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.md",
    "CLAUDE.local.md",
    "GEMINI.md",
    ".cursorrules",
    ".mcp.json",
    "opencode.json",
    ".aider.conf.yml",
    "calc/AGENTS.md",
    "a/b/CLAUDE.md",
    "a/.claude/skills/s/SKILL.md",
    ".agents/skills/s/scripts/run.py",
    ".codex/config.toml",
    ".codex/hooks.json",
    ".claude/CLAUDE.md",
    ".claude/rules/a/b.md",
    ".claude/settings.json",
    ".opencode/plugins/a.js",
    ".gemini/settings.json",
    ".cursor/rules/a.mdc",
    ".cursor/mcp.json",
    ".github/copilot-instructions.md",
    ".github/hooks/a.json",
    ".github/instructions/a.instructions.md",
    ".github/skills/s/SKILL.md",
    ".vscode/mcp.json",
]
OTHERS = ["README.md", ".github/workflows/ci.yml", ".vscode/settings.json", "docs/agents.md"]


class History:
    """A repository with one sample, which is pinned to its first commit."""

    def __init__(self, folder):
        self.folder, self.root = folder, folder / "repo"

    def start(self, files):
        self.first = commit(self.root, FILES | files)

    def link(self, path, target):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).symlink_to(target)

    def case(self, samples_in=None, **options):
        repo = str(self.root)
        home = samples_in or self.folder
        path = write_samples(home, [{"id": "a"}], commit=self.first, repo=repo)
        catalog = RuleCatalog()
        return load(Settings.of(dataset=str(path), **options), built_in(catalog), catalog).cases[0]

    def guidance(self, **options):
        return set(self.case(**options).guidance.files.paths)

    def laid(self, **options):
        case = self.case(**options)
        return case.guidance.laid_on(case.workspace.snapshot)


@pytest.fixture
def history(tmp_path):
    return History(tmp_path)


def test_every_agents_files_count_at_any_depth(history):
    history.start({})
    commit(history.root, dict.fromkeys([*NAMED, *OTHERS, "prompts/a.txt"], "x"))
    assert history.guidance() == set(NAMED)
    assert history.guidance(guidance_files=["./prompts/*.txt"]) == {*NAMED, "prompts/a.txt"}


def test_imports_are_followed_but_source_and_manifests_stay_the_commits(history):
    history.start({})
    guide = (
        "\ufeff@docs/a.md\r\nSee @README, (@docs/my\\ rules.yaml) and @calc/__init__.py.\r\n"
        "Also @pyproject.toml @Makefile @../outside.md @absent.md me@docs/no.md `@docs/no.md`\r\n"
        "```\r\n@docs/no.md\r\n```\r\n"
    )
    imported = {"docs/a.md": "@b.md", "docs/b.md": "@a.md", "README": "x", "docs/my rules.yaml": ""}
    others = {"docs/no.md": "x", "Makefile": "x", "calc/__init__.py": MENDED}
    commit(history.root, {"CLAUDE.md": guide} | imported | others)
    assert history.guidance() == {"CLAUDE.md", *imported}
    shown = top_guide_with_imports(history.case().guidance.files)
    assert list(shown) == ["CLAUDE.md", "docs/a.md", "README", "docs/my rules.yaml", "docs/b.md"]


def test_settings_bring_in_their_guides_and_scripts(history):
    history.start({})
    hook = {"command": '"$CLAUDE_PROJECT_DIR"/tools/lint.sh calc/other.py'}
    server = {"command": "uv", "args": ["run", "pyproject.toml", "./tools/server.py"]}
    own_source = {"command": "python calc/__init__.py"}
    settings = {
        "opencode.jsonc": '{// ours\n"instructions": ["rules/*.md", "https://a.invalid/b",],}',
        ".aider.conf.yml": "read: CONVENTIONS.md",
        ".gemini/settings.json": '{"context": {"fileName": ["CONTEXT.md"]}}',
        ".codex/config.toml": 'project_doc_fallback_filenames = ["TEAM.md"]',
        ".claude/settings.json": json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}}),
        ".mcp.json": json.dumps({"mcpServers": {"a": server, "b": own_source}}),
        ".cursor/mcp.json": "{ not JSON",
    }
    brought = ["rules/a.md", "CONVENTIONS.md", "calc/CONTEXT.md", "TEAM.md"]
    brought += ["tools/lint.sh", "tools/server.py"]
    commit(history.root, settings | dict.fromkeys([*brought, "calc/other.py"], "x"))
    assert history.guidance() == {*settings, *brought}
    assert history.laid().read("calc/__init__.py") == BUGGY.encode()


def test_links_keep_their_form_and_bring_their_targets(history):
    history.start({"CLAUDE.md": "Old.", ".claude/skills/old/SKILL.md": "Old."})
    git(history.root, "rm", "-rq", "CLAUDE.md", ".claude")
    history.link("CLAUDE.md", "docs/guide.md")
    history.link(".claude/skills", "../skills")
    history.link("skills/s/project", "../../calc")
    targets = {"docs/guide.md": "New.", "skills/s/SKILL.md": "A skill.", "skills/s/run.py": ""}
    commit(history.root, targets | {"calc/new.py": ""})
    assert history.guidance() == {"CLAUDE.md", ".claude/skills", "skills/s/project", *targets}
    laid = history.laid()
    assert laid.entries["CLAUDE.md"].kind == laid.entries[".claude/skills"].kind == "link"
    assert laid.read(".claude/skills/s/SKILL.md") == b"A skill."

    history.link("elsewhere", "/absent")
    commit(history.root, {})
    assert history.laid() == laid
    history.link("GEMINI.md", "../guide.md")
    assert history.laid() == laid
    commit(history.root, {})
    with pytest.raises(InputError, match=r"GEMINI\.md.*outside"):
        history.laid()


def test_deletions_count_but_the_projects_own_documents_stay(history):
    documents = ["README.md", "docs/gone.md", "docs/kept.md", "rules/gone.md", "calc/AGENTS.md"]
    guide = {"CLAUDE.md": "@README.md @docs/gone.md @docs/kept.md"}
    history.start(guide | dict.fromkeys(documents, "Old."))
    git(history.root, "rm", "-q", "docs/gone.md", "rules/gone.md")
    today = {"CLAUDE.md": "New.", "opencode.json": '{"instructions": ["rules/*.md"]}'}
    commit(history.root, today | {"docs/kept.md": "New."})
    (history.root / "calc/AGENTS.md").unlink()
    laid = history.laid()
    assert set(laid.paths) == {*FILES, *today, "README.md", "docs/kept.md"}
    assert laid.read("docs/kept.md") == b"Old."
    assert set(history.laid(guidance="none").paths) == {*FILES, "README.md", "rules/gone.md"}
    assert history.laid(guidance="commit") == history.case().workspace.snapshot


def test_a_new_file_counts_before_it_is_added_unless_it_is_personal(history):
    history.start({".gitignore": ".mcp.json\n"})
    personal = [".mcp.json", "CLAUDE.local.md", ".claude/settings.local.json", ".gemini/.env"]
    personal.append("venv/lib/site-packages/a/AGENTS.md")
    lay(history.root, dict.fromkeys([*personal, ".codex/auth.json", "AGENTS.md"], "x"))
    assert history.guidance() == {"AGENTS.md"}


def test_no_guide_gives_away_the_evaluation(history):
    history.start({})
    guide = "@evals/samples.yaml @evals/hidden/notes.md"
    hidden = {"evals/hidden/AGENTS.md": "x", "evals/hidden/notes.md": "x", "repo/.keep": ""}
    commit(history.root, {"AGENTS.md": guide} | hidden)
    assert history.guidance(samples_in=history.root) == {"AGENTS.md"}


def test_unchanged_guidance_leaves_the_snapshot_and_so_the_caches_key(history):
    history.start({"AGENTS.md": "@README.md", "README.md": "x", ".claude/a.sh": "x"})
    commit(history.root, {"calc/__init__.py": MENDED})
    assert history.laid() == history.case().workspace.snapshot
    (history.root / ".claude/a.sh").chmod(0o755)
    assert history.laid().entries[".claude/a.sh"].kind == "executable"


def test_a_file_reached_the_model_if_a_call_that_was_answered_held_it(history):
    files = {
        "AGENTS.md": "Never read.",
        "calc/AGENTS.md": 'Say "please".\r\n<!-- for people -->\r\nAnd thanks.\r\n',
        ".claude/skills/used/SKILL.md": "---\ndescription: Use me.\n---\nThe used body.",
        ".claude/skills/listed/SKILL.md": "---\ndescription: >\n  Only\n  listed.\n---\nUnused.",
        "late/AGENTS.md": "Came too late.",
        ".claude/settings.json": "{}",
    }
    history.start(files)
    numbered = json.dumps({"output": '1 Say "please".\n3 And thanks.'})
    transcript = [
        Step("system", "Skills: Use me. Only listed. {}"),
        Step("assistant", "Never read.", (ToolCall("bash", result=numbered),)),
        Step("user", "The used body."),
        Step("assistant", "", (ToolCall("bash", result="Came too late."),)),
    ]
    request = Request(history.case(), 1, 1, [], {})
    reply = with_guidance_noted(Reply("", files={}, transcript=transcript), request)
    assert reply.guidance_seen == {
        "AGENTS.md": "nothing",
        "calc/AGENTS.md": "text",
        ".claude/skills/used/SKILL.md": "text",
        ".claude/skills/listed/SKILL.md": "description",
    }


@pytest.mark.parametrize(
    ("paths", "agent"),
    [
        (["AGENTS.md"], "codex"),
        (["AGENTS.md", "opencode.json"], "opencode"),
        (["CLAUDE.md", ".agents/skills/a/SKILL.md", ".codex/config.toml"], "claude-code"),
        ([".aider.conf.yml", ".gemini/settings.json"], "aider"),
        ([".cursorrules", "README.md"], None),
    ],
)
def test_the_agent_is_chosen_that_reads_the_most(paths, agent):
    assert agent_for(paths, ["codex", "claude-code", "opencode", "gemini-cli", "aider"]) == agent
