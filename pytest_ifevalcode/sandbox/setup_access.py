"""What a setup is told of the host: how to reach its registries, and the variables it is lent."""

import os
import re
import ssl
import urllib.parse
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..core.errors import Fault

# Each is passed on in any letter case, unless it holds a password.
_ADDRESSES = re.compile(
    r"(HTTPS?|ALL|NO)_PROXY|(PIP|UV)_(EXTRA_)?INDEX_URL|UV_DEFAULT_INDEX|GO(PROXY|SUMDB)"
    r"|(NPM_CONFIG|COREPACK_NPM)_REGISTRY",
    re.IGNORECASE,
)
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


def trusted_certificates() -> str:
    """Return the certificates that this machine trusts, without the keys their file may hold."""
    bundle = ssl.get_default_verify_paths().cafile
    text = Path(bundle).read_text("ascii", "ignore") if bundle else ""
    return "\n".join(re.findall(r"-+BEGIN CERTIFICATE-+[^-]+-+END CERTIFICATE-+", text))
