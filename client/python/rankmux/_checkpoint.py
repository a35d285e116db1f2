"""The sum over the first tuples of a job, in a file. docs/triples.md has the format."""

import json
import math
import os
import warnings
from pathlib import Path

import numpy as np

from ._errors import InvalidArgument

_FORMAT, _VERSION = "rankmux_pyscf_checkpoint", 1


class Checkpoint:
    """A CCSD that is run again differs by rounding, so jobs are compared with a tolerance."""

    def __init__(self, path: str | os.PathLike[str], fingerprint: list[float]) -> None:
        self._path, self._fingerprint = Path(path), fingerprint
        if not os.access(self._path.absolute().parent, os.W_OK):
            raise InvalidArgument(f"cannot write the checkpoint {self._path}")

    def read(self) -> tuple[int, float]:
        """The tuples that are done, and their energy."""
        try:
            return self._decode(self._path.read_bytes()) if self._path.exists() else (0, 0.0)
        except (KeyError, OSError, TypeError, ValueError) as error:
            cause = (
                error
                if isinstance(error, InvalidArgument | OSError)
                else "it is no checkpoint of ccsd_t"
            )
            raise InvalidArgument(
                f"cannot resume from {self._path}: {cause}. Remove it, or name another file"
            ) from None

    def _decode(self, text: bytes) -> tuple[int, float]:
        saved = json.loads(text)
        if saved[_FORMAT] != _VERSION:
            raise InvalidArgument(
                f"it has version {saved[_FORMAT]}, and this rankmux reads {_VERSION}"
            )
        theirs, tuples, energy = saved["fingerprint"], int(saved["tuples"]), float(saved["energy"])
        if len(theirs) != len(self._fingerprint) or not np.allclose(
            theirs, self._fingerprint, rtol=1e-8, atol=1e-9
        ):
            raise InvalidArgument("it belongs to another job, or to other orbitals")
        if tuples < 0 or not math.isfinite(energy):
            raise InvalidArgument("it is damaged")
        return tuples, energy

    def write(self, tuples: int, energy: float) -> None:
        """Replaces the file in one step. If that fails it warns, and the job goes on."""
        saved = {_FORMAT: _VERSION, "tuples": tuples, "energy": energy}
        fresh = self._path.with_name(f"{self._path.name}.{os.getpid()}.new")
        try:
            with fresh.open("w") as file:
                json.dump(saved | {"fingerprint": self._fingerprint}, file)
                file.flush()
                os.fsync(file.fileno())
            fresh.replace(self._path)
        except OSError as error:
            fresh.unlink(missing_ok=True)
            warnings.warn(
                f"rankmux: cannot write {self._path}: {error}", RuntimeWarning, stacklevel=1
            )
