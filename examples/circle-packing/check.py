"""Runs pack.py and checks its packing in exact arithmetic, with no tolerance.

It shares no code with pack.py and runs it as another process, so the solver cannot alter the rules.
"""

import subprocess
import sys
from fractions import Fraction
from itertools import combinations

COUNT = 26
TIME_LIMIT = 60  # seconds

Circle = tuple[Fraction, Fraction, Fraction]


def parse(line: str) -> Circle:
    try:
        x, y, r = (Fraction(float(word)) for word in line.split())
    except (ValueError, OverflowError):
        sys.exit(f"invalid: expected 'x y radius', found {line!r}")
    return x, y, r


def check(circles: list[Circle]) -> None:
    if len(circles) != COUNT:
        sys.exit(f"invalid: {len(circles)} circles, not {COUNT}")
    for i, (x, y, r) in enumerate(circles, 1):
        if not 0 < r <= min(x, y, 1 - x, 1 - y):
            sys.exit(f"invalid: circle {i} is empty or leaves the square")
    for (i, (x, y, r)), (j, (u, v, s)) in combinations(enumerate(circles, 1), 2):
        if (x - u) ** 2 + (y - v) ** 2 < (r + s) ** 2:
            sys.exit(f"invalid: circles {i} and {j} overlap")


def solve() -> list[Circle]:
    solver = subprocess.run([sys.executable, "pack.py"], stdout=subprocess.PIPE, text=True, check=True, timeout=TIME_LIMIT)
    return [parse(line) for line in solver.stdout.splitlines()]


def main() -> None:
    circles = solve()
    check(circles)
    print(f"sum_radii: {float(sum(r for _, _, r in circles)):.6f}")


if __name__ == "__main__":
    main()
