"""What to tell a user whose sandbox cannot be set up, by what the failing tool said."""

import sys

_FULL_DISK = ("no space left on device", "quota exceeded", "(os error 28)")
# With AppArmor's restriction the namespace is made, and nothing may be done in it.
_APPARMOR = ("setting up uid map: Permission denied", "loopback: Failed RTM_")
_NO_NAMESPACES = ("namespace", "Operation not permitted", "Permission denied")


def disk_is_full(log: str) -> bool:
    return any(words in log.lower() for words in _FULL_DISK)


def for_bubblewrap(complaint: str) -> str:
    if any(words in complaint for words in _APPARMOR):
        return (
            "It needs user namespaces. On Ubuntu 24.04, allow them with "
            "'sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0'."
        )
    if any(words in complaint for words in _NO_NAMESPACES):
        return (
            "It needs to make namespaces and mounts. In a container, that takes --privileged; or "
            "give the container a Docker engine, through DOCKER_HOST. Elsewhere, see that the "
            "sysctl user.max_user_namespaces is not 0."
        )
    return "'ifevalcode doctor --sandbox=bubblewrap' tries it again."


def last_resort() -> str:
    if sys.platform == "linux":
        return "Code runs without a sandbox only if you ask: --ifevalcode-sandbox=none."
    return "On this system, code can run only in Docker."
