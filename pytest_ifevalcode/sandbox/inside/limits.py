"""Limits that both the agent and the Docker backend set. It can be imported on any system."""

DISK_BYTES = 256 * 2**20
SCRATCH_FOLDERS = ("/work", "/tmp", "/dev/shm")
# The watchdog ends a job well before this; the kernel's limit holds between its looks.
PROCESS_CEILING = 1024
