"""Adds the virtual module to the session, and selects among its items."""

from __future__ import annotations

import re
from collections.abc import Generator, Iterable, Sequence

import pytest

from ..core.names import find_language
from ..engine.keywords import exact, keywords
from ..engine.plan import MODULE, Label, in_shard
from . import checks
from .worker import WORKER

# From a subfolder, pytest prints the id as ../ifevalcode::...
_PASTED = re.compile(rf"(?:\.\./)*({MODULE}(?:::.*)?)")


def take_pasted_ids(config: pytest.Config) -> list[str]:
    """Leave only the paths that the user named, as only those are collected beside our items."""
    named = config.args if config.args_source == pytest.Config.ArgsSource.ARGS else []
    pasted, paths = [], []
    for argument in named:
        match = _PASTED.fullmatch(argument)
        if match and not (config.invocation_params.dir / argument).exists():
            pasted.append(match[1])
        else:
            paths.append(argument)
    config.args = paths
    return pasted


def label_of(item: pytest.Item | pytest.Collector) -> Label | None:
    callspec = getattr(item, "callspec", None)
    label = callspec.params.get("ifevalcode_label") if callspec else None
    return label if isinstance(label, Label) else None


def is_overridden(fixture: str, item: pytest.Item) -> bool:
    """Our only use of pytest's private parts: nothing public tells this before an item runs."""
    definitions = item.session._fixturemanager.getfixturedefs(fixture, item)  # noqa: SLF001
    return len(definitions or ()) > 1


class Samples(pytest.Module):
    def collect(self) -> Iterable[pytest.Item | pytest.Collector]:
        # Without the placeholder that pytest makes for a kind of check that has no items.
        labelled = [(label, item) for item in super().collect() if (label := label_of(item))]
        for label, item in sorted(labelled, key=lambda pair: pair[0].position):
            item.extra_keyword_matches.update(keywords(label))
            yield item


class Conftests(pytest.Directory):
    """Collecting it has pytest apply the root's conftest.py, hooks included, to our module."""

    def collect(self) -> Iterable[pytest.Item | pytest.Collector]:
        return ()


class Collection:
    _in_other_shards: Sequence[int] = ()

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
        labels = [each for each in metafunc.config.stash[WORKER].labels if each.kind == kind]
        marks = {
            language: [getattr(pytest.mark, language)]
            if find_language(language) == language
            else []
            for language in {label.language for label in labels}
        }
        params = [pytest.param(each, id=each.name, marks=marks[each.language]) for each in labels]
        metafunc.parametrize("ifevalcode_label", params)

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        typed = config.option.keyword
        config.option.keyword = exact(typed, config.stash[WORKER].labels)
        try:
            yield
        finally:
            config.option.keyword = typed
        if shard := config.stash[WORKER].settings.shard:
            labels = {item: label for item in items if (label := label_of(item))}
            kept = in_shard(list(labels.values()), shard)
            others = {
                item: each.position for item, each in labels.items() if each.position not in kept
            }
            self._in_other_shards = list(others.values())
            config.hook.pytest_deselected(items=list(others))
            items[:] = [item for item in items if item not in others]

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        ours = [item for item in session.items if label_of(item)]
        if not session.config.option.collectonly:
            overridden = bool(ours) and is_overridden("ifevalcode_completion", ours[0])
            positions = [label.position for label in map(label_of, ours) if label]
            worker = session.config.stash[WORKER]
            worker.overridden = overridden
            worker.dispatcher.select(positions, self._in_other_shards, overridden)
