"""OctoBench: an agent works in a task's image, and a checklist is graded on its transcript."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath

from ..config.settings import SampleSettings
from ..core.checks import Case, Check
from ..core.replies import Prompt
from ..core.row import Row
from ..core.scores import MetricLabel, Record, Score
from ..core.workspaces import Environment, Workspace
from ..data.sources import hub_rows
from ..rules.graded import Graded
from ..samples.benchmark import Benchmark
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
        system, queries = case.data["system"], case.data["queries"]
        messages = [{"role": "system", "content": system}] if system else []
        for query, reply in zip(queries, replies, strict=False):
            messages += [
                {"role": "user", "content": query},
                {"role": "assistant", "content": reply},
            ]
        return Prompt([*messages, {"role": "user", "content": queries[len(replies)]}])

    def agent(self, case: Case) -> str:
        return str(case.data["agent"])

    def scores(self, records: Sequence[Record]) -> Iterator[Score]:
        """Each task weighs the same in both, however long its checklist is."""
        if not records or len(records) != records[0].case_checks["instruction"]:
            return
        passes = [record.verdict.passed for record in records]
        yield MetricLabel("csr", headline=True).score(sum(passes) / len(passes))
        yield MetricLabel("isr", headline=True).score(all(passes))


def _case(row: Row) -> Case:
    queries, category = _queries(row), row.text("category", "").strip().lower()
    folder = _filled(row, "workspace_abs_path")
    if not PurePosixPath(folder).is_absolute():
        raise row.error(f"the field 'workspace_abs_path' must start with /, not be {folder!r}")
    workspace = Workspace(environment=Environment(image=_filled(row, "image"), folder=folder))
    scaffold = row.part(row.require("scaffold"))
    agent = _filled(scaffold, "name").lower()
    agent, version = _AGENTS.get(agent, agent), str(scaffold.get("version", "")).strip()
    data = {
        "queries": queries,
        "system": row.text("system_prompt", "").strip(),
        "agent": f"{agent}@{version}" if version else agent,
    }
    return Case(
        row.identifier("instance_id"),
        _LANGUAGE,
        list(_checks(row, queries, workspace)),
        data,
        tags=[agent, *filter(None, ["-".join(category.split())])],
        workspace=workspace,
    )


def _filled(row: Row, field: str) -> str:
    if not (text := row.text(field).strip()):
        raise row.error(f"the field {field!r} is empty")
    return text


def _queries(row: Row) -> list[str]:
    given = row.require("user_query")
    queries = given if isinstance(given, list) else [given]
    if not queries or not all(isinstance(each, str) and each.strip() for each in queries):
        raise row.error("the field 'user_query' must be a list of texts, one for each turn")
    return [each.replace("\r\n", "\n") for each in queries]


def _checks(row: Row, queries: Sequence[str], workspace: Workspace) -> Iterator[Check]:
    """All are judged after the last turn."""
    if not isinstance(checklist := row.require("checklist"), dict):
        raise row.error("the field 'checklist' must map each source to its checks")
    # A table's export gives every task every source, with a null.
    groups = {source: row.part(given) for source, given in checklist.items() if given is not None}
    notes = [
        f"What the rules marked [{source}] are about: {about}"
        for source, group in groups.items()
        if (about := group.text("description", "").strip())
    ]
    task, turn = "\n\n".join([*queries, *notes]), len(queries) if len(queries) > 1 else None
    used: Counter[str] = Counter()
    for source, group in groups.items():
        if not isinstance(entries := group.require("checks"), list):
            raise row.error(f"the checks of {source!r} must be a list")
        for entry in map(row.part, entries):
            used[name := entry.identifier("check_id")] += 1
            name += f"-{used[name]}" * (used[name] > 1)
            verifier = Graded(
                f"[{source}] {_filled(entry, 'description')} {_UNLESS_NEVER_DUE}",
                always_applies=True,
                task=task,
                language=_LANGUAGE,
                workspace=workspace,
            )
            facts = {"source": source, "type": entry.text("check_type", "")}
            yield Check("instruction", verifier, turn, name, facts)
    if not used:
        raise row.error("its checklist is empty")
