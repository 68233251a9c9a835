"""What all benchmarks share: running and timing a process, finding a graph's files, and printing a table."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BENCH = Path(__file__).resolve().parent
RELEASE = BENCH.parent / "target" / "release"
SPLITS = ["train", "valid", "test"]


@dataclass
class Run:
    out: str
    log: str
    seconds: float
    megabytes: float


def run(*command: str | Path) -> Run:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=out, stderr=log).pid, 0)
        seconds = time.perf_counter() - start
        out.seek(0)
        log.seek(0)
        if status != 0:
            sys.exit(f"{command} failed:\n{log.read()}")
        return Run(out.read(), log.read(), seconds, usage.ru_maxrss / 1024)


def kgask(*arguments: str | Path) -> Run:
    return run(RELEASE / "kgask", *arguments)


@dataclass
class Epoch:
    number: int
    mrr: float
    seconds: float
    million_scores: float


def epochs(trained: Run) -> list[Epoch]:
    """Those that `train` validated."""
    lines = re.findall(r"epoch (\d+): validation MRR ([\d.]+) \(([\d.]+) s, ([\d.]+) M scores", trained.log)
    return [Epoch(int(number), *map(float, figures)) for number, *figures in lines]


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print("\n| " + " | ".join(headings) + " |\n" + "|---" * len(headings) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


@dataclass
class Graphs:
    """A folder with a folder of splits for each graph, a place for models, and the script that times PyTorch."""

    data: Path
    work: Path
    baseline_script: Path
    earlier_program: Path | None = None

    def file(self, graph: str, stem: str) -> Path:
        return next((self.data / graph).glob(f"{stem}.*"))

    def earlier_kgask(self) -> Path:
        assert self.earlier_program, "give --earlier"
        return self.earlier_program

    def model(self, graph: str) -> Path:
        return self.work / f"{Path(graph).name}.kgask"

    def nodes(self, graph: str) -> list[str | Path]:
        return [part for nodes in (self.data / graph).glob("nodes.*") for part in ("--nodes", nodes)]

    def files(self, graph: str) -> list[str | Path]:
        train, valid, test = (self.file(graph, split) for split in SPLITS)
        return [train, "--valid", valid, "--test", test, *self.nodes(graph)]

    def train(self, graph: str, out: Path, *options: str) -> Run:
        return kgask("train", *self.files(graph), "--out", out, "--format", "json", *options)

    def evaluate(self, model: Path, *options: str | Path) -> Any:
        return json.loads(kgask("eval", model, "--format", "json", *options).out)
