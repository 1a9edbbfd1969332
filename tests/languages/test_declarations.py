"""What a language declares, and what follows from that."""

import dataclasses
import importlib
import json
import subprocess
import sys

import pytest
import tree_sitter

from pytest_ifevalcode.languages import LANGUAGES
from pytest_ifevalcode.languages.syntax import GRAMMARS


def printed(script, folder=None):
    return json.loads(subprocess.check_output([sys.executable, "-c", script], cwd=folder))


def test_a_new_language_gets_only_the_rules_whose_queries_it_declares():
    script = """
import dataclasses, json
from pytest_ifevalcode.languages import LANGUAGES
from pytest_ifevalcode.languages.reading.tree import Queries, kinds

for name, queries in {"bare": Queries(), "looping": Queries(loops=kinds("for_statement"))}.items():
    LANGUAGES[name] = dataclasses.replace(LANGUAGES["python"], name=name, queries=queries)
from pytest_ifevalcode.rules.style import RULES
print(json.dumps([[r.name for r in RULES if each in r.languages] for each in ("bare", "looping")]))
"""
    bare, looping = (set(names) - {"max-line-length"} for names in printed(script))
    assert (bare, looping) == (set(), {"no-loops"})


@pytest.mark.parametrize("name", LANGUAGES)
def test_the_grammar_has_each_kind_of_node_that_is_declared(name):
    """A misspelt kind, or one that a new grammar renames, would be found in no code."""
    known = {"anonymous_class"}  # the tree's own name for a class body that stands alone
    sharing = ["javascript"] if name == "typescript" else []  # they share queries
    for language in (name, *sharing):
        source = GRAMMARS[language]
        load = getattr(importlib.import_module(source.module), source.function)
        grammar = tree_sitter.Language(load())
        known.update(map(grammar.node_kind_for_id, range(grammar.node_kind_count)))
    queries = LANGUAGES[name].queries
    tables = [getattr(queries, field.name) for field in dataclasses.fields(queries)]
    declared = {kind for table in tables if isinstance(table, frozenset | dict) for kind in table}
    assert declared
    assert declared - known == set()
