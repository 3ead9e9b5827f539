"""What became of one solution."""

import json
import statistics
from dataclasses import dataclass, field
from typing import Any, Literal, Optional


@dataclass(frozen=True)
class Time:
    """Of one call on one case. `low_s` and `high_s` are the ends of the median's interval."""

    case: str
    threads: int
    ranks: int
    median_s: float
    low_s: float
    high_s: float
    speedup: Optional[float]
    """Over the problem's baseline, in the same rounds."""
    roofline: Optional[float]
    """The share of the roofline that it reached."""


@dataclass(frozen=True)
class Result:
    """It is true if the solution `passed`."""

    verdict: Literal["pass", "fail", "inconclusive"]
    kind: str
    """The first fault's verdict, such as "wrong_answer". With no fault: "unsupported" or "skipped"
    if a case was left out, and else "pass"."""
    case: str
    """The case that `kind` is of."""
    cause: str
    """Why it did not pass, for the solution's author. Empty if it did."""
    mark: str
    """Says so if a library made its answer, or if it launched no kernel. Else empty."""
    times: tuple[Time, ...]
    report: dict[str, Any] = field(repr=False)
    """As --json writes it."""

    @property
    def passed(self) -> bool:
        """Unlike the verdict "pass", this is False if the solution left out any case."""
        return self.verdict == "pass" and self.kind == "pass"

    @property
    def speedup(self) -> Optional[float]:
        """The geometric mean over `times`."""
        ratios = [time.speedup for time in self.times if time.speedup is not None]
        return statistics.geometric_mean(ratios) if ratios else None

    @property
    def passed_suite_rule(self) -> Optional[bool]:
        """By the rule of the suite that the problem is from. None if that was not applied."""
        rules = [one["suite_rule"] for one in self.report["results"] if "suite_rule" in one]
        return all(rule["passed"] for rule in rules) if rules else None

    def __bool__(self) -> bool:
        return self.passed


def _time(result: dict[str, Any]) -> Time:
    return Time(
        case=result["case"],
        threads=result["threads"],
        ranks=result["ranks"],
        median_s=result["time"]["median_s"],
        low_s=result["time"]["low_s"],
        high_s=result["time"]["high_s"],
        speedup=result.get("speedup", {}).get("ratio"),
        roofline=result.get("roofline", {}).get("fraction"),
    )


def read_result(reply: dict[str, Any], folder: str) -> Result:
    """The cause names files without `folder`, if that is not empty."""
    report = json.loads(reply["report"])
    return Result(
        verdict=report["verdict"],
        kind=reply["kind"],
        case=reply["case"],
        cause=reply["cause"].replace(folder + "/", "") if folder else reply["cause"],
        mark=reply["mark"],
        times=tuple(_time(result) for result in report["results"] if "time" in result),
        report=report,
    )
