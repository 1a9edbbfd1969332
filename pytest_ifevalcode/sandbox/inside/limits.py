"""What both the supervisor and the backends go by. It can be imported on any system."""

from typing import NamedTuple

DISK_BYTES = 256 * 2**20
SCRATCH_FOLDERS = ("/work", "/tmp", "/dev/shm")
MOST_CHANGED_FILES = 2_000
MOST_CHANGED_BYTES = 32 * 2**20
# Where bubblewrap's supervisor, and no job, sees the builds.
STORE = "/builds"


class Allowance(NamedTuple):
    threads: int
    open_files: int
    file_bytes: int

    @property
    def process_ceiling(self) -> int:
        """The watchdog ends a job well before this; the kernel's limit holds between its looks."""
        return 2 * self.threads


BLOCK = Allowance(512, 1024, DISK_BYTES)
# Build tools start threads for each core, in processes for each core.
REPOSITORY = Allowance(4096, 16384, 4 * 2**30)
