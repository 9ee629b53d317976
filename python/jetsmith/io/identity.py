"""Names files and events by their content, so that moving or reordering files changes nothing."""

from hashlib import blake2b
from typing import IO

import numpy as np
from numpy.typing import ArrayLike, NDArray

_SAMPLES = 64
_SAMPLE_BYTES = 1 << 16


def fingerprint_of(*parts: object) -> str:
    """Return 16 hexadecimal digits that depend on every part; parts count as their text."""
    digest = blake2b(digest_size=8)
    for part in parts:
        data = part if isinstance(part, bytes) else str(part).encode()
        digest.update(len(data).to_bytes(8, "little"))
        digest.update(data)
    return digest.hexdigest()


def sampled_fingerprint(file: IO[bytes]) -> str:
    """Fingerprint all of a file up to 4 MiB, or its size and 4 MiB spread from end to end."""
    size = file.seek(0, 2)
    count = min(_SAMPLES, size // _SAMPLE_BYTES + 1)
    samples = []
    for start in np.linspace(0, max(size - _SAMPLE_BYTES, 0), count, dtype=np.int64):
        file.seek(int(start))
        samples.append(file.read(_SAMPLE_BYTES))
    return fingerprint_of(size, *samples)


def event_ids(fingerprint: str, entries: ArrayLike) -> NDArray[np.uint64]:
    """Return an id for each entry of a source. No two entries of one source share one.

    >>> event_ids("0" * 16, [0]).tolist() == [0xE220A8397B1DCDAF]  # SplitMix64's first output
    True
    """
    steps = np.array(entries, dtype=np.uint64, ndmin=1) + np.uint64(1)
    state = np.uint64(int(fingerprint, 16)) + steps * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        state = (state ^ (state >> np.uint64(shift))) * np.uint64(factor)
    return state


def event_lots(ids: ArrayLike, key: str | None = None) -> NDArray[np.float64]:
    """Return a random number from 0 to 1 for each event, which its id alone decides.

    Each `key`, a fingerprint, gives independent numbers, and takes ids that are not random.
    """
    return np.asarray((np.asarray(ids) if key is None else event_ids(key, ids)) / 2.0**64)
