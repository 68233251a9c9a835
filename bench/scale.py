"""Every step on synthetic graphs of BioKG's shape and of ten times that."""

import json
import statistics
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from common import Graphs, Run, epochs, kgask, table

ENTITIES = {"protein": 59_204, "drug": 8_805, "disease": 5_812, "disorder": 3_678, "pathway": 20_000, "complex": 8_025}
# The head's kind, the tail's, and thousands of edges.
RELATIONS = [
    ("drug", "drug", 1327),
    ("protein", "pathway", 255),
    ("protein", "protein", 117),
    ("protein", "disease", 111),
    ("protein", "complex", 88),
    ("drug", "disease", 67),
    ("drug", "protein", 28),
    ("complex", "pathway", 23),
    ("complex", "pathway", 16),
    ("drug", "protein", 15),
    ("drug", "pathway", 5),
    ("disease", "disorder", 5),
    ("drug", "protein", 5),
    ("protein", "disorder", 4),
    ("disease", "pathway", 4),
    ("drug", "protein", 3),
    ("drug", "protein", 1),
]
GROUPS = 20


def write_synthetic(path: Path, scale: int) -> None:
    """Degrees are heavy-tailed, and three edges in four stay inside one of 20 groups for each unit of scale."""
    draw, groups = np.random.default_rng(0), GROUPS * scale
    with path.open("w") as file:
        for number, (head, tail, thousands) in enumerate(RELATIONS):
            count = 1000 * thousands * scale
            own = draw.integers(groups, size=2 * count)
            other = np.where(draw.random(2 * count) < 0.75, own, draw.integers(groups, size=2 * count))
            heads, tails = (
                (draw.random(2 * count) ** 2 * (ENTITIES[kind] // GROUPS)).astype(np.int64) * groups + group
                for kind, group in ((head, own), (tail, other))
            )
            pairs = draw.permutation(np.unique((heads << 32 | tails)[(heads != tails) | (head != tail)]))[:count]
            file.writelines(f"{head}:{pair >> 32}\tr{number}\t{tail}:{pair & 0xFFFFFFFF}\n" for pair in pairs.tolist())


def synthetic(graphs: Graphs, scale: int) -> Path:
    edges = graphs.work / f"synthetic-{scale}.tsv"
    if not edges.exists():
        # A child's peak memory starts from its parent's, so this one must stay small.
        with ProcessPoolExecutor(1) as apart:
            apart.submit(write_synthetic, edges, scale).result()
    return edges


def steps(graphs: Graphs, scale: int, dim: int) -> dict[str, tuple[float, float]]:
    """The seconds and megabytes of each step."""
    edges = synthetic(graphs, scale)
    model, queries = edges.with_suffix(".kgask"), edges.with_suffix(".jsonl")
    done: dict[str, Run] = {"`inspect`": kgask("inspect", edges)}
    trained = kgask("train", edges, "--out", model, "--dim", str(dim), "--reg", "0.03", "--epochs", "2")
    print(f"\n{trained.log.splitlines()[1]}")
    done["`train`, two epochs, with calibration"] = trained
    sampled = kgask("sample", model, "--count", "20", "--no-answers")
    queries.write_text(sampled.out)
    done["`sample`, 280 queries"] = sampled
    done["`ask`, one 2p query"] = kgask("ask", model, json.loads(sampled.out.splitlines()[20])["query"])
    done["`ask --queries`, those 280"] = kgask("ask", model, "--queries", queries)
    done["`eval --queries`, the same"] = kgask("eval", model, "--queries", queries)
    done["`eval --score raw --sample 10000`"] = kgask("eval", model, "--score", "raw", "--sample", "10000")
    done["`search`"] = kgask("search", model, "protien:123")
    done["`describe`"] = kgask("describe", model, "drug:123")
    done["`similar`"] = kgask("similar", model, "drug:123")
    done["`paths`"] = kgask("paths", model, "drug:123", "disease:123")
    done["`select`, one relation"] = kgask("select", model, "?drug, ?protein : r6(?drug, ?protein)")
    done["`export known`, one relation"] = kgask("export", model, "known", "--relation", "r6")
    added = edges.with_suffix(".added.tsv")
    added.write_text("head\trelation\ttail\n" + "".join(f"new\tr6\tprotein:{number}\n" for number in (1, 21, 41)))
    done["`update`, a new drug"] = kgask("update", model, "--add", added, "--out", graphs.work / "short.kgask")
    done["`eval`"] = kgask("eval", model)
    epoch = statistics.mean(epoch.seconds for epoch in epochs(trained))
    return {"An epoch": (epoch, trained.megabytes)} | {name: (it.seconds, it.megabytes) for name, it in done.items()}


def scale(graphs: Graphs, dim: int = 64) -> None:
    small, large = steps(graphs, 1, dim), steps(graphs, 10, dim)
    rows = (
        [
            name,
            *("{:.2f} s, {:.0f} MB".format(*size[name]) for size in (small, large)),
            "{:.1f}x, {:.1f}x".format(*np.divide(large[name], small[name])),
        ]
        for name in small
    )
    table([f"Synthetic, dim {dim}", "BioKG's shape", "Ten times that", "Growth"], rows)


def wide(graphs: Graphs) -> None:
    options = "--dim 500 --reg 0.03 --epochs 2 --out".split()
    trained = kgask("train", synthetic(graphs, 1), *options, graphs.work / "short.kgask")
    print(f"\nAt BioKG's shape, two epochs at dim 500: {trained.seconds:.0f} s, {trained.megabytes:.0f} MB")
