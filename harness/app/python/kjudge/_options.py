"""Turns keywords into the command line's options."""

import difflib
import os
from collections.abc import Mapping, Sequence
from typing import Any, Union

from ._errors import UsageError

Location = Union[str, "os.PathLike[str]"]
Scalar = Union[Location, int, float]
Value = Union[None, bool, Scalar, Sequence[Scalar]]
Table = Mapping[str, Mapping[str, Any]]
"""A command's options by name, as the server lists them."""

_NOT_KEYWORDS = {"solution", "no-shrink", "verbose"}


def require_known(keywords: Mapping[str, Value], table: Table, where: str) -> None:
    known = [name.replace("-", "_") for name in table if name not in _NOT_KEYWORDS]
    for keyword in keywords:
        if keyword not in known:
            guesses = difflib.get_close_matches(keyword, known, 1)
            advice = f"; did you mean {guesses[0]!r}?" if guesses else ""
            raise TypeError(f"{where} takes no keyword {keyword!r}{advice}")


def _text(keyword: str, value: object, form: str) -> str:
    if isinstance(value, (str, os.PathLike)):
        return os.fsdecode(value)
    if isinstance(value, bool) or not isinstance(value, (int, float)):
        raise TypeError(f"{keyword} takes {form}, not {value!r}")
    # The command line would read a bare number as MiB.
    return f"{value / 1024}K" if form == "SIZE" else str(value)


def _words(keyword: str, value: Value, option: Mapping[str, Any]) -> list[str]:
    flag, form = "--" + keyword.replace("_", "-"), option["value"]
    if value is None or value is False:
        return []
    if not form:
        if value is not True:
            raise TypeError(f"{keyword} takes True or False, not {value!r}")
        return [flag]
    is_several = isinstance(value, (list, tuple, range))
    texts = [_text(keyword, one, form) for one in (value if is_several else [value])]  # type: ignore[union-attr]
    if is_several and not option["repeatable"]:
        if "," not in form:
            raise TypeError(f"{keyword} takes one {form}, not {value!r}")
        texts = [",".join(texts)]
    if "" in texts:
        raise UsageError(f"{keyword} takes {form}, not an empty text (None leaves it out)")
    return [f"{flag}={text}" for text in texts]


def option_words(keywords: Mapping[str, Value], table: Table) -> list[str]:
    """Leaves out those that are for another command."""
    words = [] if keywords.get("shrink_to") else ["--no-shrink"]
    for keyword, value in sorted(keywords.items()):
        if option := table.get(keyword.replace("_", "-")):
            words += _words(keyword, value, option)
    return words
