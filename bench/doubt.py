"""Why published ComplEx figures on BioKG differ fiftyfold. docs/doubt.md has the method and the results."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from unittest import mock

from common import BENCH, SPLITS, Graphs, kgask, run, table

GRAPHS = ["biokg/ddi_minerals", "biokg/dpi_fda"]
FACTORS = ["start", "softmax", "all-negatives", "inverses", "n3"]
METRICS = ["mrr", "hits1", "hits3", "hits10"]


def evaluator(graphs: Graphs) -> None:
    """Needs the models of `links`. PyKEEN's filter is slow, so it gets four of Hetionet's relations."""
    rows = []
    for graph, relations in [("umls", []), (GRAPHS[0], []), ("hetionet", ["CbG", "CtD", "DaG", "DpS"])]:
        model = graphs.model(graph)
        files = [graphs.file(graph, split) for split in SPLITS]
        theirs = json.loads(run(sys.executable, BENCH / "pykeen_evaluator.py", model, *files, *relations).out)
        evaluations = [graphs.evaluate(model, "--score", "raw")]
        with mock.patch.dict(os.environ, KGASK_KERNELS="portable"):
            evaluations.append(graphs.evaluate(model, "--score", "raw"))
        for part, metrics in theirs.items():
            ours = [evaluation["relations"].get(part, evaluation) for evaluation in evaluations]
            gaps = [f"{max(abs(own[name] - metrics[name]) for name in METRICS):.5f}" for own in ours]
            mrrs = [f"{result['mrr']:.4f}" for result in (ours[0], metrics)]
            rows.append([f"{Path(graph).name}, {part}", f"{ours[0]['count']:,}", *mrrs, *gaps])
    table(["Test triples", "Count", "kgask's MRR", "PyKEEN's", "Largest gap", "With f32 kernels"], rows)


def ablation(graphs: Graphs) -> None:
    setups = {"The authors' baseline, in PyKEEN's pipeline": ["--stock"], "100 negatives": []}
    setups |= {f"`{factor}` alone": ["--factors", factor] for factor in FACTORS}
    setups |= {" + ".join(f"`{one}`" for one in FACTORS[:n]): ["--factors", *FACTORS[:n]] for n in range(2, 6)}

    def cell(graph: str, options: list[str]) -> str:
        # Each run takes minutes, so its result is kept.
        kept = graphs.work / f"ablation-{Path(graph).name}{'-'.join(options)}.json"
        if not kept.exists():
            kept.write_text(run(sys.executable, BENCH / "pykeen_ablation.py", graphs.data / graph, *options).out)
        return "{mrr:.3f} / {hits10:.3f}".format(**json.loads(kept.read_text()))

    def ours(graph: str) -> str:
        graphs.train(graph, graphs.work / "short.kgask", "--dim", "64")
        return "{mrr:.3f} / {hits10:.3f}".format(**graphs.evaluate(graphs.work / "short.kgask", "--score", "raw"))

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        cells = {name: [pool.submit(cell, graph, options) for graph in GRAPHS] for name, options in setups.items()}
    rows = [[name, *(future.result() for future in futures)] for name, futures in cells.items()]
    table(["Test MRR / Hits@10", *(Path(graph).name for graph in GRAPHS)], [*rows, ["kgask", *map(ours, GRAPHS)]])


def leak(graphs: Graphs) -> None:
    """Hetionet split by pair and by triple, with the same settings."""
    edges, results = [graphs.file("hetionet", split) for split in SPLITS], {}
    for unit in ("pair", "triple"):
        kgask("split", *edges, "--by", unit, "--out", graphs.work / unit, "--force")
        own, model = replace(graphs, data=graphs.work), graphs.work / "short.kgask"
        own.train(unit, model, "--dim", "128", "--reg", "0.03", "--epochs", "10")
        results[unit] = graphs.evaluate(model, "--score", "raw")
    by_pair, by_triple = ({"all": result, **result["relations"]} for result in results.values())
    gains = sorted(by_pair, key=lambda name: (name != "all", by_pair[name]["mrr"] - by_triple[name]["mrr"]))
    rows = (
        [name, *(f"{split[name][metric]:.3f}" for metric in ("mrr", "hits10") for split in (by_pair, by_triple))]
        for name in gains
    )
    table(["Relation", "MRR by pair", "by triple", "Hits@10 by pair", "by triple"], rows)
