"""Why a reply changes nothing. The message becomes the detail of its verdict."""

from collections.abc import Sequence


class EditError(Exception):
    """The edit does not apply. The message says where and why."""

    def __init__(self, message: str, notes: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.notes = notes
        """On the parts that were skipped. They go in the verdict, but not in the next prompt."""


class NoEdit(EditError):
    """There is no edit at all."""
