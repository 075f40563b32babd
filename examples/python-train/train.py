"""Trains a next-byte model until the time budget is spent. Everything here may change."""

import os
import time

from prepare import TIME_BUDGET, VOCAB_SIZE, Bytes, Floats, evaluate_bpb, get_batch

import numpy as np  # after prepare, which sets its thread count

CONTEXT = 16  # hone:tune 2..32 log
EMBEDDING = 8  # hone:tune 4..64 pow2
HIDDEN = 64  # hone:tune 32..512 step 32
BATCH_SIZE = 32  # hone:tune 16..512 pow2
LEARNING_RATE = 3e-4  # hone:tune 1e-4..1e-1 log
WARMDOWN = 0.1  # hone:tune 0.05..1.0 (the share of the budget over which the rate falls to zero)

rng = np.random.default_rng(int(os.environ.get("HONE_SEED", "0")) % 2**64)


def normal(rows: int, columns: int, scale: float) -> Floats:
    return (rng.standard_normal((rows, columns)) * scale).astype(np.float32)


embed = normal(VOCAB_SIZE, EMBEDDING, 1.0)
w_in = normal(CONTEXT * EMBEDDING, HIDDEN, (CONTEXT * EMBEDDING) ** -0.5)
w_out = normal(HIDDEN, VOCAB_SIZE, 0.01)
bias = normal(1, VOCAB_SIZE, 0.0)
weights = [embed, w_in, w_out, bias]


def forward(contexts: Bytes) -> tuple[Floats, Floats, Floats]:
    inputs = embed[contexts[:, -CONTEXT:]].reshape(len(contexts), -1)
    hidden = np.maximum(inputs @ w_in, 0)
    return inputs, hidden, hidden @ w_out + bias


def gradients(contexts: Bytes, targets: Bytes) -> list[Floats]:
    inputs, hidden, logits = forward(contexts)
    d_logits = np.exp(logits - logits.max(axis=1, keepdims=True))
    d_logits /= d_logits.sum(axis=1, keepdims=True)
    d_logits[np.arange(len(targets)), targets] -= 1
    d_logits /= len(targets)
    d_hidden = (d_logits @ w_out.T) * (hidden > 0)
    d_embed = np.zeros_like(embed)
    np.add.at(d_embed, contexts[:, -CONTEXT:].ravel(), (d_hidden @ w_in.T).reshape(-1, EMBEDDING))
    return [d_embed, inputs.T @ d_hidden, hidden.T @ d_logits, d_logits.sum(axis=0, keepdims=True)]


def train() -> int:
    """Runs Adam and returns the number of steps."""
    means = [np.zeros_like(w) for w in weights]
    squares = [np.zeros_like(w) for w in weights]
    start, step = time.process_time(), 0
    while (left := 1 - (time.process_time() - start) / TIME_BUDGET) > 0:
        step += 1
        rate = LEARNING_RATE * min(1.0, left / WARMDOWN) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        for w, g, mean, square in zip(weights, gradients(*get_batch(rng, BATCH_SIZE)), means, squares):
            mean += 0.1 * (g - mean)
            square += 0.01 * (g * g - square)
            w -= rate * mean / (np.sqrt(square) + 1e-8)
    return step


if __name__ == "__main__":
    steps = train()
    print("---")
    print(f"val_bpb:    {evaluate_bpb(lambda contexts: forward(contexts)[2]):.6f}")
    print(f"num_steps:  {steps}")
    print(f"num_params: {sum(w.size for w in weights)}")
