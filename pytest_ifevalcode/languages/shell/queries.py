"""How the style rules read Bash."""

import re
from collections.abc import Iterator

from ..reading.calls import Call
from ..reading.imports import Import, file_imports
from ..reading.tree import Node, Queries, Tree, kinds
from ..reading.variables import Variable, declaration, find_undeclared, variables
from ..syntax import parse

_ARITHMETIC = re.compile(r"\(\((?:[^()\n]|\((?:[^()\n]|\([^()\n]*\))*\))*\)\)")

# Commands that run another, and their options that take a value.
_RUNNERS = {
    "time": "",
    "command": "",
    "builtin": "",
    "exec": "a",
    "nohup": "",
    "env": "uC",
    "sudo": "ugC",
    "xargs": "IndPLEsa",
}
# Commands that assign their operands, and their options that take a value that is no name.
_READERS = {"read": "dinNptu", "mapfile": "dnOsuCc", "readarray": "dnOsuCc"}
_ASSIGNING = kinds("= += -= *= /= %= <<= >>= &= |= ^= ++ --")
_NAME = re.compile(r"[A-Za-z_]\w*")


def _unquote(node: Node) -> str:
    """Return a word without its quotes, and with "?" for what a substitution would give."""
    if any(part.type.endswith("substitution") for part in node.walk(kinds("command"))):
        return "?" + _unquote(node.children[-1]) if node.children[1:] else "?"
    return re.sub(r"""["'\\]""", "", node.text)


def _commands_run(command: Node) -> Iterator[str]:
    """Yield the programs that a command runs: both `sudo` and `/bin/rm` for `sudo /bin/rm x`."""
    words = iter(_words(command))
    program = next(words, None)
    while program:
        yield _unquote(program)
        name = _unquote(program).rpartition("/")[2]
        if name not in _RUNNERS or (name == "command" and _only_looks_up(command)):
            return
        operands = _operands(words, _RUNNERS[name])
        program = next((operand for operand in operands if "=" not in _unquote(operand)), None)


def _bound_words(tree: Tree) -> Iterator[tuple[Node, Node]]:
    """Yield the names that are bound other than by `name=value` and `for`, with their binders."""
    for command in tree.find("declaration_command"):
        if not _options(command) & set("fFp"):
            for name in command.children_of_kind("variable_name"):
                yield name, command
    for command in tree.find("command"):
        for operand in _assigned_operands(command):
            if _is_name(operand):
                yield operand, command
    for node in tree.find("binary_expression", "postfix_expression", "unary_expression"):
        assigns = _ASSIGNING.intersection(node.tokens) and node.parent.type != "test_command"
        if assigns and node.children and _is_name(node.children[0]):
            yield node.children[0], node


def _assigned_operands(command: Node) -> list[Node]:
    words = _words(command)
    if len(words) < 2:
        return []
    name = _unquote(words[0])
    if name in _READERS:
        return list(_operands(iter(words[1:]), _READERS[name]))
    if name == "printf" and _unquote(words[1]) == "-v":
        return words[2:3]
    return []


def _options(declaration: Node) -> set[str]:
    """Return the letters in `declare -rg`."""
    letters: set[str] = set()
    for option in declaration.children_of_kind("word"):
        if option.text.startswith("-"):
            letters.update(option.text[1:])
    return letters


def _is_name(node: Node) -> bool:
    return node.type in ("word", "variable_name") and bool(_NAME.fullmatch(node.text))


def _words(command: Node) -> list[Node]:
    return [child for child in command.children if child.role in ("name", "argument")]


def _only_looks_up(command: Node) -> bool:
    words = _words(command)
    return len(words) > 1 and _unquote(words[1]) in ("-v", "-V")


def _operands(words: Iterator[Node], valued: str) -> Iterator[Node]:
    """Skip the options among the words. `valued` holds the letters of those that take a value."""
    for node in words:
        text = _unquote(node)
        if not text.startswith("-"):
            yield node
        elif text[-1] in valued and not set(text[1:-1]) & set(valued):
            next(words, None)


def _respell(code: str) -> str:
    # In a here-document, an expansion that follows an indent is taken for text.
    code = re.sub(r"(?m)^[ \t]+(?=\$)", "", code)
    # A line that starts as `\rm` does is joined to the one before.
    code = re.sub(r"(?m)^\\(?=\w)", "", code)
    if parse("shell", code).has_error:
        return _ARITHMETIC.sub(_plain_arithmetic, code)
    return code


def _plain_arithmetic(match: re.Match[str]) -> str:
    # `10#$n` becomes `$n`, and `a[i]` becomes `${a[i]}`.
    without_bases = re.sub(r"\b\d+#(?=\$)", "", match[0])
    return re.sub(r"(?<![\w{#!$])(\w+\[[^][]*\])", r"${\1}", without_bases)


def _touches_only_next_line(comment: Node, space: bytes) -> bool:
    source = comment.tree.source
    before = source[source.rfind(b"\n", 0, comment.start) + 1 : comment.start]
    return space.count(b"\n") == 1 and not before.strip() and not comment.is_shebang


def _numbers_in(node: Node) -> list[str]:
    # The grammar leaves an index, a hexadecimal number and a decimal one as words.
    if node.type == "word" and node.role == "index":
        return re.findall(r"\b\d+\b", node.text)
    if node.type in ("word", "variable_name") and node.parent.type != "concatenation":
        # The whole word is a number such as 0xFF or 1.5.
        return re.findall(r"^(?:0x[\da-fA-F]+|\d+\.\d+)$", node.text)
    is_text = node.parent.type in ("file_redirect", "concatenation")
    is_option = node.role == "argument" and node.type == "number" and node.text.startswith("-")
    is_number = node.type == "number" and not (is_text or is_option or node.children)
    return [node.text] if is_number else []


def _is_for_others(variable: Variable) -> bool:
    """Tell whether a variable is set for one command, or exported."""
    holder = declaration(variable.binder)
    is_for_command = variable.binder.type == "variable_assignment" and holder.type == "command"
    return is_for_command or ("export" in holder.tokens and variable.name.isupper())


def _is_local(variable: Variable) -> bool:
    holder = declaration(variable.binder)
    is_declaration = bool({"local", "declare", "typeset"}.intersection(holder.tokens))
    return variable.node.scope.is_function and is_declaration and "g" not in _options(holder)


def _global_variables(tree: Tree) -> Iterator[Variable]:
    implicit = find_undeclared(tree, _is_local)
    private = tree.within(lambda node: node.type in ("subshell", "command_substitution"))
    for variable in variables(tree):
        holder = declaration(variable.binder)
        is_for_command = holder.type == "command" and holder is not variable.binder
        if variable in implicit and variable.node not in private and not is_for_command:
            yield variable


def _commands(tree: Tree) -> Iterator[Call]:
    for node in tree.find("command"):
        runner = "time"
        for name in _commands_run(node):
            # Of the commands that run another, only `time` can run a function.
            path = name if runner == "time" else f"{runner}/{name}"
            yield Call(node, tuple(path.split("/")))
            runner = name


def _imports(tree: Tree) -> Iterator[Import]:
    for node in tree.find("command"):
        name = node.child("name")
        file = node.child("argument")
        if name and file and _unquote(name) in ("source", "."):
            yield from file_imports(node, _unquote(file))


QUERIES = Queries(
    comments=kinds("comment"),
    functions=kinds("function_definition"),
    names=kinds("variable_name word"),
    loops=kinds("c_style_for_statement for_statement while_statement"),
    loop_words=kinds("for until while"),
    branches=kinds("case_statement if_statement"),
    ternaries=kinds("ternary_expression"),
    numbers=kinds("number"),
    binders={
        "variable_assignment": "name",
        "for_statement": "variable",
    },
    imports=_imports,
    global_variables=_global_variables,
    respell=_respell,
    doc_comment="#",
    is_attached=_touches_only_next_line,
    # There is elif for that, and an if in an else needs a fi of its own.
    chains_else_if=False,
    other_bindings=_bound_words,
    unwrap=lambda target: target.child("name") if target.type == "subscript" else None,
    binds_globally=lambda binder: declaration(binder).type != "declaration_command",
    capitals_are_constant=True,
    declares_constant=lambda node: node.type == "declaration_command" and "r" in _options(node),
    fixed_variables="IFS|PATH|LANG|LC_(?:ALL|COLLATE|NUMERIC)|TZ|OPTIND|PS[34]|RANDOM|SECONDS",
    is_named_elsewhere=_is_for_others,
    numbers_in=_numbers_in,
    other_calls=_commands,
    callee_path=lambda name: (name.strip().rpartition("/")[2],),
    variables_hide_functions=False,
    global_functions=kinds("function_definition"),
)
