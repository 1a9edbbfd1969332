"""Parses stdin with the grammar named by its arguments, and dies if that is not about linear."""

import contextlib
import importlib
import sys

import tree_sitter

if __name__ == "__main__":
    module, function = sys.argv[1:]
    load = getattr(importlib.import_module(module), function)
    grammar = tree_sitter.Language(load())
    source = sys.stdin.buffer.read()
    print("started", flush=True)
    # Windows has no such limits, and macOS none on memory.
    with contextlib.suppress(ImportError, ValueError):
        import resource

        for kind, limit in (
            (resource.RLIMIT_CORE, 0),
            (resource.RLIMIT_CPU, 2 + len(source) // 200_000),
            (resource.RLIMIT_AS, 2**28 + 400 * len(source)),
        ):
            resource.setrlimit(kind, (limit, limit))
    tree_sitter.Parser(grammar).parse(source)
