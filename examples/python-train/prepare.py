"""The fixed part of the experiment: the data, the time budget and the evaluation."""

import math
import os
from collections.abc import Callable
from pydoc_data.topics import topics

# One thread, so that the budget buys the same work on a busy machine. NumPy reads these on import.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", VECLIB_MAXIMUM_THREADS="1")

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Floats = NDArray[np.float32]

TIME_BUDGET = 1.0  # seconds of CPU time for training
VOCAB_SIZE = 128
MAX_CONTEXT = 32
EVAL_BYTES = 16_384


def _split() -> tuple[Bytes, Bytes]:
    """Divides the language reference that ships with Python. Topics overlap, so repeats are dropped."""
    paragraphs = list(dict.fromkeys(" ".join(p.split()) for topic in topics.values() for p in topic.split("\n\n")))

    def encode(held_out: bool) -> Bytes:
        text = "\n".join(p for i, p in enumerate(paragraphs) if (i % 10 == 0) == held_out)
        return np.frombuffer(text.encode("ascii", "replace"), np.uint8)

    return encode(False), encode(True)


_TRAIN, _VALIDATION = _split()


def _examples(data: Bytes, positions: NDArray[np.int64]) -> tuple[Bytes, Bytes]:
    return data[positions[:, None] + np.arange(-MAX_CONTEXT, 0)], data[positions]


def get_batch(rng: np.random.Generator, size: int) -> tuple[Bytes, Bytes]:
    """Returns contexts of MAX_CONTEXT bytes, and the byte that follows each."""
    return _examples(_TRAIN, rng.integers(MAX_CONTEXT, len(_TRAIN), size))


def evaluate_bpb(predict: Callable[[Bytes], Floats]) -> float:
    """Returns bits per byte on held-out text. predict maps contexts to logits for the next byte."""
    contexts, targets = _examples(_VALIDATION, np.linspace(MAX_CONTEXT, len(_VALIDATION) - 1, EVAL_BYTES, dtype=np.int64))
    logits = predict(contexts).astype(np.float64)
    logits -= logits.max(axis=1, keepdims=True)
    nats = np.log(np.exp(logits).sum(axis=1)) - logits[np.arange(len(targets)), targets]
    return float(nats.mean()) / math.log(2)
