"""Counters in memory that the API processes share.

Each process writes only its own part of one mapped file, from its event loop, so nothing needs a
lock; any of them can read it all. A process that is restarted goes on from its predecessor's
counts. prometheus_client's own way of sharing would cost a fifth of a one-row prediction.
"""

import mmap
from collections import defaultdict
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import BinaryIO

N_VALUES = 16
N_SLOTS = 4096

# A slot is its values as doubles, its name, and the name's length, which is 0 while it is free.
_NAME, _LENGTH, _SLOT_BYTES = 8 * N_VALUES, 255, 256
_PART_BYTES = N_SLOTS * _SLOT_BYTES


def counter_file(n_processes: int) -> BinaryIO:
    """It has no name, so nothing is left of it however the processes end."""
    file = TemporaryFile()  # noqa: SIM115
    # Written out in full, since a full disk would kill a process that touched a hole.
    file.write(bytes(n_processes * _PART_BYTES))
    file.flush()
    return file


class Counters:
    def __init__(self, descriptor: int, process: int) -> None:
        self._all = memoryview(mmap.mmap(descriptor, 0))
        self._own = self._all[process * _PART_BYTES : (process + 1) * _PART_BYTES]
        self._series = dict(_slots(self._own))

    def series(self, name: str, *, otherwise: str, spare: int) -> memoryview[float]:
        """This process's `N_VALUES` counters of that name, to add to.

        A new name must leave `spare` slots free, or it is counted as `otherwise`.
        """
        if name not in self._series and len(self._series) + spare >= N_SLOTS:
            name = otherwise
        if name not in self._series:
            encoded = name.encode()[: _LENGTH - _NAME]
            slot = self._own[len(self._series) * _SLOT_BYTES :]
            slot[_NAME : _NAME + len(encoded)] = encoded
            slot[_LENGTH] = len(encoded)  # last, so that no reader sees half a name
            self._series[name] = slot[:_NAME].cast("d")
        return self._series[name]

    def totals(self) -> dict[str, list[float]]:
        parts = defaultdict(list)
        for start in range(0, len(self._all), _PART_BYTES):
            for name, values in _slots(self._all[start : start + _PART_BYTES]):
                parts[name].append(values)
        return {name: list(map(sum, zip(*parts[name], strict=True))) for name in sorted(parts)}


def _slots(part: memoryview) -> Iterator[tuple[str, memoryview[float]]]:
    for start in range(0, len(part), _SLOT_BYTES):
        slot = part[start : start + _SLOT_BYTES]
        if not slot[_LENGTH]:
            return
        yield str(slot[_NAME : _NAME + slot[_LENGTH]], "utf-8"), slot[:_NAME].cast("d")
