"""Tells a team's own image from a later one of the same name, when its samples are loaded."""

import contextlib
import functools

_SECONDS_TO_ANSWER = 20


@functools.cache
def id_of_image(name: str) -> str:
    """Return "" if there is no such image or no engine. The sample's jobs will then say why."""
    import docker
    import docker.errors
    from docker.credentials.errors import StoreError

    try:
        with contextlib.closing(docker.from_env(timeout=_SECONDS_TO_ANSWER)) as client:
            return str(client.images.get(name).id)
    except (docker.errors.DockerException, StoreError, OSError):
        return ""
