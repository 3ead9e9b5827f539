"""A `kjudge serve` process. app/cli/serve.cpp has the protocol."""

import contextlib
import json
import os
import socket
import subprocess
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ._errors import Error, ProblemError, UsageError
from ._options import Table
from ._program import find_program

_ERRORS = {"usage": UsageError, "problem": ProblemError, "machine": Error}
_EXIT_TIMEOUT_S = 10


def _end(process: "subprocess.Popen[bytes]", channel: socket.socket, owner: int) -> None:
    if os.getpid() == owner:
        # A fork of this process may hold the socket too.
        with contextlib.suppress(OSError):
            channel.shutdown(socket.SHUT_RDWR)
        try:
            process.wait(_EXIT_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
    else:
        process.returncode = 0  # It is not this process's to wait for.
    channel.close()


class Server:
    def __init__(self, folder: str, environment: Mapping[str, str]) -> None:
        program = find_program()
        self._channel, theirs = socket.socketpair()
        self._channel.settimeout(None)  # Whatever socket.setdefaulttimeout was given.
        with theirs:
            theirs.settimeout(None)
            try:
                # In a session of its own, Ctrl-C reaches only the caller, who decides.
                self._process = subprocess.Popen(
                    ["kjudge", "serve"],
                    executable=program,
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    cwd=folder,
                    env=environment,
                    start_new_session=True,
                )
            except OSError as error:
                self._channel.close()
                raise Error(f"cannot start {program}: {error}") from error
        self._owner = os.getpid()
        self._end = weakref.finalize(self, _end, self._process, self._channel, self._owner)
        greeting = self._exchange(b"")
        self.folder = Path(greeting["folder"])
        self.options: dict[str, Table] = greeting["options"]

    @property
    def is_usable(self) -> bool:
        return self._end.alive and self._owner == os.getpid() and self._process.poll() is None

    def close(self) -> None:
        self._end()

    def ask(self, words: Sequence[str]) -> dict[str, Any]:
        for word in words:
            if "\0" in word:
                raise UsageError(f"{word!r} holds a NUL")
        body = b"".join(os.fsencode(word) + b"\0" for word in words)
        reply = self._exchange(b"%d\n%b" % (len(body), body))
        if reply.get("is_last"):
            self.close()
        if "error" in reply:
            raise _ERRORS[reply["error"]](reply["message"])
        return reply

    def _exchange(self, request: bytes) -> dict[str, Any]:
        try:
            line = b""
            with contextlib.suppress(ConnectionError), self._channel.makefile("rb") as replies:
                if request:
                    self._channel.sendall(request, socket.MSG_NOSIGNAL)
                line = replies.readline()
        except BaseException:
            # Its reply would be taken for that to the next request.
            self._process.terminate()
            self.close()
            raise
        if not line.endswith(b"\n"):
            self.close()
            status = self._process.returncode
            how = (
                f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
            )
            raise Error(f"the judge's process {how}")
        reply: dict[str, Any] = json.loads(line)
        return reply
