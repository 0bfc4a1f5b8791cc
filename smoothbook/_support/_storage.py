"""Versioned JSON files, written whole or not at all. The book's reference part has the formats."""

import contextlib
import errno
import json
import os
import shutil
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

FilePath: TypeAlias = str | os.PathLike[str]
Stored = TypeVar("Stored")
VERSION = 1


def file_to_save(path: FilePath) -> Path:
    """Follow any links, and check that the file's folder exists."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot save {path}: the folder {target.parent} does not exist.")
    return target


def write_atomically(path: FilePath, text: str) -> None:
    """Replace the file at `path` with `text`; a failure leaves the old file as it was."""
    target = file_to_save(path)
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        # Renaming ignores the old file's permissions, and so does os.access for root.
        if target.exists() and not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
            raise PermissionError(errno.EACCES, "The file is read-only")
        with draft.open("x", encoding="utf-8", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def save_json(path: FilePath, kind: str, fields: dict[str, Any]) -> None:
    """Write `fields` under a header that names the format and its version."""
    document = {"format": f"smoothbook.{kind}", "version": VERSION, **fields}
    write_atomically(path, json.dumps(document, allow_nan=False) + "\n")


def load_json(path: FilePath, kind: str, build: Callable[[dict[str, Any]], Stored]) -> Stored:
    """Check the header, and hand the fields to `build`, whose complaints mean a damaged file."""
    try:
        document = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is damaged, or is not JSON: {error}") from None
    found = document.get("format") if isinstance(document, dict) else None
    if found != f"smoothbook.{kind}":
        raise ValueError(f"{path} is not a smoothbook.{kind} file: its format is {found!r}.")
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise ValueError(f"{path} is damaged: its version is {version!r}.")
    if version > VERSION:
        raise ValueError(
            f"{path} has format version {version}, newer than the version {VERSION} that this "
            "release reads. Upgrade smoothbook."
        )
    try:
        return build(document)
    except KeyError as error:
        raise ValueError(f"{path} is damaged: the field {error} is missing.") from None
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{path} is damaged: {error}") from None
