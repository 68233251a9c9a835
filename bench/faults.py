"""Kills training and updates at random moments, and checks that nothing is lost."""

import random
import shutil
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

from common import RELEASE, Graphs, kgask


def kills(graphs: Graphs, count: int = 200) -> None:
    """Half of the kills follow a Ctrl-C closely, so that they fall into the writing of a checkpoint or a model."""
    folder, draw = graphs.work / "kills", random.Random(0)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    model, checkpoint = folder / "model", folder / "checkpoint"
    train = ["train", *graphs.files("umls"), "--dim", "1024", "--reg", "0.01", "--epochs", "12", "--out", model]
    kgask(*train, "--seed", "1")
    older, length = model.read_bytes(), kgask(*train).seconds
    unbroken, outcomes = model.read_bytes(), Counter[str]()
    for _ in range(count):
        model.write_bytes(older)
        checkpoint.unlink(missing_ok=True)
        with subprocess.Popen(
            [RELEASE / "kgask", *train, "--checkpoint", checkpoint],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as process:
            time.sleep(draw.uniform(0, length))
            if draw.random() < 0.5:
                process.send_signal(signal.SIGINT)
                time.sleep(draw.uniform(0, 0.06))
            process.kill()
        assert model.read_bytes() in (older, unbroken), "the model is damaged"
        outcomes["left a checkpoint"] += checkpoint.exists()
        outcomes["fell into the writing of a file"] += any(folder.glob(".kgask-*"))
        outcomes["came after the new model"] += model.read_bytes() == unbroken
        if (folder / "model.partial").exists():
            kgask("schema", folder / "model.partial")
        kgask(*train, "--checkpoint", checkpoint, "--resume")
        assert model.read_bytes() == unbroken, "resuming gave another model"
        for empty in folder.glob(".kgask-*"):
            assert empty.stat().st_size == 0, "a half-written file stayed"
            empty.unlink()
    print(f"\n{count} kills lost nothing, and each run resumed to the same bytes. Of them: {dict(outcomes)}")


def update_kills(graphs: Graphs, count: int = 200) -> None:
    """Each update replaces the model that it reads, which is the case with most to lose."""
    folder, draw = graphs.work / "kills", random.Random(0)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    model, added = folder / "model", folder / "added.tsv"
    graphs.train("umls", model, "--dim", "1024", "--reg", "0.01", "--epochs", "2")
    added.write_text("head\trelation\ttail\nnewcomer\tisa\tentity\n")
    update: list[str | Path] = ["update", model, "--add", added, "--out", model]
    older, length = model.read_bytes(), kgask(*update).seconds
    updated, outcomes = model.read_bytes(), Counter[str]()
    for _ in range(count):
        model.write_bytes(older)
        quiet = subprocess.DEVNULL
        with subprocess.Popen([RELEASE / "kgask", *update], stdout=quiet, stderr=quiet) as process:
            time.sleep(draw.uniform(0, 1.2 * length))
            process.kill()
        assert model.read_bytes() in (older, updated), "the model is damaged"
        outcomes["came after the new model"] += model.read_bytes() == updated
        outcomes["fell into the writing of a file"] += any(folder.glob(".kgask-*"))
        for unfinished in folder.glob(".kgask-*"):
            unfinished.unlink()
    print(f"\n{count} kills of `update` lost nothing. Of them: {dict(outcomes)}")
