"""kjudge.Judge, as a user has it. package_test.cpp runs each class in an empty folder."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import kjudge

SMALL = "^small-8x1000"
RIGHT = "return x.argmin(dim)"


def numpy_solution(body, top=""):
    return f"import os\nimport numpy as np\n{top}\ndef solution(x, dim=None):\n    {body}\n"


def write(name, text):
    Path(name).write_text(text)
    return Path(name)


def children(process):
    files = Path(f"/proc/{process}/task").glob("*/children")
    return [int(child) for file in files for child in file.read_text().split()]


def command_report(*arguments):
    command = [sys.executable, "-m", "kjudge", *arguments, "--json", "-", "--no-shrink"]
    return json.loads(subprocess.run(command, capture_output=True).stdout)


class OnArgmin(unittest.TestCase):
    options = {}

    @classmethod
    def setUpClass(cls):
        cls.judge = kjudge.Judge("argmin", filter=SMALL, **cls.options)
        cls.addClassCleanup(cls.judge.close)

    def check(self, body, top="", **options):
        return self.judge.check(source=numpy_solution(body, top), **options)


class Results(OnArgmin):
    options = {"rounds": 1, "workers": 2}

    def test_a_path_a_name_and_a_text_pass(self):
        path = write("-my ködé.py", numpy_solution(RIGHT))
        for result in (*map(self.judge.check, (path, str(path), "baseline")), self.check(RIGHT)):
            self.assertEqual((result.verdict, result.kind, result.cause), ("pass", "pass", ""))
            self.assertTrue(result)
            self.assertEqual(result.times, ())

    def test_an_edited_file_is_read_again(self):
        self.assertTrue(self.judge.check(write("edited.py", numpy_solution(RIGHT))))
        self.assertFalse(self.judge.check(write("edited.py", numpy_solution("return x.argmax(1)"))))

    def test_a_wrong_answer_has_its_case_and_element(self):
        result = self.check("return np.array(3)", filter="^first-tie-wins$")
        self.assertEqual((result.verdict, result.kind), ("fail", "wrong_answer"))
        self.assertEqual(result.case, "first-tie-wins")
        self.assertRegex(result.cause, r"float32 \[5\], values \[3, 1, 2, 1, 1\]")
        self.assertRegex(result.cause, r"expected +1\ngot +3")

    def test_an_exception_has_its_line(self):
        result = self.check("print('so far \x1b[31m'); return 1 / 0")
        self.assertEqual(result.kind, "crash")
        for part in ("ZeroDivisionError", 'File "solution.py", line 5', "dim=1", "so far \\x1b"):
            self.assertIn(part, result.cause)

    def test_no_text_raises(self):
        for source in ("", "```python\npass\n```", "\0", "\ud800", "import numpy\nsolution = 3"):
            result = self.judge.check(source=f"import numpy\n{source}")
            self.assertEqual((result.verdict, result.kind), ("fail", "compile_error"), result)
        for source in (
            "\ufeff" + numpy_solution(RIGHT),
            numpy_solution(RIGHT).replace("\n", "\r\n"),
        ):
            self.assertTrue(self.judge.check(source=source))

    def test_c_is_compiled(self):
        result = self.judge.check(source="int main() { return oops; }", language="c")
        self.assertEqual(result.kind, "compile_error")
        self.assertRegex(result.cause, r"\ssolution\.c:1:.*oops")

    def test_cases_left_out_are_no_full_pass(self):
        body = f"if dim is None: raise NotImplementedError('needs dim')\n    {RIGHT}"
        result = self.check(body, filter=f"{SMALL}|^first-tie-wins$")
        self.assertEqual((result.verdict, result.kind), ("pass", "unsupported"))
        self.assertFalse(result)
        self.assertIn("needs dim", result.cause)
        result = self.check(RIGHT, "import no_such_package")
        self.assertEqual((result.verdict, result.kind), ("inconclusive", "skipped"))
        self.assertIn("no_such_package", result.cause)

    def test_kept_answers_give_the_commands_results(self):
        # It is wrong only on the fills that have ties.
        path = write("last.py", numpy_solution("return x.shape[1] - 1 - x[:, ::-1].argmin(1)"))
        self.judge.check("baseline")
        warm = self.judge.check(path).report
        arguments = ["--solution", str(path), "--filter", SMALL, "--seed", str(warm["seed"])]
        cold = command_report("check", "argmin", *arguments)
        for key in ("verdict", "case_hash", "cause", "element"):
            self.assertEqual(warm["results"][0][key], cold["results"][0][key])
        self.assertIn("the fill", warm["results"][0]["cause"])

    def test_run_gives_times_and_never_the_same_inputs_twice(self):
        first, second = (self.judge.run(source=numpy_solution(RIGHT)) for _ in range(2))
        (one,) = first.times
        self.assertEqual(one.median_s, first.report["results"][0]["time"]["median_s"])
        self.assertTrue(0 < one.low_s <= one.median_s <= one.high_s)
        self.assertAlmostEqual(first.speedup, one.speedup)
        self.assertEqual(first.report["seed"], self.check(RIGHT).report["seed"])
        self.assertNotEqual(first.report["seed"], second.report["seed"])

    def test_keywords_become_options(self):
        result = self.check(RIGHT, threads=[1, 2], seed=7, dtype=["float32"], json=Path("out.json"))
        self.assertEqual([one["threads"] for one in result.report["results"]], [1, 2])
        self.assertEqual(json.loads(Path("out.json").read_text())["seed"], 7)
        hog = self.check(
            "held = np.ones(1 << 24); time.sleep(5)", "import time", memory_limit=99 << 20
        )
        self.assertIn("the limit is 99", hog.cause)


class BadUse(OnArgmin):
    def test_opening(self):
        for error, message, problem, options in [
            (kjudge.UsageError, "did you mean 'argmin'", "agrmin", {}),
            (kjudge.UsageError, "absent.py", Path("absent.py"), {}),
            (kjudge.UsageError, "matches no case", "argmin", {"filter": "nothing"}),
            (kjudge.UsageError, "positive number", "argmin", {"timeout": -1}),
            (kjudge.UsageError, "unknown problem", "--help", {}),
            (TypeError, "did you mean 'sandbox'", "argmin", {"sandbx": True}),
            (TypeError, "True or False", "argmin", {"sandbox": "no"}),
            (TypeError, "name or a path", None, {}),
        ]:
            before = children(os.getpid())
            with self.assertRaisesRegex(error, message):
                kjudge.Judge(problem, **options)
            self.assertEqual(children(os.getpid()), before)

    def test_calling(self):
        for error, message, arguments in [
            (TypeError, "either", {}),
            (TypeError, "either", {"solution": "a.py", "source": ""}),
            (TypeError, "takes a str", {"source": b""}),
            (TypeError, "no keyword 'rounds'", {"source": "", "rounds": 2}),
            (TypeError, "takes one", {"source": "", "timeout": [1, 2]}),
            (TypeError, "is for Judge", {"source": "", "python": "python3"}),
            (kjudge.UsageError, "unknown language", {"source": "", "language": "rust"}),
            (kjudge.UsageError, "as source=", {"solution": "import torch\npass"}),
            (kjudge.UsageError, "cannot read it", {"solution": "absent.py"}),
            (kjudge.UsageError, "NUL", {"source": "", "filter": "a\0--sandbox"}),
            (kjudge.UsageError, "empty", {"source": "", "filter": ""}),
        ]:
            with self.assertRaisesRegex(error, message):
                self.judge.check(**arguments)
        self.assertTrue(self.check(RIGHT))

    def test_closed(self):
        with kjudge.Judge("argmin") as judge:
            judge.close()
        with self.assertRaisesRegex(kjudge.UsageError, "closed"):
            judge.check("baseline")


class OwnProblem(unittest.TestCase):
    PROBLEM = """import numpy as np
CASES = [[(16, 32)]]
def reference(x):
    with open("calls", "a") as calls: calls.write(".")
    return {}
"""

    def test_the_reference_runs_only_for_the_first_solution(self):
        path = write("doubled.py", self.PROBLEM.format("2 * x"))
        right = "import numpy as np\ndef solution(x): return np.array(x + x, order='C')"
        with kjudge.Judge(path, random_cases=3) as judge:
            self.assertTrue(judge.check(source=right))
            calls = Path("calls").stat().st_size
            self.assertTrue(judge.check(source=right + "\n"))
            self.assertEqual(Path("calls").stat().st_size, calls)
            wrong = judge.check(source=right.replace("x + x", "x * 2.001"))
            self.assertEqual(wrong.kind, "wrong_answer")

    def test_a_broken_problem_is_blamed_every_time(self):
        write("zeros.py", self.PROBLEM.format("np.zeros_like(x)"))
        with kjudge.Judge("zeros", problems_dir=".", random_cases=0) as judge:
            for _ in range(2):
                with self.assertRaisesRegex(kjudge.ProblemError, "zeros"):
                    judge.check(source="import numpy\ndef solution(x): return x")

    def test_a_projects_solution_is_built_again(self):
        Path("project").mkdir()
        solution = {"problem": "argmin", "file": "made.py", "build": "cp draft.py made.py"}
        write("project/kjudge.json", json.dumps({"solutions": [solution]}))
        os.chdir("project")
        with kjudge.Judge("argmin", filter=SMALL) as judge:
            os.chdir("..")
            for body, verdict in ((RIGHT, "pass"), ("return x.argmax(1)", "fail")):
                write("project/draft.py", numpy_solution(body))
                self.assertEqual(judge.check("made").verdict, verdict)


class Lifetime(OnArgmin):
    def when_it_hangs(self, action):
        """Checks a solution that hangs, and calls `action` once it does."""
        Path("hanging").unlink(missing_ok=True)

        def watch():
            while not Path("hanging").exists():
                time.sleep(0.01)
            self.worker = int(os.readlink("hanging-id"))
            os.unlink("hanging-id")
            action()

        threading.Thread(target=watch, daemon=True).start()
        body = "os.symlink(str(os.getpid()), 'hanging-id'); open('hanging', 'w')"
        self.check(f"{body}\n    while True: pass")

    def assert_worker_ends(self):
        for _ in range(500):
            try:
                if ") Z " in Path(f"/proc/{self.worker}/stat").read_text():
                    return
            except OSError:
                return
            time.sleep(0.01)
        self.fail("the worker is still there")

    def test_an_interrupt(self):
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with self.assertRaises(KeyboardInterrupt):
            self.when_it_hangs(lambda: signal.pthread_kill(threading.main_thread().ident, 2))
        self.assert_worker_ends()
        self.assertTrue(self.check(RIGHT))

    def test_a_kill_of_the_server(self):
        with self.assertRaisesRegex(kjudge.Error, "killed by signal 9"):
            self.when_it_hangs(lambda: os.kill(*children(os.getpid()), signal.SIGKILL))
        self.assert_worker_ends()
        self.assertTrue(self.check(RIGHT))

    def test_a_kill_of_the_fork_server(self):
        self.assertTrue(self.check(RIGHT))
        (server,) = children(os.getpid())
        commands = {one: Path(f"/proc/{one}/cmdline").read_bytes() for one in children(server)}
        os.kill(*(one for one in commands if b"fork_server" in commands[one]), signal.SIGKILL)
        for _ in range(2):
            self.assertTrue(self.check(RIGHT))

    def test_a_fork_gets_a_server_of_its_own(self):
        self.assertTrue(self.check(RIGHT))
        before = children(os.getpid())
        if (child := os.fork()) == 0:
            try:
                is_right = self.check(RIGHT).passed and len(children(os.getpid())) == 1
                self.judge.close()
                os._exit(0 if is_right else 1)
            finally:
                os._exit(2)
        self.assertEqual(os.waitpid(child, 0)[1], 0)
        self.assertTrue(self.check(RIGHT))
        self.assertEqual(children(os.getpid()), before)

    def test_threads_hold_a_judge_each_or_share_one(self):
        def kinds(judge):
            bodies = (RIGHT, "return x.argmax(1)", "os.abort()")
            return [judge.check(source=numpy_solution(body)).kind for body in bodies]

        # They outlive the threads that made them.
        with ThreadPoolExecutor(2) as pool:
            own = list(pool.map(lambda _: kjudge.Judge("argmin", filter=SMALL), range(2)))
        with own[0], own[1], ThreadPoolExecutor(4) as pool:
            found = list(pool.map(kinds, [*own, self.judge, self.judge]))
        self.assertEqual(found, [["pass", "wrong_answer", "crash"]] * 4)


class Forks(OnArgmin):
    PORTRAIT = """import gc, json, os, sys
from sys import modules
was_preloaded = "torch" in modules
import torch
def solution(x, dim):
    torch.ones(1 << 22).sum()
    places = [os.sched_getaffinity(int(one)) for one in os.listdir("/proc/self/task")]
    ours = {name: value for name, value in os.environ.items() if name[:4] in ("KJUD", "OMP_")}
    json.dump({
        "was_preloaded": was_preloaded, "random": torch.rand(1).item(),
        "same": [torch.get_num_threads(), sorted({min(one) for one in places if len(one) == 1}),
                 gc.isenabled(), gc.get_threshold(), ours,
                 sorted(os.listdir("/proc/self/fd")), os.getsid(0) == os.getpid(), os.getcwd(),
                 sys.path, "torch._inductor.config" in sys.modules, torch.argmin.__name__],
    }, open("portrait.json", "w"))
    return torch.argmin(x, dim)
"""

    def test_it_starts_with_pytorch_and_is_otherwise_the_same(self):
        def portrait(judge):
            Path("portrait.json").unlink(missing_ok=True)
            judge()
            return json.loads(Path("portrait.json").read_text())

        path = write("portrait.py", self.PORTRAIT)
        first = portrait(lambda: self.judge.check(path))
        spoiler = "import torch, os\ntorch.argmin = torch.argmax\nos.environ['KJUDGE_X'] = '1'\n"
        spoiled = self.judge.check(source=f"{spoiler}def solution(x): return torch.argmin(x, 1)")
        self.assertEqual(spoiled.kind, "wrong_answer")
        second = portrait(lambda: self.judge.check(path))
        # `run` forks no worker, and times nothing on an edge case.
        arguments = ["--solution", str(path.absolute()), "--filter", "^first-tie-wins$"]
        new = portrait(lambda: command_report("run", "argmin", *arguments))
        self.assertEqual([one["was_preloaded"] for one in (first, second, new)], [1, 1, 0])
        self.assertNotEqual(first["random"], second["random"])
        self.assertEqual(first["same"], new["same"])
        self.assertEqual(second["same"], new["same"])


class Suite(unittest.TestCase):
    def test_a_kernelbench_file(self):
        problem = Path(__file__).parents[2] / "suites/3_Linear_ReLU.py"
        right = problem.read_text().replace("class Model(", "class ModelNew(")
        with kjudge.Judge(problem, max_bytes=1 << 16) as judge:
            result = judge.check(source=right)
            self.assertEqual((result.passed, result.passed_suite_rule, result.cause), (1, 1, ""))
            self.assertIn("aten::", result.mark)
            result = judge.check(source=right.replace("torch.relu(x)", "x"))
            self.assertEqual((result.kind, result.passed_suite_rule), ("wrong_answer", True))
            self.assertEqual(judge.check(source=right, forbid=["torch"]).kind, "violation")


class Sandboxed(OnArgmin):
    options = {"sandbox": True}

    @classmethod
    def setUpClass(cls):
        os.environ["OUTSIDE"] = "something"
        super().setUpClass()

    def test_what_it_cannot_reach(self):
        secret = write("secret.txt", "42").absolute()
        earlier = self.check(RIGHT).report["solutions"][0]["path"]
        for body, error in [
            (f"open({str(secret)!r})", "PermissionError"),
            (f"open({str(secret) + '.new'!r}, 'w')", "PermissionError"),
            (f"open({earlier!r})", "PermissionError"),
            ("open(f'/proc/{os.getppid()}/cmdline')", "PermissionError"),
            ("os.kill(os.getppid(), 0)", "Error"),
            ("import socket; socket.socket()", "OSError"),
            ("os.environ['OUTSIDE']", "KeyError"),
        ]:
            self.assertIn(error, self.check(f"{body}\n    {RIGHT}").cause, body)

    def test_it_is_a_fork_with_a_folder_of_its_own(self):
        top = """import tempfile
assert b"fork_server" in open("/proc/self/cmdline", "rb").read()
assert b"OUTSIDE" not in open("/proc/self/environ", "rb").read()
assert os.getcwd() == os.environ["HOME"] == tempfile.gettempdir()
open("mine", "x")
"""
        for _ in range(2):
            self.assertEqual(self.check(RIGHT, top).cause, "")


if __name__ == "__main__":
    unittest.main()
