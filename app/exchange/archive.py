"""Named arrays in an npz archive, read without trusting a byte of it.

`numpy.load` allocates whatever shape a header claims and inflates without limit, so it is not
used here. It does open everything that `write_arrays` writes.
"""

import io
import math
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from stumpwise.app.errors import DamagedModelError

# Stumpwise does not compress, but reads archives that others have. Models shrink under tenfold.
MAX_INFLATION = 50
MAX_INFLATED_BYTES = 2**30
_ALWAYS_ALLOWED_BYTES = 2**20
_MAX_MEMBERS = 64
_CHUNK_BYTES = 2**18  # stays in the cache between the checksum and the copy

_NPY_MAGIC = b"\x93NUMPY\x01\x00"
_NPY_HEADER = re.compile(
    rb"\{'descr': '(?P<dtype>[<|][a-z]\d)', 'fortran_order': False, "
    rb"'shape': \((?P<shape>\d{1,10},|\d{1,10}, \d{1,10})\), \} *\n"
)
_ZIP_END = b"PK\x05\x06"
# What zipfile raises on damaged offsets, names, flags and streams.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OverflowError, RuntimeError, ValueError)


def write_arrays(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    """The same arrays always give the same bytes."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            member = zipfile.ZipInfo(f"{name}.npy")
            member.file_size = array.nbytes  # lets zipfile see when it needs ZIP64
            with archive.open(member, "w") as stream:
                header = np.lib.format.header_data_from_array_1_0(array)
                np.lib.format.write_array_header_1_0(stream, header)
                stream.write(array.reshape(-1).view(np.uint8).data)
    return file.getvalue()


class Archive:
    """Raises `DamagedModelError` for anything but intact arrays of the expected types."""

    def __init__(self, data: bytes) -> None:
        if not data.startswith(b"PK\x03\x04"):
            raise DamagedModelError(
                "This is not a Stumpwise model file. Export one with format=stumpwise."
            )
        # zipfile builds an object for every entry of the directory, before anything can be checked.
        end = data[-22:]
        directory_bytes = int.from_bytes(end[12:16], "little")
        if not end.startswith(_ZIP_END) or directory_bytes > _MAX_MEMBERS * 128:
            raise damaged("it is cut short, or its directory is not that of a model")
        with _zip_errors_as_damage():
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        members = self._zip.infolist()
        if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
            raise damaged("it is compressed by a method other than deflate")
        inflated = min(MAX_INFLATION * len(data), MAX_INFLATED_BYTES)
        allowed = max(len(data), inflated, _ALWAYS_ALLOWED_BYTES)
        if sum(member.file_size for member in members) > allowed:
            raise damaged(f"its {len(data):,} bytes claim to unpack to more than {allowed:,}")

    def read(self, name: str, dtype: str, n_dimensions: int = 1) -> NDArray[Any]:
        """A new, writable array: kernels are compiled for those alone."""
        if f"{name}.npy" not in self._zip.namelist():
            raise damaged(f"it has no array named {name}")
        member = self._zip.getinfo(f"{name}.npy")
        with _zip_errors_as_damage(), self._zip.open(member) as stream:
            shape = _read_shape(stream, dtype)
            if shape is None or len(shape) != n_dimensions:
                raise damaged(f"{name} is not a {n_dimensions}-D array of {np.dtype(dtype)}")
            if math.prod(shape) * np.dtype(dtype).itemsize != member.file_size - stream.tell():
                raise damaged(f"the shape of {name} does not match its size")
            array = np.empty(shape, dtype)
            # zipfile verifies the checksum as it reads the last byte.
            flat = array.reshape(-1).view(np.uint8)
            for start in range(0, len(flat), _CHUNK_BYTES):
                chunk = flat[start : start + _CHUNK_BYTES].data
                chunk[:] = stream.read(len(chunk))
        return array


def damaged(reason: str) -> DamagedModelError:
    return DamagedModelError(
        f"The model is damaged: {reason}. Use an intact copy, or train it again."
    )


def _read_shape(stream: IO[bytes], dtype: str) -> tuple[int, ...] | None:
    if stream.read(len(_NPY_MAGIC)) != _NPY_MAGIC:
        return None
    header = _NPY_HEADER.fullmatch(stream.read(int.from_bytes(stream.read(2), "little")))
    if header is None or header["dtype"].decode() != dtype:
        return None
    return tuple(int(size) for size in header["shape"].split(b",") if size)


@contextmanager
def _zip_errors_as_damage() -> Iterator[None]:
    try:
        yield
    except DamagedModelError:
        raise
    except _ZIP_ERRORS as error:
        raise damaged("its bytes fail the archive's own checks") from error
