"""A linter whose output we can read, so that each finding has its file and line."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...core.errors import Fault
from ...core.jobs import Outcome, Sandbox, Toolchain
from ...languages.proof import tool_fault
from ...languages.suffixes import language_of
from ..edit import Edit
from ..findings import Finding
from ..introduced import new_findings
from .base import Linter, LintInput
from .partial_runs import checked_by_mypy, run_without_clash

_NOT_CODE = b'if ) ( } { "\n'


@dataclass(frozen=True, kw_only=True)
class Tool:
    """How one linter is installed, run and read. `tools.py` lists them."""

    name: str
    """The rule's, and the program's unless `package` says otherwise."""
    title: str
    languages: Sequence[str]
    toolchains: Sequence[Toolchain]
    """For a rule that has no `tools`, where the repository does not bring the program."""
    script: str
    """It has the files as "$@", the team's as $CONFIG and "${OPTIONS[@]}", and $SAMPLE_LANGUAGE."""
    config_option: str = "--config="
    read: Callable[[Outcome], list[Finding]]
    """Raises ValueError if the outcome is not that of a run that came to its end."""
    switch: str
    """Matches the comments that switch it off."""
    package: str = ""
    from_setup: bool = False
    """Projects install it with their other dependencies."""
    default_config: tuple[str, str] | None = None
    """The path and text of the settings for a block, if the program cannot run without any."""
    other_suffixes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class KnownLinter(Linter):
    """Runs one of the `Tool`s before and after an edit."""

    tool: Tool = field(compare=False)
    arguments: str = ""
    paths: Sequence[str] = ()

    @property
    def switch(self) -> str:
        return self.tool.switch

    @property
    def own_toolchains(self) -> list[Toolchain]:
        if self.tools or not self.workspace:
            return super().own_toolchains or list(self.tool.toolchains)
        environment = self.workspace.environment
        package = self.tool.package or self.name
        is_listed = any(package in requirement for requirement in environment.tools)
        is_set_up = self.tool.from_setup and (environment.setup or environment.image)
        return [] if is_listed or is_set_up else list(self.tool.toolchains)

    @property
    def _config(self) -> str:
        """The path of the first file under `config`. Any others are only there for it to import."""
        return next((path for path, _ in self.inputs), "")

    def reads(self, path: str, text: str) -> bool:
        if not super().reads(path, text):
            return False
        if self.workspace and any(not glob.startswith("!") for glob in self.globs):
            return True  # the team named its files
        if path.endswith(self.tool.other_suffixes):
            return True
        return language_of(path, text, self.tool.languages) is not None

    def blank_file(self, language: str) -> dict[str, bytes]:
        if language not in self.tool.languages:
            language = self.tool.languages[0]
        return super().blank_file(language)

    def compare(self, edit: Edit, sandbox: Sandbox) -> list[Finding]:
        after = self.after(edit)
        if not self.workspace:
            return self._lint(after, sandbox)
        after = replace(after, subjects=self.paths or self._paths_to_check(after.subjects, sandbox))
        findings = self._lint(after, sandbox)
        if not findings:
            return []
        before = self.before(edit, findings)
        # A file that the settings leave out is still reported on if a checked one imports it.
        reported = {finding.path for finding in findings}
        checked = reported.union(self._paths_to_check(before.subjects, sandbox))
        subjects = [path for path in before.subjects if path in checked]
        before = replace(before, subjects=self.paths or subjects)
        return new_findings(edit, self._lint(before, sandbox), findings)

    def require_working(self, samples: Mapping[str, bytes], sandbox: Sandbox) -> None:
        subjects = self.paths if self.workspace and self.paths else list(samples)
        for finding in self._lint(LintInput(samples, subjects), sandbox):
            if self.paths and finding.unread and finding.line is None:
                raise Fault(f"{finding.path}: {finding.message}")
        if self.workspace and not self.paths:
            sources = [path for path in self.workspace.snapshot.paths if self.reads(path, "")]
            if sources and not self._paths_to_check(sources, sandbox):
                raise Fault("its settings leave out every file of the repository")
        if not self._lint(LintInput(dict.fromkeys(samples, _NOT_CODE), list(samples)), sandbox):
            raise Fault(
                f"it finds nothing in {', '.join(samples)} when that is not even code. Do its "
                "settings leave such files out? If they should, name the others under 'files'."
            )

    def _paths_to_check(self, paths: Sequence[str], sandbox: Sandbox) -> Sequence[str]:
        """Drop what the settings leave out. Every linter but mypy can be told to do so itself."""
        if self.name != "mypy":
            return paths
        options = self.arguments
        if self._config:
            options += f" --config-file={shlex.quote(self._config)}"
        return checked_by_mypy(paths, options, self.teams_file, sandbox)

    def _lint(self, lint_input: LintInput, sandbox: Sandbox) -> list[Finding]:
        if not lint_input.subjects:
            return []
        files = dict(lint_input.files)
        config = self._config
        if not config and self.tool.default_config and not self.workspace:
            config, text = self.tool.default_config
            files[config] = text.encode()
        options = shlex.split(self.arguments)
        if config:
            options.insert(0, self.tool.config_option + config)
        script = f"OPTIONS=({shlex.join(options)})\n{self.tool.script}"
        variables = {"CONFIG": config, "SAMPLE_LANGUAGE": self.language}

        def run_on(subjects: Sequence[str]) -> Outcome:
            return self.run(script, LintInput(files, subjects), sandbox, variables)

        outcome = run_without_clash(run_on, lint_input.subjects)
        if outcome.exit_code == 127:
            hint = "Have the repository's 'setup' install it, or give the rule 'tools'."
            raise Fault(f"{tool_fault(self.tool.title, outcome)}\n{hint}")
        self.require_comparable(lint_input, outcome)
        try:
            findings = self.tool.read(outcome)
        except (ValueError, KeyError, TypeError):
            raise tool_fault(self.tool.title, outcome) from None
        return [replace(finding, path=finding.path.removeprefix("./")) for finding in findings]
