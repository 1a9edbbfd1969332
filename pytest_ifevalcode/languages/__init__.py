"""One module for each language. Each loads the answer as a unit of its own, beside the check."""

from . import cpp, csharp, java, javascript, php, python, shell, typescript
from .base import Language

LANGUAGES: dict[str, Language] = {
    module.LANGUAGE.name: module.LANGUAGE
    for module in (python, cpp, java, javascript, typescript, csharp, php, shell)
}
