"""A repository's files, with what it takes to run them."""

import functools
import re
from dataclasses import astuple, dataclass, field

from .hashing import digest
from .snapshots import Snapshot

# Files whose mere presence can change what a package manager does.
MANIFEST = re.compile(
    r"""(.*/)?(
        pyproject\.toml | setup\.(py|cfg) | (requirements|constraints)[^/]*\.(txt|in) | Pipfile
        | (uv|hatch|poetry|pdm)\.toml | package\.json | npm-shrinkwrap\.json | pnpm-workspace\.yaml
        | \.(npm|yarn)rc(\.yml)? | go\.(mod|sum|work) | Cargo\.toml | Gemfile | composer\.json
        | pom\.xml | [^/]*\.gradle(\.kts)? | [^/]*\.csproj | [^/]*[.-]lock(\.json|\.yaml|b)?
    )""",
    re.VERBOSE,
)
# A data set's commits share most of their paths.
_is_manifest = functools.lru_cache(maxsize=100_000)(MANIFEST.fullmatch)


@dataclass(frozen=True)
class Environment:
    tools: tuple[str, ...] = ()
    """conda-forge packages, `pip:NAME==VERSION` and `npm:NAME@VERSION`."""
    setup: str = ""
    """A bash script that is run once in the workspace, with the network."""
    image: str | None = None
    """A Docker image to run in, which the engine must already have."""
    folder: str = "/work"
    """Where in that image the workspace is."""
    services: tuple[str, ...] = ()
    """The servers that each job gets, by their names in `sandbox.servers.SERVERS`."""
    image_id: str = ""
    """What `image` stood for when the sample was loaded, if that is known."""
    programs: str = ""
    """A folder of the image that goes first on the PATH, as only its login shell would put it."""

    @property
    def identity(self) -> tuple[object, ...]:
        """What hashes are made of. A later field counts only if set, so stored turns are hit."""
        always = (self.tools, self.setup, self.image, self.folder)
        later = [value for value in (self.services, self.image_id, self.programs) if value]
        return (*always, *later)


@dataclass(frozen=True)
class Workspace:
    snapshot: Snapshot = field(default_factory=Snapshot)
    environment: Environment = field(default_factory=Environment)
    origin: str = ""
    """Names the repository's folder on this machine. Only its own setups share downloads."""

    @property
    def hash(self) -> str:
        return digest((astuple(self.snapshot), self.environment.identity))

    @functools.cached_property
    def environment_hash(self) -> str:
        """A hash of the tools, the setup, and the manifests and lock files that a setup has."""
        entries = self.snapshot.entries if self.environment.setup else {}
        manifests = {path: entries[path] for path in entries if _is_manifest(path)}
        return digest(self.environment.identity, manifests)[:12]
