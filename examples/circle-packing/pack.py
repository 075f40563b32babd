"""Packs 26 circles into the unit square and prints one 'x y radius' a line.

Circles grow and push one another apart under a penalty on overlap that hardens step by step.
The best packing so far is then shaken and settled again.
"""

import math
import random
from itertools import combinations

COUNT = 26
ROUNDS = 16
STEPS = 500

ROWS = 3  # hone:tune 3..7
JITTER = 0.01  # hone:tune 0.002..0.2 log
SHAKE = 0.01  # hone:tune 0.005..0.3 log
FIRST_STEP = 0.002  # hone:tune 0.001..0.1 log
LAST_STEP = 0.001  # hone:tune 1e-6..1e-3 log
FIRST_PENALTY = 20.0  # hone:tune 2..200 log
LAST_PENALTY = 200.0  # hone:tune 200..200000 log
MOMENTUM = 0.5  # hone:tune 0.5..0.98

Packing = list[list[float]]  # x, y and radius of each circle


def staggered_rows() -> Packing:
    columns = COUNT / ROWS
    circles = []
    for i in range(COUNT):
        row, column = divmod(i + 0.5, columns)
        circles.append([(column + (-0.25 if row % 2 else 0.25)) / columns, (row + 0.5) / ROWS, 0.05])
    return circles


def shaken(circles: Packing, amount: float, rng: random.Random) -> Packing:
    return [[x + rng.gauss(0, amount), y + rng.gauss(0, amount), r] for x, y, r in circles]


def gradient(circles: Packing, pairs: list[tuple[int, int]], penalty: float) -> Packing:
    """The slope of the sum of radii, less the penalty times half of every squared overlap."""
    slopes = []
    for x, y, r in circles:
        left, right, low, high = max(r - x, 0), max(r + x - 1, 0), max(r - y, 0), max(r + y - 1, 0)
        slopes.append([penalty * (left - right), penalty * (low - high), 1 - penalty * (left + right + low + high)])
    for i, j in pairs:
        (x, y, r), (u, v, s) = circles[i], circles[j]
        distance = math.hypot(x - u, y - v)
        if 0 < distance < r + s:
            push = penalty * (r + s - distance)
            for slope, away in (slopes[i], push / distance), (slopes[j], -push / distance):
                slope[0] += away * (x - u)
                slope[1] += away * (y - v)
                slope[2] -= push
    return slopes


def clearance(a: list[float], b: list[float]) -> float:
    return math.dist(a[:2], b[:2]) - a[2] - b[2]


def settle(circles: Packing) -> None:
    """Climbs the gradient with Adam."""
    means = [[0.0] * 3 for _ in circles]
    squares = [[1.0] * 3 for _ in circles]
    pairs: list[tuple[int, int]] = []
    for step in range(STEPS):
        progress = step / (STEPS - 1)
        rate = FIRST_STEP * (LAST_STEP / FIRST_STEP) ** progress
        penalty = FIRST_PENALTY * (LAST_PENALTY / FIRST_PENALTY) ** progress
        if step % 10 == 0:
            pairs = [(i, j) for i, j in combinations(range(COUNT), 2) if clearance(circles[i], circles[j]) < 20 * rate + 0.01]
        for circle, slope, mean, square in zip(circles, gradient(circles, pairs, penalty), means, squares):
            for k in range(3):
                mean[k] += (1 - MOMENTUM) * (slope[k] - mean[k])
                square[k] += 0.02 * (slope[k] ** 2 - square[k])
                circle[k] += rate * mean[k] / (math.sqrt(square[k]) + 1e-9)


def legalise(circles: Packing) -> None:
    """Shrinks the circles until none overlaps, then lets each take the room that is left."""
    for circle in circles:
        circle[:2] = (min(max(c, 0.001), 0.999) for c in circle[:2])
    for a, b in combinations(circles, 2):
        overlap = max(-clearance(a, b), 0)
        a[2], b[2] = max(a[2] - overlap / 2, 0), max(b[2] - overlap / 2, 0)
    for a in circles:
        x, y, _ = a
        a[2] = min(x, y, 1 - x, 1 - y, *(a[2] + clearance(a, b) for b in circles if b is not a)) - 1e-12


def score(circles: Packing) -> float:
    radii = [r for _, _, r in circles]
    return sum(radii) if min(radii) > 0 else -math.inf


def main() -> None:
    rng = random.Random(0)
    best = staggered_rows()
    legalise(best)
    for attempt in range(ROUNDS):
        circles = shaken(best, SHAKE if attempt else JITTER, rng)
        settle(circles)
        legalise(circles)
        best = max(best, circles, key=score)
    for circle in best:
        print(*circle)


if __name__ == "__main__":
    main()
