"""Judges solutions to one problem, one after another."""

import hashlib
import os
import secrets
import threading
from pathlib import Path
from typing import Literal, Optional

from ._errors import Error, UsageError
from ._options import Location, Value, option_words, require_known
from ._program import program_environment
from ._result import Result, read_result
from ._server import Server

Language = Literal["python", "c", "cpp", "c++", "cuda", "json"]

_SUFFIXES = {
    "python": ".py",
    "c": ".c",
    "cpp": ".cpp",
    "c++": ".cpp",
    "cuda": ".cu",
    "json": ".json",
}
# The problem is loaded once, under these.
_FIXED_KEYWORDS = ("problems_dir", "python")
_SEEDS = 1 << 48


def _name_or_path(what: str, given: Location) -> str:
    """As on the command line, a text with no dot or slash is a name."""
    if not isinstance(given, (str, os.PathLike)):
        raise TypeError(f"a {what} is a name or a path, not {type(given).__name__}")
    text = os.fsdecode(given)
    if "\n" in text and not os.path.exists(text):
        advice = " (give a solution's text as source=)" if what == "solution" else ""
        raise UsageError(f"a {what} is a name or a path, not a text of several lines{advice}")
    if not text:
        raise UsageError(f"the {what}'s name is empty")
    is_name = isinstance(given, str) and "." not in text and "/" not in text
    return text if is_name else str(Path(text).absolute())


def _write_source(folder: Path, source: str, language: str) -> Path:
    """One text always gets one path, and with it one compile cache."""
    if not isinstance(source, str):
        raise TypeError(f"source takes a str, not {type(source).__name__}")
    if language not in _SUFFIXES:
        raise UsageError(f"unknown language {language!r} (one of: {', '.join(_SUFFIXES)})")
    content, suffix = source.encode(errors="replace"), _SUFFIXES[language]
    path = folder / hashlib.sha256(suffix.encode() + content).hexdigest()[:24] / f"solution{suffix}"
    try:
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise Error(f"cannot save the source: {error}") from error
    return path


class Judge:
    """Keeps a problem, its answers and an interpreter with PyTorch ready for the next solution.

    `problem` is a name or a path. The keywords are the options of `kjudge check` and `kjudge run`,
    with _ for -, such as `sandbox=True`, `timeout=2` or `max_bytes="64M"`. Those of one call
    override them.
    """

    def __init__(self, problem: Location, **options: Value) -> None:
        self._problem = _name_or_path("problem", problem)
        self._is_seeded = options.get("seed") is not None
        self._options = (
            options if self._is_seeded else options | {"seed": secrets.randbelow(_SEEDS)}
        )
        self._folder, self._environment = os.getcwd(), program_environment()
        self._environment.pop("KJUDGE_RESULTS", None)  # Or every run would leave a report there.
        self._timed: set[int] = set()
        self._lock = threading.Lock()
        self._server: Optional[Server] = self._start()

    def check(
        self,
        solution: Optional[Location] = None,
        *,
        source: Optional[str] = None,
        language: Language = "python",
        **options: Value,
    ) -> Result:
        """As `kjudge check`. Give a path, a shipped solution's name, or the `source` itself."""
        return self._judge("check", solution, source, language, options)

    def run(
        self,
        solution: Optional[Location] = None,
        *,
        source: Optional[str] = None,
        language: Language = "python",
        **options: Value,
    ) -> Result:
        """As `kjudge run`: checks the solution, and times it if it passes."""
        return self._judge("run", solution, source, language, options)

    def close(self) -> None:
        """Ends its processes, and removes its files."""
        with self._lock:
            if self._server is not None:
                self._server.close()
            self._server = None

    def __enter__(self) -> "Judge":
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"kjudge.Judge({self._problem!r})"

    def _start(self) -> Server:
        server = Server(self._folder, self._environment)
        try:
            table = server.options["open"]
            require_known(self._options, table, "Judge()")
            server.ask(["open", *option_words(self._options, table), "--", self._problem])
        except BaseException:
            server.close()
            raise
        return server

    def _running_server(self) -> Server:
        if self._server is None:
            raise UsageError("this Judge is closed")
        if not self._server.is_usable:
            self._server.close()
            self._server = self._start()
        return self._server

    def _seed_for_timing(self, solution: str) -> Value:
        """A solution that met the same timed inputs twice could have kept their answers."""
        is_new = hash(solution) not in self._timed
        self._timed.add(hash(solution))
        return self._options["seed"] if is_new or self._is_seeded else secrets.randbelow(_SEEDS)

    def _judge(
        self,
        command: str,
        solution: Optional[Location],
        source: Optional[str],
        language: str,
        options: dict[str, Value],
    ) -> Result:
        if (solution is None) == (source is None):
            raise TypeError(f"{command}() takes either a solution's path or source=")
        for keyword in _FIXED_KEYWORDS:
            if keyword in options:
                raise TypeError(f"{keyword} is for Judge(), and cannot change for one {command}()")
        with self._lock:
            server = self._running_server()
            table = server.options[command]
            require_known(options, table, f"{command}()")
            if solution is not None:
                argument, folder = _name_or_path("solution", solution), ""
            else:
                assert source is not None
                path = _write_source(server.folder, source, language)
                argument, folder = str(path), str(path.parent)
            if options.get("seed") is None:
                seed = (
                    self._seed_for_timing(argument) if command == "run" else self._options["seed"]
                )
                options = options | {"seed": seed}
            words = option_words(self._options | options, table)
            reply = server.ask([command, f"--solution={argument}", *words, "--", self._problem])
        return read_result(reply, folder)
