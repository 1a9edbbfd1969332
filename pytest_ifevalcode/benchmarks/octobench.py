"""OctoBench: an agent works in a task's image, and a checklist is graded on its transcript."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath

from ..config.settings import SampleSettings
from ..core.checks import STATEMENT, Case, Check
from ..core.replies import Prompt
from ..core.row import Row
from ..core.scores import MetricLabel, Record, Score
from ..core.workspaces import Environment, Workspace
from ..data.sources import hub_rows
from ..rules.graded import Graded
from ..samples.benchmark import Benchmark, conversation
from ..samples.odd_rows import row_by_row

HUB_NAME = "MiniMaxAI/OctoBench"
_HUB_FILE = "OctoBench.jsonl"
_LANGUAGE = "any"  # the rows do not say
_AGENTS = {"claudecode": "claude-code"}
# The authors' judge fails a check only if it was due, and has no "not applicable".
_UNLESS_NEVER_DUE = "(If the occasion for this never arose, it is followed.)"


class OctoBench(Benchmark):
    name = "octobench"
    datasets = ("octobench",)
    fields = ("instance_id", "user_query", "checklist", "image")
    used_options = ()

    def rows(self, dataset: str, settings: SampleSettings) -> Iterable[Row]:
        return hub_rows(HUB_NAME, file=_HUB_FILE, instead="starter")

    def cases(self, rows: Iterable[Row], settings: SampleSettings) -> Iterator[Case]:
        return row_by_row(
            rows,
            lambda row: [_case(row)],
            lambda row: row.identifier("instance_id"),
            lambda row: _LANGUAGE,
        )

    def prompt(self, case: Case, replies: Sequence[str]) -> Prompt:
        return Prompt(conversation(case.data["queries"], replies, case.data["system"]))

    def agent(self, case: Case) -> str:
        return str(case.data["agent"])

    def scores(self, records: Sequence[Record]) -> Iterator[Score]:
        """Score one task, which weighs the same in both metrics however long its checklist is."""
        if not records or len(records) != records[0].case_checks["instruction"]:
            return
        passes = [record.verdict.passed for record in records]
        yield MetricLabel("csr", headline=True).score(sum(passes) / len(passes))
        yield MetricLabel("isr", headline=True).score(all(passes))


def _case(row: Row) -> Case:
    queries = _queries(row)
    category = "-".join(row.text("category", "").lower().split())
    folder = row.required_text("workspace_abs_path")
    if not PurePosixPath(folder).is_absolute():
        raise row.error(f"the field 'workspace_abs_path' must start with /, not be {folder!r}")
    workspace = Workspace(environment=Environment(image=row.required_text("image"), folder=folder))
    scaffold = row.part(row.require("scaffold"))
    scaffold_name = scaffold.required_text("name").lower()
    agent = _AGENTS.get(scaffold_name, scaffold_name)
    version = str(scaffold.get("version", "")).strip()
    data = {
        "queries": queries,
        "system": row.text("system_prompt", "").strip(),
        "agent": f"{agent}@{version}" if version else agent,
    }
    sample = row.identifier("instance_id")
    checks = list(_checks(row, queries, workspace))
    tags = [agent, category] if category else [agent]
    return Case(sample, _LANGUAGE, checks, data, tags=tags, workspace=workspace)


def _queries(row: Row) -> list[str]:
    value = row.require("user_query")
    queries = value if isinstance(value, list) else [value]
    if not queries or not all(isinstance(query, str) and query.strip() for query in queries):
        raise row.error("the field 'user_query' must be a list of texts, one for each turn")
    return [query.replace("\r\n", "\n") for query in queries]


def _checks(row: Row, queries: Sequence[str], workspace: Workspace) -> Iterator[Check]:
    """Yield a graded check for each entry of the checklist. All come after the last turn."""
    checklist = row.get_as("checklist", dict, "a map from each source to its checks")
    # A table's export gives every task every source, with a null.
    groups = {}
    for source, fields in checklist.items():
        if fields is not None:
            groups[source] = row.part(fields)
    paragraphs = list(queries)
    for source, group in groups.items():
        about = group.text("description", "").strip()
        if about:
            paragraphs.append(f"What the rules marked [{source}] are about: {about}")
    task = "\n\n".join(paragraphs)
    turn = len(queries) if len(queries) > 1 else None
    uses_of_name: Counter[str] = Counter()
    for source, group in groups.items():
        for fields in group.get_as("checks", list, f"a list, for the source {source!r}"):
            entry = row.part(fields)
            name = entry.identifier("check_id")
            uses_of_name[name] += 1
            if uses_of_name[name] > 1:
                name = f"{name}-{uses_of_name[name]}"
            verifier = Graded(
                f"[{source}] {entry.required_text('description')} {_UNLESS_NEVER_DUE}",
                always_applies=True,
                task=task,
                language=_LANGUAGE,
                workspace=workspace,
            )
            facts = {"source": source, "type": entry.text("check_type", "")}
            facts[STATEMENT] = entry.required_text("description")
            yield Check("instruction", verifier, turn, name, facts)
    if not uses_of_name:
        raise row.error("its checklist is empty")
