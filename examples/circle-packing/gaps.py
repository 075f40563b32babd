"""Shows where a packing loses score: the largest holes, and the circles that are not wedged in."""

import math

from check import solve

GRID = 100
TOUCHING = 1e-5

Circle = tuple[float, ...]


def gaps(x: float, y: float, circles: list[Circle]) -> list[float]:
    """The distances from a point to the four walls and to the edge of each circle."""
    return [x, y, 1 - x, 1 - y, *(math.hypot(x - u, y - v) - r for u, v, r in circles)]


def main() -> None:
    circles = [tuple(map(float, circle)) for circle in solve()]

    print("The largest holes (radius, x, y):")
    points = [(i / GRID, j / GRID) for i in range(1, GRID) for j in range(1, GRID)]
    filled = list(circles)
    for _ in range(5):
        radius, x, y = max((min(gaps(x, y, filled)), x, y) for x, y in points)
        filled.append((x, y, radius))
        print(f"  {radius:.4f}  {x:.2f}  {y:.2f}")

    print("The circles, the loosest first (gap to the third nearest neighbour or wall, contacts, x, y, radius):")
    rows = []
    for i, (x, y, r) in enumerate(circles):
        near = sorted(gap - r for gap in gaps(x, y, circles[:i] + circles[i + 1 :]))
        rows.append((near[2], sum(gap < TOUCHING for gap in near), x, y, r))
    for slack, contacts, x, y, r in sorted(rows, reverse=True):
        print(f"  {slack:.6f}  {contacts}  {x:.3f}  {y:.3f}  {r:.4f}")


if __name__ == "__main__":
    main()
