"""The files of a folder or a zip archive, read by name and from nowhere outside it."""

import io
import os
import posixpath
import zipfile
import zlib
from abc import ABC, abstractmethod
from pathlib import Path

from gamete.core.errors import InputError, suggest
from gamete.formats.files import File, read_file, read_stream, require_size

ZIP_SIGNATURE = b"PK\x03\x04"
ZIP_FAULTS = (zipfile.BadZipFile, RuntimeError, ValueError, OSError, EOFError, zlib.error)


class Bundle(ABC):
    """All that is read from one counts towards one size limit."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._size = 0

    @abstractmethod
    def members(self) -> list[str]:
        """The files' names, without hidden ones."""

    @abstractmethod
    def _read(self, member: str) -> File | None: ...

    def read(self, member: str) -> File:
        member = posixpath.normpath(member.replace("\\", "/"))
        if member.startswith(("/", "../")) or ":" in member or "\0" in member:
            raise self._outside(member)
        file = self._read(member)
        if file is None:
            advice = suggest(member, self.members())
            raise InputError(f"there is no file {member!r} in {self.name}. {advice}")
        self._size += len(file.content)
        require_size(self.name, self._size)
        return file

    def _outside(self, member: str) -> InputError:
        return InputError(
            f"{member!r} is outside {self.name}, so it is not read. Copy the file there, and "
            "name it without a full path."
        )


class Folder(Bundle):
    def __init__(self, path: Path) -> None:
        self._path = path.resolve()
        super().__init__(f"the folder {self._path.name}")

    def members(self) -> list[str]:
        try:
            return sorted(p.name for p in self._path.iterdir() if p.is_file() and _shown(p.name))
        except OSError as error:
            raise InputError(f"Cannot read {self.name}: {error.strerror}.") from None

    def _read(self, member: str) -> File | None:
        path = self._path / member
        if not Path(os.path.realpath(path)).is_relative_to(self._path):  # a link
            raise self._outside(member)
        return read_file(path) if os.path.isfile(path) else None  # noqa: PTH113 (never raises)


class Archive(Bundle):
    """Members are read into memory, and never extracted."""

    def __init__(self, file: File) -> None:
        super().__init__(file.name)
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(file.content))
        except ZIP_FAULTS:
            raise InputError(f"{self.name} is a damaged zip file. Copy or pack it again.") from None
        entries = [entry for entry in self._zip.infolist() if not entry.filename.endswith("/")]
        require_size(self.name, sum(entry.file_size for entry in entries))
        self._entries = {posixpath.normpath(e.filename.replace("\\", "/")): e for e in entries}

    def members(self) -> list[str]:
        return [member for member in self._entries if all(map(_shown, member.split("/")))]

    def _read(self, member: str) -> File | None:
        if member not in self._entries:
            return None
        entry = self._entries[member]
        # The other methods unpack without bound, whatever size the archive declares.
        if entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            try:
                with self._zip.open(entry) as stream:
                    return read_stream(stream, posixpath.basename(member))
            except InputError:
                raise
            except ZIP_FAULTS:
                pass
        raise InputError(
            f"{member} in {self.name} is damaged, locked or packed in an unusual way. "
            "Unpack the archive, and give the folder."
        )


def _shown(name: str) -> bool:
    return not name.startswith(".") and name != "__MACOSX"
