"""Whole training runs at each effort: how long they take beside an earlier version, and how well they rank."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from common import Graphs, Run, run, table

AVX2 = {"KGASK_KERNELS": "avx2"}
# Each graph and set of kernels, with the efforts that are timed on it.
CASES: list[tuple[str, dict[str, str], list[str]]] = [
    ("hetionet", {}, ["standard"]),
    ("hetionet", AVX2, ["standard", "quick"]),
    ("nell995", AVX2, ["standard"]),
    ("wn18rr", AVX2, ["standard"]),
]


def expected(trained: Run) -> str:
    """The time that `train` said it would take."""
    return "".join(re.findall(r"should take about (.+)", trained.log))


def test_mrr(graphs: Graphs, model: Path) -> list[str]:
    test = graphs.evaluate(model)
    return [f"{test[name]:.4f}" for name in ("mrr", "mrr_by_relation")]


def timed_rows(graphs: Graphs) -> Iterator[list[str]]:
    model = graphs.work / "short.kgask"
    for graph, kernels, efforts in CASES:
        with mock.patch.dict(os.environ, kernels):
            earlier = run(graphs.earlier_kgask(), "train", *graphs.files(graph), "--out", model).seconds
            for effort in efforts:
                now = graphs.train(graph, model, "--effort", effort)
                times = [f"{earlier:.0f} s", f"{now.seconds:.0f} s", f"{earlier / now.seconds:.1f}x", expected(now)]
                yield [graph, "AVX2" if kernels else "widest", effort, *times, *test_mrr(graphs, model)]


def training_times(graphs: Graphs) -> None:
    headings = ["Graph", "Kernels", "Effort", "Earlier", "Now", "Faster", "Expected", "Test MRR", "By relation"]
    table(headings, timed_rows(graphs))


def thorough(graphs: Graphs) -> None:
    """The runs that `--effort thorough` chooses between, one by one."""

    def row(graph: str, relation_prediction: int) -> list[object]:
        model = graphs.work / "thorough.kgask"
        trained = graphs.train(graph, model, "--effort", "thorough", "--relation-prediction", str(relation_prediction))
        summary = json.loads(trained.out)
        raw = f"{graphs.evaluate(model, '--score', 'raw')['mrr']:.4f}"
        figures = [f"{summary['valid_mrr']:.4f}", *test_mrr(graphs, model), raw, f"{trained.seconds:.0f} s"]
        return [graph, relation_prediction, summary["reg"], summary["epochs"], *figures]

    headings = ["Relation prediction", "reg", "Epochs", "Raw validation MRR", "Test MRR", "By relation", "Raw MRR"]
    cases = [(graph, weight) for graph in ("hetionet", "fb15k-237") for weight in (0, 4)]
    table(["Graph", *headings, "Time"], (row(*case) for case in cases))
