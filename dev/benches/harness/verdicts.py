"""A table whose rows each meet or miss a target."""

import os
from collections.abc import Sequence
from statistics import quantiles

from . import report

# The cells, and whether the target is met; None where there is none.
Row = tuple[Sequence[object], bool | None]
RESULTS = {True: "met", False: "missed", None: ""}


def p95(samples: Sequence[float]) -> float:
    return quantiles(samples, n=20, method="inclusive")[-1]


def show(header: Sequence[str], rows: Sequence[Row], method: str) -> bool:
    print(report.table((*header, "Result"), [(*cells, RESULTS[met]) for cells, met in rows]))
    print(f"\n{method}\nHardware: {report.hardware()}; load average {os.getloadavg()[0]:.1f}.")
    return all(met is not False for _, met in rows)
