"""Finds the lines of the repository that a test runner's words point at."""

import re
from collections.abc import Iterable, Iterator, Mapping

from ...core.locations import Location
from ...core.snapshots import Snapshot
from ...languages.quoting import with_whole_statement

_MOST_LOCATIONS = 10
_MOST_CHARACTERS = 20_000
# As path:12, as Python's "path", line 12, and as path(12,3).
_MENTION = re.compile(r'(?<![\w./-])([\w./-]{1,300}\.\w{1,8})(?::|", line |\()(\d{1,7})')


def locations_in(
    messages: Iterable[tuple[str, str]], snapshot: Snapshot, laid: Mapping[str, bytes | None]
) -> list[Location]:
    """Find the first line that each message mentions. `messages` holds (test, message) pairs."""
    paths = [path for path in {*snapshot.paths, *laid} if laid.get(path, b"") is not None]
    locations: dict[tuple[str, int], Location] = {}
    for name, message in messages:
        for path, line in _mentions(message[:_MOST_CHARACTERS], paths):
            content = laid[path] if path in laid else snapshot.read(path)
            source = (content or b"").decode("utf-8-sig", "replace")
            location = Location.from_source(path, line, source, name[:200])
            locations.setdefault((path, line), with_whole_statement(location, source))
            break
        if len(locations) == _MOST_LOCATIONS:
            break
    return list(locations.values())


def _mentions(text: str, paths: list[str]) -> Iterator[tuple[str, int]]:
    """Yield each file and line that the text mentions, by a full path or only by a name."""
    for raw_path, line in dict.fromkeys(_MENTION.findall(text)):
        name = "/" + raw_path.removeprefix("./")
        if "/site-packages/" in name or "/node_modules/" in name:
            continue
        whole = [path for path in paths if name.endswith(f"/{path}")]
        partial = [path for path in paths if path.endswith(name)]
        if whole or len(partial) == 1:
            yield max(whole or partial, key=len), int(line)
