"""The page's data as compressed JSON in base64, which `data.js` opens when it is asked for."""

import base64
import itertools
import json
import zlib
from collections.abc import Iterator

BUNDLE = 20
"""How many conversations are compressed together, as neighbours have much in common."""


def compress_json(value: object) -> str:
    text = json.dumps(value, separators=(",", ":"))
    return base64.b64encode(zlib.compress(text.encode())).decode()


def packed_in_bundles(values: Iterator[object]) -> Iterator[str]:
    for first in values:
        yield compress_json([first, *itertools.islice(values, BUNDLE - 1)])
