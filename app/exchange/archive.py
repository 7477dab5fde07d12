"""Named arrays in an npz archive, read without trusting a byte of it.

`numpy.load` allocates whatever shape a header claims and inflates without limit, so it is not
used here. It does open everything that `write_arrays` writes.
"""

import io
import math
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from isal.isal_zlib import crc32
from numpy.typing import NDArray

from stumpwise.app.errors import DamagedModelError

# Stumpwise does not compress, but reads archives that others have. Models shrink under tenfold.
MAX_INFLATION = 50
MAX_INFLATED_BYTES = 2**30
_ALWAYS_ALLOWED_BYTES = 2**20
_MAX_MEMBERS = 64

_NPY_HEADER = re.compile(
    rb"(?s)\x93NUMPY\x01\x00..\{'descr': '(?P<dtype>[<|][a-z]\d)', 'fortran_order': False, "
    rb"'shape': \((?P<shape>\d{1,10},|\d{1,10}, \d{1,10})\), \} *\n"
)
_LOCAL_HEADER = struct.Struct("<26xHH")  # ends with the lengths of the two fields that follow it
# The field that Android's tools use: its id, its length, the alignment, and then zeros.
_PADDING, _ALIGNMENT_FIELD, _ALIGNMENT = struct.Struct("<HHH"), 0xD935, 8
_ZIP_END = b"PK\x05\x06"
# What zipfile raises on damaged offsets, names, flags and streams.
_ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    OverflowError,
    RuntimeError,
    ValueError,
)


def write_arrays(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    """The same arrays always give the same bytes."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            member = zipfile.ZipInfo(f"{name}.npy")
            member.file_size = array.nbytes  # lets zipfile see when it needs ZIP64
            member.extra = _padding(file.tell() + _LOCAL_HEADER.size + len(member.filename))
            with archive.open(member, "w") as stream:
                header = np.lib.format.header_data_from_array_1_0(array)
                np.lib.format.write_array_header_1_0(stream, header)
                stream.write(array.reshape(-1).view(np.uint8).data)
    return file.getvalue()


def _padding(position: int) -> bytes:
    """An extra field after which the array is aligned, so that it can be used where it lies."""
    n_zeros = -(position + _PADDING.size) % _ALIGNMENT
    return _PADDING.pack(_ALIGNMENT_FIELD, 2 + n_zeros, _ALIGNMENT) + bytes(n_zeros)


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
        with _errors_as_damage(), zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
        if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
            raise damaged("it is compressed by a method other than deflate")
        inflated = min(MAX_INFLATION * len(data), MAX_INFLATED_BYTES)
        allowed = max(len(data), inflated, _ALWAYS_ALLOWED_BYTES)
        if sum(member.file_size for member in members) > allowed:
            raise damaged(f"its {len(data):,} bytes claim to unpack to more than {allowed:,}")
        self._data = memoryview(data)
        self._members = {member.filename: member for member in members}

    def read(self, name: str, dtype: str, n_dimensions: int = 1) -> NDArray[Any]:
        """An aligned array, which may be a read-only view of the archive."""
        content = self._content(name)
        header = _NPY_HEADER.match(content)
        shape = [int(size) for size in header["shape"].split(b",") if size] if header else []
        if not header or header["dtype"].decode() != dtype or len(shape) != n_dimensions:
            raise damaged(f"{name} is not a {n_dimensions}-D array of {np.dtype(dtype)}")
        cells = content[header.end() :]
        if math.prod(shape) * np.dtype(dtype).itemsize != len(cells):
            raise damaged(f"the shape of {name} does not match its size")
        array = np.frombuffer(cells, dtype).reshape(shape)
        return array if array.flags.aligned else array.copy()

    def _content(self, name: str) -> memoryview:
        """Reading through zipfile would copy every byte twice more."""
        member = self._members.get(f"{name}.npy")
        if member is None:
            raise damaged(f"it has no array named {name}")
        with _errors_as_damage():
            lengths = _LOCAL_HEADER.unpack_from(self._data, member.header_offset)
            start = member.header_offset + _LOCAL_HEADER.size + sum(lengths)
            content = self._data[start : start + member.compress_size]
            if member.compress_type == zipfile.ZIP_DEFLATED:
                inflater = zlib.decompressobj(-zlib.MAX_WBITS)
                content = memoryview(inflater.decompress(content, member.file_size + 1))
        if len(content) != member.file_size or crc32(content) != member.CRC:
            raise damaged(f"{name} does not match its checksum")
        return content


def damaged(reason: str) -> DamagedModelError:
    return DamagedModelError(
        f"The model is damaged: {reason}. Use an intact copy, or train it again."
    )


@contextmanager
def _errors_as_damage() -> Iterator[None]:
    try:
        yield
    except _ZIP_ERRORS as error:
        raise damaged("its archive cannot be read") from error
