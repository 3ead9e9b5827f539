"""The trusted process that holds a Python problem, and answers the judge in lines of JSON.

Usage, by the judge alone: kjudge_oracle.py PROBLEM_FILE
"""

import ctypes
import importlib
import json
import os
import socket
import sys
import warnings
from pathlib import Path

from kjudge_answers import explained
from kjudge_bounds import is_out_of_memory

CHANNEL = 3
_KEPT_FREE_BYTES = 1 << 30  # For the next request's temporaries.


def main(path: Path) -> None:
    warnings.simplefilter("ignore")
    oracle, malloc_trim = None, ctypes.CDLL(None).malloc_trim
    module = "kjudge_suite_oracle" if "KJUDGE_SUITE" in os.environ else "kjudge_problem_oracle"
    with socket.socket(fileno=CHANNEL).makefile("rw") as channel:
        for line in iter(channel.readline, ""):
            request = json.loads(line)
            try:
                oracle = oracle or importlib.import_module(module).Oracle(path)
                reply = json.dumps(getattr(oracle, request["step"])(request))
            except ModuleNotFoundError as error:
                reply = json.dumps({"missing": f"{error} ({os.environ['KJUDGE_ADVICE']})"})
            except Exception as error:
                kind = "memory" if is_out_of_memory(error) else "invalid"
                kind = "broken" if request["step"] == "describe" else kind
                reply = json.dumps({kind: explained(error, path)})
            malloc_trim(ctypes.c_size_t(_KEPT_FREE_BYTES))
            print(reply, file=channel, flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
