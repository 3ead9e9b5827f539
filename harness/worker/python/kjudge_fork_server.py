"""Imports a library once, and forks workers that start with it. engine/process/fork_servers.cpp is
the other side.

Usage, by the judge alone: kjudge_fork_server.py WORKER_LIBRARY CPUS [MODULE]

Only a fork reads what it is to become, so the server learns nothing of a solution that it could
hand down to the next.
"""

import ctypes
import gc
import importlib
import os
import socket
import sys

import kjudge_worker

CHANNEL = 3
PID_BYTES = 4


def _read_order(file: int) -> tuple[str, dict[str, str], list[bytes]]:
    """The working folder, the variables, and kjudge-confine's options."""
    folder, *words = os.pread(file, os.fstat(file).st_size, 0).split(b"\0")
    end = words.index(b"--")
    pairs = (os.fsdecode(word).split("=", 1) for word in words[:end])
    return os.fsdecode(folder), dict(pairs), words[end + 1 :]


def _forget_the_server() -> None:
    """What a library settled when it was imported, and a new process would have for itself."""
    if tempfile := sys.modules.get("tempfile"):
        vars(tempfile)["tempdir"] = None
    if torch := sys.modules.get("torch"):
        torch.default_generator.seed()
    if random := sys.modules.get("numpy.random"):
        random.seed()


def _become_worker(library: ctypes.CDLL, order: int, channel: int, output: int) -> None:
    folder, variables, confinement = _read_order(order)
    for old, new in ((output, 1), (output, 2), (channel, CHANNEL)):
        os.dup2(old, new)
    for descriptor in (order, channel, output):
        os.close(descriptor)
    os.environ.update(variables)
    if folder:
        os.chdir(folder)
    if confinement:
        library.kj_confine((ctypes.c_char_p * (len(confinement) + 1))(*confinement))
    _forget_the_server()


def _fork_orphan(judge: socket.socket) -> bool:
    """Returns True in a grandchild, once the judge is its parent and has been told its id."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        if middle := os.fork():
            theirs.close()
            pid = ours.recv(PID_BYTES)
            os.waitpid(middle, 0)
            if len(pid) != PID_BYTES:
                raise ChildProcessError("the worker could not be forked")
            judge.send(pid)
            ours.send(b"!")
            return False
        ours.close()
        if os.fork():
            os._exit(0)
        os.setsid()
        theirs.send(os.getpid().to_bytes(PID_BYTES, sys.byteorder))
        if not theirs.recv(1):
            os._exit(1)
        return True


def main(library_path: str, cpus: str, module: str = "") -> None:
    # Libraries size their pools of threads by this.
    os.sched_setaffinity(0, map(int, cpus.split(",")))
    library = ctypes.CDLL(library_path)
    gc.disable()
    if module:
        importlib.import_module(module)
    if module == "torch":
        importlib.import_module("kjudge_operator_tracing")
    gc.freeze()  # Or a worker's first collection would copy every page.
    gc.enable()
    judge = socket.socket(fileno=CHANNEL)
    while files := socket.recv_fds(judge, 1, 3)[1]:
        if _fork_orphan(judge):
            judge.detach()
            _become_worker(library, *files)
            kjudge_worker.main(library_path)
        for file in files:
            os.close(file)


if __name__ == "__main__":
    main(*sys.argv[1:])
