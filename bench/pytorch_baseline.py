"""The published methods in plain PyTorch, at Hetionet's size and on random weights. Prints one JSON object.

With the argument `cuda`, it times only the epoch, on the GPU.
"""

import json
import statistics
import sys
import timeit
from collections.abc import Callable

import torch
from torch import Tensor

ENTITY_COUNT = 44_659
DIRECTED_RELATIONS = 48
DIRECTED_TRAINING_EDGES = 2 * 1_388_051
BATCH = 200
BEAM = 64


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    timeit.timeit(work, number=2)
    return statistics.median(timeit.repeat(work, number=1, repeat=repeats))


class ComplEx(torch.nn.Module):
    """Vectors are `[..., 2, dim]`: real parts, then imaginary parts."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.entities = torch.nn.Parameter(0.1 * torch.randn(ENTITY_COUNT, 2, dim))
        self.relations = torch.nn.Parameter(0.1 * torch.randn(DIRECTED_RELATIONS, 2, dim))

    def tail_scores(self, head: Tensor, relation: Tensor) -> Tensor:
        real = head[:, 0] * relation[:, 0] - head[:, 1] * relation[:, 1]
        imaginary = head[:, 0] * relation[:, 1] + head[:, 1] * relation[:, 0]
        return torch.hstack([real, imaginary]) @ self.entities.flatten(1).T


def paper_epoch_seconds(steps: int) -> float:
    """ComplEx-N3 at dim 500 with a full softmax for each triple, scaled up from a few steps."""
    model = ComplEx(500)
    optimiser = torch.optim.Adagrad(model.parameters(), lr=0.1)

    def step() -> None:
        heads, tails = torch.randint(ENTITY_COUNT, (2, BATCH))
        head, tail = model.entities[heads], model.entities[tails]
        relation = model.relations[torch.randint(DIRECTED_RELATIONS, (BATCH,))]
        penalty = torch.stack([head, relation, tail]).square().sum(2).pow(1.5).sum() / BATCH
        optimiser.zero_grad()
        (torch.nn.functional.cross_entropy(model.tail_scores(head, relation), tails) + 0.01 * penalty).backward()
        optimiser.step()

    def run() -> float:
        for _ in range(steps):
            step()
        # Reading a weight waits for a GPU.
        return float(model.entities.detach()[0, 0, 0])

    return median_seconds(run, 5) / steps * DIRECTED_TRAINING_EDGES / BATCH


def peak_gflops(dtype: torch.dtype) -> float:
    size = 2048
    left, right = torch.randn(size, size, dtype=dtype), torch.randn(size, size, dtype=dtype)
    return 2e-9 * size**3 / median_seconds(lambda: torch.mm(left, right.T), 7)


@torch.no_grad()
def beam_milliseconds() -> dict[str, float]:
    """CQD-Beam at dim 256 for the top 10, with sigmoid scores and the product t-norm."""
    model = ComplEx(256)

    def truths(heads: Tensor) -> Tensor:
        return model.tail_scores(model.entities[heads], model.relations[:1]).sigmoid()

    def anchor() -> Tensor:
        return truths(torch.tensor([0]))[0]

    def follow(scores: Tensor) -> Tensor:
        best = scores.topk(BEAM)
        return (best.values.unsqueeze(1) * truths(best.indices)).amax(0)

    shapes: dict[str, Callable[[], object]] = {
        "1p": lambda: anchor().topk(10),
        "2p": lambda: follow(anchor()).topk(10),
        "3p": lambda: follow(follow(anchor())).topk(10),
        "2i": lambda: (anchor() * anchor()).topk(10),
        "ip": lambda: follow(anchor() * anchor()).topk(10),
        "pi": lambda: (follow(anchor()) * anchor()).topk(10),
    }
    return {shape: 1e3 * median_seconds(work, 15) for shape, work in shapes.items()}


def main() -> dict[str, object]:
    if sys.argv[1:] == ["cuda"]:
        torch.set_default_device("cuda")
        return {"paper_epoch_s": paper_epoch_seconds(steps=100)}
    ceiling = max(peak_gflops(torch.float32), peak_gflops(torch.bfloat16))
    return {"paper_epoch_s": paper_epoch_seconds(steps=1), "product_gflops": ceiling, "beam_ms": beam_milliseconds()}


if __name__ == "__main__":
    print(json.dumps(main()))
