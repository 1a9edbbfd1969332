"""Builds each turn's reference answer.

A subproblem's solution often lacks imports and helpers, which the problem's solution supplies.
"""

import ast
import re
from collections.abc import Iterator, Sequence

from .parsing import try_parse
from .problems import Problem

_FUTURE = re.compile(r"^from __future__ import .*\n?", re.MULTILINE)


def references(problem: Problem) -> list[str]:
    """Return the code for each turn, or an empty list if any subproblem has no solution."""
    if not all(part.solution.strip() for part in problem.subproblems):
        return []
    whole = try_parse(problem.solution)
    statements = whole.body if whole else []
    future_imports = "".join(_FUTURE.findall(problem.solution))
    functions = {part.name for part in problem.subproblems}
    codes = []
    for part in problem.subproblems:
        code = part.solution
        tree = try_parse(code)
        is_cut_short = tree is None or part.name not in _bound_names(tree.body)
        if is_cut_short:
            definitions = [node for node in statements if part.name in _bound_names([node])]
            if definitions:
                tree = ast.Module(definitions, [])
                code = ast.unparse(tree)
        needed = []
        if tree:
            code = _without_hoisted_imports(code, tree)
            needed = [
                ast.unparse(node) for node in _supporting_statements(tree, statements, functions)
            ]
        codes.append(join_modules([future_imports, *needed, code]))
    return codes


def join_modules(codes: Sequence[str]) -> str:
    """Join pieces of code into one module, in which `__future__` imports must come first."""
    text = "\n".join(code.strip("\n") + "\n" for code in codes if code)
    future_imports = dict.fromkeys(_FUTURE.findall(text))
    return "".join(future_imports) + _FUTURE.sub("", text)


def _without_hoisted_imports(code: str, tree: ast.Module) -> str:
    """Drop the imports that the data set copied to the top from inside a function."""
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    if len(functions) == 1:
        for node in ast.walk(functions[0]):
            if isinstance(node, ast.Import | ast.ImportFrom):
                code = re.sub(rf"(?m)^{re.escape(ast.unparse(node))}\n", "", code)
    return code


def _supporting_statements(
    tree: ast.Module, statements: Sequence[ast.stmt], functions: set[str]
) -> list[ast.stmt]:
    """Pick the statements that bind what the code uses and lacks, and then what those use."""
    needed_nodes: list[ast.AST] = [tree]
    for node in needed_nodes:  # The list grows as it is read.
        # The chosen statements will stand above the code, and so above its own imports.
        defined = set(functions)
        if node is tree:
            defined |= _bound_names(tree.body)
        lacking = {name for name in _used_names(node) if name.partition(".")[0] not in defined}
        for statement in statements:
            if _binds(statement, lacking) and statement not in needed_nodes:
                needed_nodes.append(statement)
    return [statement for statement in statements if statement in needed_nodes]


def _binds(statement: ast.stmt, names: set[str]) -> bool:
    if isinstance(statement, ast.Import):  # of `import a.b` and `import a.c`, only the one in use
        return any((alias.asname or alias.name) in names for alias in statement.names)
    return not names.isdisjoint(_bound_names([statement]))


def _used_names(tree: ast.AST) -> Iterator[str]:
    """Yield the names in the code, and dotted names such as `urllib.parse`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            yield node.id
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name | ast.Attribute):
            yield ast.unparse(node)


def _bound_names(statements: Sequence[ast.stmt]) -> set[str]:
    names = set()
    for statement in statements:
        match statement:
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                names.add(name)
            case ast.Import(aliases) | ast.ImportFrom(_, aliases):
                names |= {alias.asname or alias.name for alias in aliases}
            case ast.Assign(targets):
                for assigned in targets:
                    names.update(_used_names(assigned))
            case ast.AnnAssign(target):
                names.update(_used_names(target))
    return names
