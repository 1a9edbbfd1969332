"""What a setup is told of the host: how to reach its registries, and the variables it is lent."""

import os
import re
import ssl
import urllib.parse
from collections.abc import Mapping, Sequence
from pathlib import Path

import certifi

from ..core.errors import Fault

_PROXIES = r"(HTTPS?|ALL|NO)_PROXY"
_REGISTRIES = {
    "python": r"(PIP|UV)_(EXTRA_)?INDEX_URL|UV_DEFAULT_INDEX",
    "node": r"(NPM_CONFIG|COREPACK_NPM)_REGISTRY",
    "go": r"GO(PROXY|SUMDB)",
}
# Each is passed on in any letter case, unless it holds a password.
_ADDRESSES = re.compile("|".join([_PROXIES, *_REGISTRIES.values()]), re.IGNORECASE)
# The port at the end of a host, in a URL or in a list of them.
_PORT = re.compile(r"[\w\]]:(\d{1,5})(?=[/,|\s]|$)")
CERTIFICATE_VARIABLES = (
    "SSL_CERT_FILE",
    "PIP_CERT",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS",
    "CARGO_HTTP_CAINFO",
)
_CERTIFICATE = re.compile(r"-+BEGIN CERTIFICATE-+[^-]+-+END CERTIFICATE-+")
# A shorter value would be found by chance, in any large file.
_SHORTEST_SECRET = 6


class SetupAccess:
    """The variables and certificates for one setup, and the secrets that it must not leave."""

    def __init__(self, lent: Sequence[str]) -> None:
        for name in lent:
            if name not in os.environ:
                raise Fault(f"--ifevalcode-setup-env names {name}, which is not set")
        self.environment: dict[str, str] = {}
        self.withheld: list[str] = []
        for name, value in sorted(os.environ.items()):
            if name in lent or not _ADDRESSES.fullmatch(name):
                continue
            if "@" in value:
                self.withheld.append(name)
            else:
                self.environment[name] = value
        self.certificates = trusted_certificates()
        if self.certificates:
            self.environment |= dict.fromkeys(CERTIFICATE_VARIABLES, "@{certificates}")
        self.environment |= {name: os.environ[name] for name in lent}
        self.secrets = _secrets_in([os.environ[name] for name in lent])

    def withheld_for(self, **packages: Sequence[object]) -> list[str]:
        """Return the withheld variables that it takes to fetch these, by their ecosystems."""
        patterns = [_REGISTRIES[ecosystem] for ecosystem in packages if packages[ecosystem]]
        needed = re.compile("|".join([_PROXIES, *patterns]), re.IGNORECASE)
        return [name for name in self.withheld if patterns and needed.fullmatch(name)]

    def mask_secrets(self, text: str) -> str:
        for secret in self.secrets:
            text = text.replace(secret, "***")
        return text


def ports_named_in(environment: Mapping[str, str]) -> list[int]:
    """Return the ports of the registries and proxies that a setup's variables name."""
    ports = []
    for name, value in environment.items():
        if name.upper() != "NO_PROXY":
            ports += [int(port) for port in _PORT.findall(value) if int(port) < 2**16]
    return ports


def _secrets_in(values: Sequence[str]) -> list[str]:
    """Return the values and the passwords of their URLs, longest first, as one may hold another."""
    candidates = set(values)
    for value in values:
        for login in re.findall(r"//([^/\s]+)@", value):
            password = login.rpartition(":")[2]
            candidates.add(password)
            candidates.add(urllib.parse.unquote(password))
    secrets = [text for text in candidates if len(text.replace("*", "")) >= _SHORTEST_SECRET]
    return sorted(secrets, key=len, reverse=True)


def has_own_certificates() -> bool:
    """Tell whether a build needs this machine's certificates, as it does behind some proxies."""
    return any(map(os.environ.get, CERTIFICATE_VARIABLES))


def trusted_certificates() -> str:
    """Return the certificates that this machine's tools trust, without any key in their files."""
    # Tools trust this bundle alone, so it needs the public authorities beside a company's own.
    public_bundle = ssl.get_default_verify_paths().cafile or certifi.where()
    bundles = [public_bundle, *map(os.environ.get, CERTIFICATE_VARIABLES)]
    certificates = []
    for bundle in dict.fromkeys(bundles):
        if bundle and os.path.isfile(bundle):
            certificates += _CERTIFICATE.findall(Path(bundle).read_text("ascii", "ignore"))
    return "\n".join(dict.fromkeys(certificates))
