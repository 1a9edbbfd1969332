"""Asks a model for one JSON entry for each of some numbered things, and finds them in its answer.

The answer must bear a seal, which is a hash of the material. No text can hold its own hash, so
whatever the model repeats from the material cannot be taken for its answer.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from ...core.hashing import digest
from ...core.replies import Prompt
from ...core.text import clip
from ...core.verifier import Grader
from ...data.rows import without_repeats
from ...languages.reasoning import without_reasoning

T = TypeVar("T")
_OBJECT_START = re.compile(r'\{\s*"')
_MOST_OBJECTS = 1000


def object_schema(**properties: Any) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


@dataclass(frozen=True, kw_only=True)
class SealedForm:
    """A question and the reader of its answer. Grading and `ifevalcode draft` both use it."""

    brief: str
    """The system prompt."""
    material: str
    """The untrusted text that the model is asked about."""
    field: str
    """The name of the object that holds the entries, by number."""
    noun: str
    """What is numbered."""
    example: str
    """What an entry looks like."""
    schemas: Sequence[dict[str, Any]]
    """One for each entry."""

    @property
    def _seal(self) -> str:
        return digest(self.material)[:12]

    @property
    def _numbers(self) -> list[str]:
        return [str(number) for number in range(1, len(self.schemas) + 1)]

    @property
    def prompt(self) -> Prompt:
        # An object, as no schema can say that a list has each number once.
        entries = object_schema(**dict(zip(self._numbers, self.schemas, strict=True)))
        schema = object_schema(
            seal={"type": "string", "enum": [self._seal]}, **{self.field: entries}
        )
        request = (
            f"{self.material}\n\n# Your answer\nReply with one JSON object, which has an entry for "
            f"each {self.noun} from 1 to {len(self.schemas)}:\n"
            f'{{"seal": "{self._seal}", "{self.field}": {{"1": {self.example}, ...}}}}'
        )
        sendable = request.encode(errors="backslashreplace").decode()
        json_schema = {"name": self.field, "strict": True, "schema": schema}
        return Prompt(
            [{"role": "system", "content": self.brief}, {"role": "user", "content": sendable}],
            {
                "temperature": 0,
                "response_format": {"type": "json_schema", "json_schema": json_schema},
            },
        )

    def ask(self, model: Grader, read_entry: Callable[[int, dict[str, Any]], T]) -> list[T]:
        return model.ask(self.prompt, lambda text: self.read(text, read_entry))

    def read(self, text: str, read_entry: Callable[[int, dict[str, Any]], T]) -> list[T]:
        """Read the answer, calling `read_entry` on each entry. Both raise ValueError."""
        entries = self._answer(text).get(self.field)
        if not isinstance(entries, dict):
            raise ValueError(f'"{self.field}" must be an object, by {self.noun} number')
        missing = [number for number in self._numbers if number not in entries]
        if missing:
            raise ValueError(f"there is no entry for {self.noun} {', '.join(missing)}")
        surplus = sorted(entries.keys() - self._numbers)
        if surplus:
            raise ValueError(f"there is no {self.noun} {clip(repr(surplus[0]), lines=1, width=40)}")
        results = []
        for index, number in enumerate(self._numbers):
            try:
                if not isinstance(entries[number], dict):
                    raise ValueError("its entry must be an object")
                results.append(read_entry(index, entries[number]))
            except ValueError as error:
                raise ValueError(f"{self.noun} {number}: {error}") from None
        return results

    def _answer(self, text: str) -> dict[str, Any]:
        """Find the JSON object with the seal, amid any prose or fence."""
        seal = self._seal
        objects = _objects(without_reasoning(text))
        sealed = [answer for answer in objects if answer.get("seal") == seal]
        if not sealed:
            raise ValueError("it holds no valid JSON object with the seal")
        if any(answer != sealed[0] for answer in sealed):
            raise ValueError("it holds several JSON objects with the seal, which differ")
        return sealed[0]


def _objects(text: str) -> Iterator[dict[str, Any]]:
    decoder = json.JSONDecoder(object_pairs_hook=without_repeats, strict=False)
    end = 0
    for _ in range(_MOST_OBJECTS):
        start = _OBJECT_START.search(text, end)
        if not start:
            return
        try:
            decoded, end = decoder.raw_decode(text, start.start())
            yield decoded
        except (json.JSONDecodeError, RecursionError):
            end = start.end()
    raise ValueError("it holds too many JSON objects")
