"""The finished rows of a sweep, mirrored in a file that only this sweep may write."""

import contextlib
import os
from collections.abc import Iterator

import filelock

from smoothbook._support import FilePath, file_to_save, write_atomically
from smoothbook.benchmark._sweep_file import Row, to_line, to_text
from smoothbook.benchmark._trials import Identity


@contextlib.contextmanager
def locked(path: FilePath | None) -> Iterator[None]:
    """Keep other sweeps from a file. The system lifts the lock if this process dies."""
    with contextlib.ExitStack() as stack:
        if path is not None:
            file = file_to_save(path)
            try:
                stack.enter_context(filelock.FileLock(file.with_name(f".{file.name}.lock"), 0))
            except filelock.Timeout:
                raise BlockingIOError(
                    f"Another sweep is running on {path}. Wait for it, or choose another path. "
                    "load_sweep can read the file meanwhile."
                ) from None
        yield


class Journal:
    """Holds `rows`. The file stays as it is until there is a fit to run."""

    def __init__(
        self, path: FilePath | None, columns: list[str], rows: dict[Identity, Row]
    ) -> None:
        self._path, self._columns, self.rows = path, columns, rows
        self._is_written = False

    def begin(self) -> None:
        """Write the rows so far, in the present format, so that more can be appended."""
        if self._path is not None and not self._is_written:
            write_atomically(self._path, to_text(self._columns, self.rows.values()))
            self._is_written = True

    def add(self, identity: Identity, cells: Row) -> None:
        """Keep a row, and have it on the disk before returning."""
        row = self.rows[identity] = {name: cells.get(name, "") for name in self._columns}
        if self._path is not None:
            with open(self._path, "a", encoding="utf-8", newline="") as file:
                file.write(to_line(row.values()))
                file.flush()
                os.fsync(file.fileno())
