"""Read and write files where pandas does: at a path, at an fsspec URL, or in an open file."""

import errno
import io
import os
import re
import shutil
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import fsspec
from fsspec.implementations.local import LocalFileSystem

Location = str | os.PathLike[str]
File = Location | IO[str] | IO[bytes]
StorageOptions = Mapping[str, Any] | None

# Only JSON strings can hold a lone surrogate, and there its backslash form is valid.
_SURROGATES = "backslashreplace"


def is_url(location: Location) -> bool:
    return "://" in os.fspath(location)


def locate(location: Location, storage_options: StorageOptions) -> tuple[Any, str]:
    """The fsspec file system, and the path within it."""
    if is_url(location):
        system, path = fsspec.core.url_to_fs(os.fspath(location), **(storage_options or {}))
        return system, path
    if storage_options:
        raise ValueError("storage_options is for a URL such as s3://..., and this is a local path.")
    return LocalFileSystem(), os.path.abspath(os.path.expanduser(location))


def without_password(location: str) -> str:
    """Nor any query, which may hold a token."""
    if not is_url(location):
        return location
    return re.sub(r"(://[^/:@]*):[^/]*@", r"\1@", location).partition("?")[0]


def name_of(file: File) -> str:
    """For a message."""
    if isinstance(file, str | os.PathLike):
        return os.fspath(file)
    return str(getattr(file, "name", "in this file"))


def read(file: File, storage_options: StorageOptions, most: int) -> str | bytes | None:
    """Its content, or None if it has more than `most` bytes."""
    if not isinstance(file, str | os.PathLike):
        content = file.read(most + 1)
    else:
        system, path = locate(file, storage_options)
        if (system.size(path) or 0) > most:
            return None
        content = system.cat_file(path)
    return content if len(content) <= most else None


def write(file: File, text: str, storage_options: StorageOptions) -> None:
    if isinstance(file, str | os.PathLike):
        write_whole(*locate(file, storage_options), text)
        return
    opened: Any = file
    content = text.encode(errors=_SURROGATES)
    is_binary = isinstance(file, io.RawIOBase | io.BufferedIOBase)
    opened.write(
        content if is_binary or "b" in str(getattr(file, "mode", "")) else content.decode()
    )


def write_whole(system: Any, path: str, text: str) -> None:
    """If this fails, an earlier file stays whole. An object store sees to that by itself."""
    content = text.encode(errors=_SURROGATES)
    if not isinstance(system, LocalFileSystem):
        system.pipe_file(path, content)
        return
    try:
        _replace(Path(path), content)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), path) from None


def _replace(path: Path, content: bytes) -> None:
    """Through a draft beside it, but with the effect of writing into it."""
    if path.exists() and not path.is_file():  # a pipe or a device
        path.write_bytes(content)
        return
    target = path.resolve()
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            with suppress(FileNotFoundError, PermissionError):  # only root may give a file away
                shutil.copymode(target, draft)
                if hasattr(os, "chown"):
                    os.chown(draft, target.stat().st_uid, target.stat().st_gid)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
