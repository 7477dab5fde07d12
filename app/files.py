"""Writing a user's file so that a failure leaves the old one as it was."""

import os
import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path

FilePath = str | os.PathLike[str]


def write_file(path: FilePath, chunks: Iterable[bytes]) -> Path:
    path = Path(path)
    if path.exists() and not path.is_file():  # a pipe or a device, which must not be replaced
        with path.open("wb") as file:
            file.writelines(chunks)
        return path
    target = path.resolve()
    partial = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            file.writelines(chunks)
        partial.replace(target)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)
    return path
