"""Replace the result in a folder all or nothing, beside files that are not gamete's.

The new files are written to `new` in a hidden work folder. Then the earlier result's files move
to `old`, the new ones move into place, and one rename of result.json completes the save. Until
that rename, `locate` finds the earlier files wherever they are, and `_settle` puts them back.
"""

import contextlib
import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from gamete.core.errors import InputError
from gamete.core.manifest import MANIFEST, is_unchanged, read_manifest

_WORK = ".gamete-saving"
_NEW = Path(_WORK, "new")
_OLD = Path(_WORK, "old")
_WAY_OUT = "gamete will not overwrite it: move it away, or choose another folder."


def replace_result(folder: Path, manifest: bytes, files: Mapping[str, bytes]) -> None:
    """Make `files` and their manifest the result in `folder`, or leave the folder as it was."""
    folder.mkdir(parents=True, exist_ok=True)
    with _sole_writer(folder):
        _settle(folder)
        earlier = _replaceable(folder, files)
        try:
            _stage(folder, {**files, MANIFEST: manifest})
            (folder / _OLD).mkdir()
            for name in earlier:
                (folder / name).replace(folder / _OLD / name)
            for name in [*files, MANIFEST]:
                (folder / _NEW / name).replace(folder / name)
        finally:
            # Either result is loadable by now, and the next save finishes what this cannot.
            with contextlib.suppress(OSError):
                _settle(folder)


def require_replaceable(folder: Path, names: Iterable[str]) -> None:
    """Refuse now if saving files of these names, or of the earlier result's, would be refused."""
    with _sole_writer(folder):
        _settle(folder)
        _replaceable(folder, [*names, *_saved_checksums(folder)])


def locate(folder: Path, name: str) -> Path:
    """Where a file of the folder's result is, even after a later save was killed."""
    set_aside = folder / _OLD / name
    return set_aside if _is_half_swapped(folder) and set_aside.exists() else folder / name


def _saved_checksums(folder: Path) -> dict[str, str]:
    if not os.path.lexists(folder / MANIFEST):
        return {}
    try:
        return read_manifest(folder / MANIFEST)["storage"]["files"]
    except InputError as error:
        raise InputError(f"{error} {_WAY_OUT}") from error


def _replaceable(folder: Path, names: Iterable[str]) -> list[str]:
    """The earlier result's unedited files; an error if anything else has one of the `names`."""
    saved = _saved_checksums(folder)
    own = [name for name, checksum in saved.items() if is_unchanged(folder / name, checksum)]
    for name in names:
        if name not in own and os.path.lexists(folder / name):
            why = "has been edited since it was saved" if name in saved else "is not gamete's file"
            raise InputError(f"{folder / name} {why}. {_WAY_OUT}")
    return own


def _stage(folder: Path, files: Mapping[str, bytes]) -> None:
    (folder / _NEW).mkdir(parents=True)
    for name, content in files.items():
        with (folder / _NEW / name).open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # some file systems report a full disk only here


def _is_half_swapped(folder: Path) -> bool:
    return (folder / _OLD).is_dir() and (folder / _NEW / MANIFEST).exists()


def _settle(folder: Path) -> None:
    """Undo an unfinished swap and remove the work folder. Safe to interrupt and to repeat."""
    if any((folder / part).is_symlink() for part in (_WORK, _NEW, _OLD)):
        raise InputError(f"{folder / _WORK} is or holds a link. {_WAY_OUT}")
    if _is_half_swapped(folder):
        for name, checksum in _saved_checksums(folder / _NEW).items():
            if not (folder / _NEW / name).exists() and is_unchanged(folder / name, checksum):
                (folder / name).replace(folder / _NEW / name)
        for path in list((folder / _OLD).iterdir()):
            if not os.path.lexists(folder / path.name):
                path.replace(folder / path.name)
        (folder / _NEW / MANIFEST).unlink()
    if (folder / _WORK).exists():
        shutil.rmtree(folder / _WORK)


@contextlib.contextmanager
def _sole_writer(folder: Path) -> Iterator[None]:
    """Let saves to one folder take turns, where the system can lock a folder."""
    with contextlib.ExitStack() as held:
        if sys.platform != "win32":
            import fcntl

            with contextlib.suppress(OSError):
                descriptor = os.open(folder, os.O_RDONLY)
                held.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
