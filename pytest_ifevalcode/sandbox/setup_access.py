"""What a setup is told of the host: how to reach its registries, and the variables it is lent."""

from __future__ import annotations

import os
import re
import ssl
import urllib.parse
from collections.abc import Sequence
from pathlib import Path

from ..core.errors import Fault

# Each is passed on in any letter case, unless it holds a password.
_ADDRESSES = re.compile(
    r"(HTTPS?|ALL|NO)_PROXY|(PIP|UV)_(EXTRA_)?INDEX_URL|UV_DEFAULT_INDEX|GO(PROXY|SUMDB)"
    r"|(NPM_CONFIG|COREPACK_NPM)_REGISTRY",
    re.IGNORECASE,
)
_TRUSTING = (
    *("SSL_CERT_FILE", "PIP_CERT", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO"),
    *("NODE_EXTRA_CA_CERTS", "CARGO_HTTP_CAINFO"),
)
# A shorter value would be found by chance, in any large file.
_SHORTEST_SECRET = 6


class SetupAccess:
    def __init__(self, lent: Sequence[str]) -> None:
        if unset := [name for name in lent if name not in os.environ]:
            raise Fault(f"--ifevalcode-setup-env names {unset[0]}, which is not set")
        addresses = {
            name: value
            for name, value in os.environ.items()
            if _ADDRESSES.fullmatch(name) and name not in lent
        }
        self.withheld = sorted(name for name, value in addresses.items() if "@" in value)
        self.certificates = _certificates()
        self.environment = {name: addresses[name] for name in addresses.keys() - self.withheld}
        self.environment |= dict.fromkeys(_TRUSTING if self.certificates else (), "@{certificates}")
        self.environment |= {name: os.environ[name] for name in lent}
        values = [os.environ[name] for name in lent]
        logins = (found for value in values for found in re.findall(r"//([^/\s]+)@", value))
        passwords = [login.rpartition(":")[2] for login in logins]
        found = {*values, *passwords, *map(urllib.parse.unquote, passwords)}
        long_enough = (each for each in found if len(each.replace("*", "")) >= _SHORTEST_SECRET)
        self.secrets = sorted(long_enough, key=len, reverse=True)

    def masked(self, text: str) -> str:
        for secret in self.secrets:
            text = text.replace(secret, "***")
        return text


def _certificates() -> str:
    """Those that this machine trusts, and nothing else that their file may hold."""
    bundle = ssl.get_default_verify_paths().cafile
    text = Path(bundle).read_text("ascii", "ignore") if bundle else ""
    return "\n".join(re.findall(r"-+BEGIN CERTIFICATE-+[^-]+-+END CERTIFICATE-+", text))
