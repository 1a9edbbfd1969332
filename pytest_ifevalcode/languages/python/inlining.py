"""Makes a Python driver one program, as this package cannot be imported in the sandbox."""

import functools
import importlib.util
import re
from importlib import resources

_RELATIVE_IMPORT = re.compile(r"^from (?P<module>\.[\w.]+) import (?:\([^)]*\)|.*)$", re.MULTILINE)


@functools.cache
def inline_imports(module: str) -> str:
    """Return a module's source, with each module that it imports in place of the first import."""
    inlined_modules: set[str] = set()

    def text_of(module: str) -> str:
        if module in inlined_modules:
            return ""
        inlined_modules.add(module)
        package, _, name = module.rpartition(".")
        source = (resources.files(package) / f"{name}.py").read_text("utf-8")

        def imported_text(statement: re.Match[str]) -> str:
            return text_of(importlib.util.resolve_name(statement["module"], package))

        return _RELATIVE_IMPORT.sub(imported_text, source)

    return text_of(module)
