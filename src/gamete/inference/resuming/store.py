"""The hidden folder under --out: whose records it holds, and when they may be dropped."""

import contextlib
import hashlib
import json
import math
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from gamete.core.errors import InputError
from gamete.core.sources import Source
from gamete.inference.resuming.encoding import UnsavableError
from gamete.inference.resuming.identity import Identity, differences, identify
from gamete.inference.resuming.records import DRAFT, unpack, verify, write_record

FOLDER = ".gamete-checkpoint"

_ABOUT = "about"  # the record that names the fit
_ABOUT_INTERVAL = 60  # seconds
_PRECIOUS_SECONDS = 900  # of work, which a run without --resume will not discard


class Store:
    """Threads may share it."""

    def __init__(
        self, out: Path, function: str, arguments: dict[str, Any], *, resume: bool
    ) -> None:
        self.folder, self._resume, self._call = out / FOLDER, resume, (function, arguments)
        self.is_needed = False  # even once the result is saved, as a run was cut short
        self.opened_at, self._earlier_seconds, self._noted_at = math.inf, 0.0, -math.inf
        self._identity: Identity = {}
        self._waiting: dict[str, Callable[[], Any]] = {}
        self._is_ours = self._has_warned = self._has_told = False
        self._lock = threading.Lock()

    def open(self, settings: dict[str, Any], sources: Sequence[Source]) -> None:
        """Refuse now if what is here is another fit's, is damaged, or is too good to lose."""
        if self.folder.is_symlink() or self.folder.is_file():
            raise InputError(f"{self.folder} is not gamete's folder. Move it away.")
        function, arguments = self._call
        self._identity = identify(function, arguments | settings, sources)
        self.opened_at = time.monotonic()
        if not self._resume:
            self._spare()
        elif (self.folder / _ABOUT).exists():
            with self.reading():
                self._take_over(sources)

    def holds(self, name: str) -> bool:
        return self._is_ours and self._path(name).exists()

    def read(self, name: str) -> Any:
        """None if there is no such record. Call it within `reading`."""
        return unpack(self._path(name).read_bytes()) if self.holds(name) else None

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(
                f"The checkpoint in {self.folder} is damaged or unreadable ({error}). "
                "Delete that folder to start afresh."
            ) from error

    def write(self, name: str, make: Callable[[], Any]) -> bool:
        """Write the record that `make` gives. A failure costs that record, but not the run."""
        with self._lock:
            try:
                record = make()
                self._claim()
                write_record(self._path(name), record)
            except OSError as error:
                self._warn((error.strerror or str(error)).lower())
            except UnsavableError as error:
                self._warn(f"a chain holds {error}")
            else:
                return True
        return False

    def postpone(self, name: str, make: Callable[[], Any]) -> None:
        """Until `flush`, which a short run never reaches."""
        self._waiting[name] = make

    def flush(self) -> None:
        for name in list(self._waiting):
            if make := self._waiting.pop(name, None):
                self.write(name, make)

    def keep(self) -> None:
        """Beyond the saving of the result. The folder is hidden and can be large, so say so."""
        self.is_needed = True
        self.flush()
        with self._lock:
            if self._is_ours and not self._has_told:
                self._has_told = True
                _tell(f"{self.folder} is kept for --resume. Delete it if you will not go on.")

    def discard(self, name: str) -> None:
        with contextlib.suppress(OSError):
            self._path(name).unlink()

    def remove(self) -> None:
        """`about` goes first, which voids whatever a kill may leave."""
        with contextlib.suppress(OSError):
            (self.folder / _ABOUT).unlink(missing_ok=True)
            shutil.rmtree(self.folder)

    def _path(self, name: str) -> Path:
        """Two fits that write to one folder at once still cannot read each other's records."""
        assert self._identity, "The checkpoint was never opened."
        key = json.dumps([self._identity, name], sort_keys=True)
        return self.folder / hashlib.sha256(key.encode()).hexdigest()[:32]

    def _take_over(self, sources: Sequence[Source]) -> None:
        about = unpack((self.folder / _ABOUT).read_bytes())
        if found := differences(about["identity"], self._identity, sources):
            raise InputError(
                f"--resume cannot go on from {self.folder}, as this run differs in "
                f"{'; '.join(found)}. Repeat it as it was, or leave out --resume to start afresh."
            )
        for path in list(self.folder.iterdir()):
            if path.suffix == DRAFT:
                path.unlink(missing_ok=True)
            elif not path.name.startswith("."):  # as file managers and NFS leave
                verify(path.read_bytes())  # now, as some later runs pass over their faults
        self._is_ours, self._earlier_seconds = True, about["seconds"]

    def _claim(self) -> None:
        if not self._is_ours:
            self.remove()
        now = time.monotonic()
        if now >= self._noted_at + _ABOUT_INTERVAL or not (self.folder / _ABOUT).exists():
            seconds = self._earlier_seconds + now - self.opened_at
            self.folder.mkdir(parents=True, exist_ok=True)
            write_record(self.folder / _ABOUT, {"identity": self._identity, "seconds": seconds})
            self._is_ours, self._noted_at = True, now

    def _spare(self) -> None:
        try:
            seconds = float(unpack((self.folder / _ABOUT).read_bytes())["seconds"])
        except (OSError, ValueError, LookupError, TypeError):
            return
        if seconds >= _PRECIOUS_SECONDS:
            raise InputError(
                f"{self.folder} holds {seconds / 60:,.0f} minutes of an unfinished run. Add "
                "--resume to go on with it, choose another --out, or delete that folder."
            )

    def _warn(self, reason: str) -> None:
        if not self._has_warned:
            message = f"No checkpoint could be written in {self.folder}: {reason}."
            _tell(f"Warning: {message} The run goes on.")
        self._has_warned = True


def _tell(message: str) -> None:
    with contextlib.suppress(OSError):  # a log may be on the full disk too
        print(message, file=sys.stderr)
