"""Adds the virtual module that holds our items to the session, and selects among them."""

import re
from collections.abc import Generator, Iterable, Sequence

import pytest

from ..core.names import LANGUAGE_SPELLINGS
from ..engine.keywords import exact, keywords
from ..engine.plan import MODULE, Label, in_shard
from . import checks
from .session import SESSION

# From another folder than its root, pytest prints the id as ../ifevalcode::... or evals/ife...
_PASTED_ID = re.compile(rf"(?:[^:]*/)?(?P<nodeid>{MODULE}(?:::.*)?)")


def take_pasted_ids(config: pytest.Config) -> list[str]:
    """Take our node ids out of pytest's arguments, which keep only the paths that were typed."""
    were_named = config.args_source == pytest.Config.ArgsSource.ARGS
    arguments = config.args if were_named else []
    pasted_ids = []
    paths = []
    for argument in arguments:
        match = _PASTED_ID.fullmatch(argument)
        if match and not (config.invocation_params.dir / argument).exists():
            pasted_ids.append(match["nodeid"])
        else:
            paths.append(argument)
    config.args = paths
    return pasted_ids


def _labels_of(nodes: Iterable[pytest.Item | pytest.Collector]) -> dict[pytest.Item, Label]:
    """Map each of our items among pytest's nodes to its label."""
    labels: dict[pytest.Item, Label] = {}
    for node in nodes:
        if isinstance(node, pytest.Function) and hasattr(node, "callspec"):
            label = node.callspec.params.get("ifevalcode_label")
            if isinstance(label, Label):
                labels[node] = label
    return labels


def is_overridden(fixture: str, item: pytest.Item) -> bool:
    """Tell whether the user overrides a fixture. Only pytest's private parts know that so early."""
    definitions = item.session._fixturemanager.getfixturedefs(fixture, item)  # noqa: SLF001
    return len(definitions or ()) > 1


class Samples(pytest.Module):
    def collect(self) -> Iterable[pytest.Item | pytest.Collector]:
        # This drops the placeholder that pytest makes for a kind of check that has no items.
        labels = _labels_of(super().collect())
        for item in sorted(labels, key=lambda item: labels[item].position):
            item.extra_keyword_matches.update(keywords(labels[item]))
            yield item


class Conftests(pytest.Directory):
    """Collecting it has pytest apply the root's conftest.py, hooks included, to our module."""

    def collect(self) -> Iterable[pytest.Item | pytest.Collector]:
        return ()


class Collection:
    """The hooks that turn the planned items into pytest's, in each process that collects."""

    def __init__(self) -> None:
        self._in_other_shards: Sequence[int] = ()

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if isinstance(collector, pytest.Session):
            path = collector.config.rootpath  # one that exists, as --nf reads its time
            module = Samples.from_parent(collector, path=path, name=MODULE, nodeid=MODULE)
            module.obj = checks
            module.add_marker(pytest.mark.ifevalcode)  # `pytestmark` is not read from a set `obj`
            report.result = [*report.result, Conftests.from_parent(collector, path=path), module]
        return report

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if metafunc.module is not checks:
            return
        kind = metafunc.function.__name__.removeprefix("test_")
        marks = {language: getattr(pytest.mark, language) for language in LANGUAGE_SPELLINGS}
        parameters = []
        for label in metafunc.config.stash[SESSION].setup.labels:
            if label.kind == kind:
                mark = marks.get(label.language, ())
                parameters.append(pytest.param(label, id=label.name, marks=mark))
        metafunc.parametrize("ifevalcode_label", parameters)

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        setup = config.stash[SESSION].setup
        expression = config.option.keyword
        config.option.keyword = exact(expression, setup.labels)
        try:
            yield
        finally:
            config.option.keyword = expression
        if not setup.shard:
            return
        labels = _labels_of(items)
        shard_positions = in_shard(list(labels.values()), setup.shard)
        elsewhere = {
            item: label for item, label in labels.items() if label.position not in shard_positions
        }
        self._in_other_shards = [label.position for label in elsewhere.values()]
        config.hook.pytest_deselected(items=list(elsewhere))
        items[:] = [item for item in items if item not in elsewhere]

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if session.config.option.collectonly:
            return
        labels = _labels_of(session.items)
        supplied = bool(labels) and is_overridden("ifevalcode_completion", next(iter(labels)))
        positions = [label.position for label in labels.values()]
        worker_session = session.config.stash[SESSION]
        worker_session.supplies_replies = supplied
        if not worker_session.evaluation.select(positions, self._in_other_shards, supplied):
            for item in labels:
                item.add_marker(pytest.mark.skip("the change alters nothing that the model sees"))
