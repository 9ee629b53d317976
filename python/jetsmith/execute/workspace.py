"""The folder beside an output in which it is made, and from which it is moved when whole."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path

from jetsmith.execute.journal import Journal

PathLike = str | os.PathLike[str]


class Workspace:
    """`OUTPUT.unfinished/`, locked for as long as this process is inside the `with` block.

    It is removed at the end, unless the output is still missing and there is work to keep.
    """

    def __init__(self, output: PathLike, *, overwrite: bool) -> None:
        self.output = Path(output)
        self.has_work = False
        self._overwrite = overwrite
        self._check_output()
        self._target = self.output.resolve()  # a link keeps pointing to the result
        self.folder = self._target.with_name(self._target.name + ".unfinished")
        self._units = self.folder / "units"
        self._drafts = self.folder / "draft"
        self._published = False

    def __enter__(self) -> "Workspace":
        self._lock = self._acquire()
        self.has_work = os.fstat(self._lock.fileno()).st_size > 0
        try:
            shutil.rmtree(self._drafts, ignore_errors=True)
            self._check_output()  # the run that held the lock may have just finished
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            shutil.rmtree(self._drafts, ignore_errors=True)
            # Once the journal has become the output, its name may be another run's.
            if (self._published or not self.has_work) and self._is_current(self._lock):
                self._units.unlink()
        with suppress(OSError):  # not empty
            self.folder.rmdir()

    def open_journal(self) -> Journal:
        return Journal(self._units, self._lock)

    def draft(self) -> Path:
        """Where to write the output. The name is the final one, so its extension holds."""
        self._drafts.mkdir(exist_ok=True)
        return self._drafts / self.output.name

    def publish(self, whole: Path) -> None:
        """Give a whole file the output's name, in one step that survives a power cut."""
        with whole.open("rb") as file:
            os.fsync(file.fileno())
        self._check_output()
        whole.replace(self._target)
        self._published = True

    def _check_output(self) -> None:
        if self.output.parts and self.output.parts[0].endswith(":"):
            raise ValueError(f"the output must be a path on a mounted disk, not {self.output}")
        if not self.output.parent.is_dir():
            raise FileNotFoundError(f"the output's folder {self.output.parent} does not exist")
        if self.output.exists():
            if not self.output.is_file():
                raise ValueError(f"the output {self.output} exists and is not a regular file")
            if not self._overwrite:
                raise FileExistsError(
                    f"{self.output} exists; --overwrite (in Python, overwrite=True) replaces it"
                )

    def _acquire(self) -> FileIO:
        while True:
            self.folder.mkdir(exist_ok=True)
            try:
                file = FileIO(os.open(self._units, os.O_RDWR | os.O_CREAT, 0o666), "r+")
            except FileNotFoundError:
                if self.folder.is_dir():
                    raise
                continue  # another run has just removed the folder
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError as error:
                file.close()
                if isinstance(error, BlockingIOError):
                    raise BlockingIOError(f"another run is writing {self.output}") from None
                raise OSError(
                    f"cannot lock {self._units} ({error.strerror}); "
                    "write to a file system that has locks, and copy the output from there"
                ) from None
            if self._is_current(file):
                return file
            file.close()

    def _is_current(self, file: FileIO) -> bool:
        try:
            return os.path.samestat(os.fstat(file.fileno()), self._units.stat())
        except FileNotFoundError:
            return False


@contextmanager
def whole_file(output: PathLike, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a path to write to. The file becomes `output` if the block ends without an error."""
    with Workspace(output, overwrite=overwrite) as workspace:
        draft = workspace.draft()
        yield draft
        workspace.publish(draft)
