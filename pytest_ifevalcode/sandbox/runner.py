"""The sandbox as the rest of the program sees it."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Self

from ..config.settings import SandboxSettings
from ..core.errors import FatalFault, Fault
from ..core.jobs import Job, Outcome, Toolchain
from .messages import toolchains_for
from .places import Place, choose_place
from .toolchains import Notify


class Runner:
    """Runs one job at a time, in the place that the settings name.

    Nothing is chosen, installed or started until it is needed.
    """

    def __init__(self, settings: SandboxSettings, notify: Notify = lambda message: None) -> None:
        self._settings = settings
        self._notify = notify
        self._started = time.time()
        self._place: Place | None = None
        self._fatal_fault: FatalFault | None = None
        self._on_abandon: list[Callable[[], None]] = []
        self._lock = threading.RLock()
        # A job that names an image needs Docker, whatever `auto` chooses for the others.
        self._for_images: Runner | None = None
        if settings.kind == "auto" and not settings.cluster:
            self._for_images = Runner(replace(settings, kind="docker"), notify)

    @property
    def name(self) -> str:
        """The place in use, or the one that was asked for if none is chosen yet."""
        return self._place.name if self._place else self._settings.kind

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def run(self, job: Job) -> Outcome:
        """Run a job to its end. The sandbox's own troubles are raised as a `Fault`."""
        image = job.workspace.environment.image if job.workspace else ""
        if image and self._for_images:
            return self._run_in_image(job, image, self._for_images)
        with self._lock:
            place = self.prepare(toolchains_for(job))
            with self._ended_by(place.abandon):
                return place.run(job)

    def ask(self, job: Job) -> Outcome:
        """Give `stdin` to a compiler that stays running, and return its answer as `stdout`."""
        with self._lock:
            place = self.prepare(job.toolchains)
            with self._ended_by(place.abandon):
                return place.ask(job)

    def prepare(self, toolchains: Iterable[Toolchain]) -> Place:
        """Choose the place, and install the toolchains there. A failure is not tried again."""
        with self._lock:
            if self._fatal_fault:
                raise self._fatal_fault
            try:
                if self._place is None:
                    self._place = choose_place(self._settings, self._notify, self._started)
                self._place.prepare(list(toolchains))
            except FatalFault as fault:
                self._fatal_fault = fault
                raise
            return self._place

    def another(self) -> Self:
        """Return a runner for a job beside this one's. What is prepared is not checked again."""
        twin = type(self)(self._settings, self._notify)
        twin._started = self._started  # noqa: SLF001
        twin._for_images = self._for_images  # noqa: SLF001
        twin._fatal_fault = self._fatal_fault  # noqa: SLF001
        if self._place:
            twin._place = self._place.another()  # noqa: SLF001
        return twin

    def close(self) -> None:
        """End whatever is kept running between jobs. A later job starts it again."""
        if self._place:
            self._place.close()

    def abandon(self) -> None:
        """End the running job and refuse later ones. Any thread may call it."""
        self._fatal_fault = FatalFault("the sandbox was closed")
        for end in list(self._on_abandon):
            end()
        self.close()

    def _run_in_image(self, job: Job, image: str, docker: "Runner") -> Outcome:
        try:
            docker.prepare(toolchains_for(job))
        except FatalFault as fault:  # jobs that name no image can go on
            raise Fault(f"the image {image}: {fault}") from None
        with docker.another() as runner, self._ended_by(runner.abandon):
            return runner.run(job)

    @contextlib.contextmanager
    def _ended_by(self, end: Callable[[], None]) -> Iterator[None]:
        # `end` is listed before the check, so that `abandon` cannot slip in between the two.
        self._on_abandon.append(end)
        try:
            if self._fatal_fault:
                raise self._fatal_fault
            yield
        finally:
            self._on_abandon.remove(end)
