"""Whether the probabilities that users see keep their promise: hide a fifth of a graph, and train with no options."""

import bisect
import random
from pathlib import Path

from common import SPLITS, Graphs, kgask, table

GRAPHS = ["umls", "biokg/dpi_fda", "biokg/ddi_minerals", "hetionet"]
BIN_EDGES = [0.01, 0.03, 0.1, 0.3, 0.6, 0.9, 1.0]
FEWEST_PROMISED = 100


def kept_promises(graphs: Graphs, graph: str) -> list[object]:
    """For each bin of probabilities, the hidden edges that were found over those that were promised."""
    edges = kgask("convert", *(graphs.file(graph, split) for split in SPLITS)).out.splitlines(keepends=True)
    random.Random(0).shuffle(edges)
    hidden = {edge.rstrip("\n") for edge in edges[: len(edges) // 5]}
    given, model = graphs.work / "given.tsv", graphs.work / f"hidden-{Path(graph).name}.kgask"
    given.write_text("".join(edges[len(edges) // 5 :]))
    kgask("train", given, *graphs.nodes(graph), "--out", model)

    found, promised = [0] * (len(BIN_EDGES) - 1), [0.0] * (len(BIN_EDGES) - 1)
    for line in kgask("export", model, "edges", "--min-score", str(BIN_EDGES[0])).out.splitlines()[1:]:
        head, relation, tail, score = line.split("\t")[:4]
        at = max(0, bisect.bisect_left(BIN_EDGES, float(score)) - 1)
        found[at] += f"{head}\t{relation}\t{tail}" in hidden
        promised[at] += float(score)
    cells = (f"{f / p:.2f}" if p >= FEWEST_PROMISED else "" for f, p in zip(found, promised, strict=True))
    return [Path(graph).name, *cells]


def hidden(graphs: Graphs) -> None:
    bins = [f"{low} to {high}" for low, high in zip(BIN_EDGES, BIN_EDGES[1:], strict=False)]
    table(["Found / promised", *bins], (kept_promises(graphs, graph) for graph in GRAPHS))
