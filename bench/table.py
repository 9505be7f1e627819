"""The rows of the benchmark: which to run, and how they are printed."""

from dataclasses import dataclass
from typing import Callable, Optional

LINE = "{:28} {:>11} {:>11} {:>8} {:>8} {:>7}  {:7} {}"


class Selection:
    def __init__(self, names):
        self.choices = [set(name.split("/")) for name in names]

    def __contains__(self, row_name):
        parts = set(row_name.split("/"))
        return not self.choices or any(choice <= parts for choice in self.choices)


def seconds(value):
    return f"{value:.3f} s"


def milliseconds(value):
    return f"{value * 1e3:.1f} ms"


def nanoseconds(value):
    return f"{value * 1e9:.1f} ns"


def kibibytes(value):
    return f"{value / 1024:,.0f} KiB"


def mebibytes(value):
    return f"{value / 2**20:,.1f} MiB"


def percent(value):
    return f"{value:.1%}"


def count(value):
    return f"{value:,}"


@dataclass
class Row:
    """`target` and `goal` are the highest ratios that meet them."""

    name: str
    ours: float
    peer: float
    unit: Callable[[float], str]
    target: float
    goal: Optional[float] = None
    remark: str = ""

    @property
    def ratio(self):
        return self.ours / self.peer

    @property
    def met(self):
        # A peer's added time can be lost in noise and come out negative, which proves nothing.
        return self.peer > 0 and self.ratio <= self.target

    def show(self, ratio):
        return f"{ratio:.3f}"

    def __str__(self):
        reached_goal = self.met and self.goal is not None and self.ratio <= self.goal
        return LINE.format(
            self.name,
            self.unit(self.ours),
            self.unit(self.peer),
            self.show(self.ratio),
            self.show(self.target),
            "" if self.goal is None else self.show(self.goal),
            "goal" if reached_goal else "met" if self.met else "MISSED",
            self.remark,
        ).rstrip()


class AgreementRow(Row):
    """Two figures that should be equal. The ratio is their relative difference."""

    @property
    def ratio(self):
        return abs(self.ours - self.peer) / self.peer

    def show(self, ratio):
        return f"{ratio:.3%}"


def print_table(rows):
    """Prints each row as soon as it is measured, and returns how many there were."""
    print(LINE.format("row", "proclens", "peer", "ratio", "at most", "goal", "result", "").rstrip())
    results = []
    for row in rows:
        print(row, flush=True)
        results.append(row.met)
    print(f"{sum(results)} of {len(results)} targets met")
    return len(results)
