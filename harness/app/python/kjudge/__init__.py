"""kjudge tells whether a compute kernel is right, how fast it is, and whether that changed.

>>> with kjudge.Judge("argmin") as judge:
...     result = judge.check("mine.py")
...     print(result.verdict, result.cause)
"""

from ._errors import Error, ProblemError, UsageError
from ._judge import Judge
from ._result import Result, Time

__all__ = ["Error", "Judge", "ProblemError", "Result", "Time", "UsageError"]
