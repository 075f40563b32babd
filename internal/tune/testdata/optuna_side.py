"""Runs Optuna's default sampler for BenchmarkAgainstOptuna, which owns the objective.

Each study is one JSON line on stdin. For each trial this prints the point and reads its loss.
"""

import json
import sys

import optuna


def run_study(low: list[float], high: list[float], start: list[float], trials: int, seed: int) -> None:
    sampler = type(optuna.create_study().sampler)(seed=seed)  # type: ignore[call-arg]
    study = optuna.create_study(sampler=sampler)
    study.enqueue_trial({f"x{i}": x for i, x in enumerate(start)})
    for _ in range(trials):
        trial = study.ask()
        point = [trial.suggest_float(f"x{i}", a, b) for i, (a, b) in enumerate(zip(low, high))]
        print(json.dumps(point), flush=True)
        study.tell(trial, float(sys.stdin.readline()))


def main() -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    print(json.dumps(f"Optuna {optuna.__version__}, {type(optuna.create_study().sampler).__name__}"), flush=True)
    while line := sys.stdin.readline():
        run_study(**json.loads(line))


if __name__ == "__main__":
    main()
