"""Renaming between folders, which Triton's cache does and the first Landlock forbids."""

import errno
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any


def _or_copy(rename: Callable[..., None]) -> Callable[..., None]:
    def move(src: Any, dst: Any, **folders: Any) -> None:
        try:
            rename(src, dst, **folders)
        except OSError as error:
            if error.errno != errno.EXDEV or folders:
                raise
            source, target = Path(os.fsdecode(src)), Path(os.fsdecode(dst))
            # A copy beside the target, so that the target still appears whole or not at all.
            draft = tempfile.mktemp(dir=target.parent)
            if source.is_dir():
                rename(shutil.copytree(source, draft), target)
                shutil.rmtree(source)
            else:
                rename(shutil.copy(source, draft), target)
                source.unlink()

    return move


def move_by_copy() -> None:
    os.rename, os.replace = _or_copy(os.rename), _or_copy(os.replace)
