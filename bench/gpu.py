"""Training on a GPU, beside PyTorch on the same card and kgask on the same machine's CPU."""

import json
import os
import re
import runpy
import statistics
import sys
from pathlib import Path

from common import BENCH, Graphs, Run, epochs, kgask, run, table
from scale import synthetic

WIDE = "--dim 500 --reg 0.03 --epochs 12".split()


def epoch_seconds(trained: Run) -> float:
    """The first epoch also loads kernels and takes memory."""
    return statistics.median(epoch.seconds for epoch in epochs(trained)[1:])


def gpu(graphs: Graphs) -> None:
    """Needs a GPU, so it runs only when it is named."""
    wheels = runpy.run_path(str(BENCH.parent / "python" / "kgask" / "_cuda.py"))["library_folders"]()
    os.environ.setdefault("KGASK_CUDA_PATH", os.pathsep.join(wheels))
    model = graphs.work / "short.kgask"

    def epoch(files: list[str | Path], *options: str) -> float:
        return epoch_seconds(kgask("train", *files, "--out", model, "--device", "cuda", *options))

    hetionet = graphs.files("hetionet")
    paper = epoch(hetionet, "--recipe", "paper", "--epochs", "2")
    theirs = json.loads(run(sys.executable, "-B", graphs.baseline_script, "cuda").out)["paper_epoch_s"]
    rows = [
        ["Hetionet, dim 500", f"{epoch(hetionet, *WIDE):.2f} s"],
        ["Synthetic, BioKG's shape, dim 500", f"{epoch([synthetic(graphs, 1)], *WIDE):.2f} s"],
        ["Hetionet, `--recipe paper`", f"{paper:.1f} s"],
        ["The same in PyTorch", f"{theirs:.1f} s ({theirs / paper:.1f}x)"],
    ]
    table(["An epoch", "Time"], rows)

    rows = []
    for device in ("cuda", "cpu"):
        trained = graphs.train("hetionet", model, "--device", device)
        mrrs = [graphs.evaluate(model, "--score", score)["mrr"] for score in ("model", "raw")]
        place = re.findall(r"on (the .PU \(.*\))", trained.log)[0]
        rows.append([place, f"{trained.seconds:.0f} s", *(f"{mrr:.4f}" for mrr in mrrs)])
    table(["`train` with no tuning option", "Time", "Test MRR", "By the vectors alone"], rows)
