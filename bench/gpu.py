"""Training on a GPU, and what the emulator can say without one."""

import json
import os
import re
import statistics
import sys
import sysconfig
from pathlib import Path
from unittest.mock import patch

from common import BENCH, Graphs, Run, epochs, kgask, run, table
from scale import synthetic

WIDE = "--dim 500 --reg 0.03 --epochs 12".split()
GOOD_MRR = 0.30


def on_gpu(graphs: Graphs, graph: str | Path, *options: str) -> Run:
    files = graphs.files(graph) if isinstance(graph, str) else [graph]
    return kgask("train", *files, "--out", graphs.work / "gpu.kgask", "--device", "cuda", *options)


def libraries(*first: str, **more: str) -> dict[str, str]:
    """The environment in which the command finds NVIDIA's wheels."""
    wheels = os.path.join(sysconfig.get_path("platlib"), "nvidia", "cu13", "lib")
    return {"LD_LIBRARY_PATH": ":".join(filter(None, [*first, wheels, os.environ.get("LD_LIBRARY_PATH")])), **more}


def emulator(**settings: str) -> dict[str, str]:
    return libraries(run(BENCH.parent / "scripts" / "build-emulator").out.strip(), **settings)


def epoch_seconds(trained: Run) -> float:
    """The first epoch also loads kernels and takes memory."""
    return statistics.median(epoch.seconds for epoch in epochs(trained)[1:])


def epoch_times(graphs: Graphs) -> dict[str, Run]:
    return {
        "Hetionet, dim 500": on_gpu(graphs, "hetionet", *WIDE),
        "Synthetic, BioKG's shape, dim 500": on_gpu(graphs, synthetic(graphs, 1), *WIDE),
        "Hetionet, `--recipe paper`": on_gpu(graphs, "hetionet", "--recipe", "paper", "--epochs", "2"),
    }


def gpu(graphs: Graphs) -> None:
    """Needs a GPU, so it runs only when it is named."""
    with patch.dict(os.environ, libraries()):
        runs, whole = epoch_times(graphs), on_gpu(graphs, "hetionet")
    hetionet, _, paper = runs.values()
    theirs = json.loads(run(sys.executable, "-B", graphs.baseline_script, "cuda").out)["paper_epoch_s"]
    graphs.train("hetionet", graphs.work / "short.kgask", "--device", "cpu")
    gpu_mrr, cpu_mrr = (graphs.evaluate(graphs.work / name)["mrr"] for name in ("gpu.kgask", "short.kgask"))
    good = next((epoch.number for epoch in epochs(hetionet) if epoch.mrr >= GOOD_MRR), None)
    rows = [[f"An epoch: {name}", f"{epoch_seconds(trained):.2f} s"] for name, trained in runs.items()]
    rows += [
        ["The last of those in PyTorch", f"{theirs:.1f} s ({theirs / epoch_seconds(paper):.1f}x)"],
        [f"Epochs to a validation MRR of {GOOD_MRR}", f"{good * epoch_seconds(hetionet):.1f} s" if good else "never"],
        ["`train` with no tuning options", f"{whole.seconds:.1f} s"],
        ["Its test MRR, and the CPU's", f"{gpu_mrr:.4f}, {cpu_mrr:.4f}"],
    ]
    table([re.findall(r"on the GPU \((.*)\)", whole.log)[0], "Measured"], rows)


def gpu_host(graphs: Graphs) -> None:
    """What the host does for an epoch, while the emulator skips all that the GPU would do."""
    with patch.dict(os.environ, emulator(EMULATED_IDLE="1")):
        rows = [[name, f"{epoch_seconds(trained):.2f} s"] for name, trained in epoch_times(graphs).items()]
    table(["An epoch", "The host's share"], rows)


def gpu_emulated(graphs: Graphs) -> None:
    """The same settings on the CPU's kernels, and on the GPU's in the emulator."""

    def row(graph: str, options: str) -> list[str]:
        model, found = graphs.work / "short.kgask", []
        for device in ("cpu", "cuda"):
            graphs.train(graph, model, "--device", device, *options.split())
            found.append(
                f"{graphs.evaluate(model, '--split', 'valid', '--score', 'raw', '--device', device)['mrr']:.4f}"
            )
        return [Path(graph).name, f"`{options}`", *found]

    cases = [
        ("umls", "--dim 64 --reg 0.02 --epochs 30 --relation-prediction 1"),
        ("umls", "--dim 64 --recipe paper --epochs 15"),
        ("biokg/ddi_minerals", "--dim 256 --reg 0.017 --epochs 30"),
        ("hetionet", "--dim 32 --reg 0.03 --epochs 2"),
    ]
    with patch.dict(os.environ, emulator()):
        table(["Validation MRR", "Settings", "CPU", "Emulated GPU"], (row(*case) for case in cases))
