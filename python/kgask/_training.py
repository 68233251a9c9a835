"""Training one model, or a grid of them."""

import itertools
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from kgask import _inputs, _native
from kgask._cuda import Device
from kgask._inputs import GraphOptions, ManyRows, Path
from kgask._model import Model, load
from kgask._parallel import SavedModel, in_order
from kgask._progress import job, reporting
from kgask._table import Table, Tabular
from kgask.errors import DivergedError, GraphError, SettingError

if TYPE_CHECKING:
    from typing_extensions import Unpack


class TrainOptions(GraphOptions, total=False):
    """What `kgask train` takes."""

    effort: Literal["quick", "standard", "thorough"]
    recipe: Literal["grouped", "paper"]
    dim: int | None
    reg: float | None
    epochs: int | None
    learning_rate: float | None
    negatives: int | None
    relation_prediction: float | None
    missing: float | None
    seed: int
    device: Device


def train(
    edges: ManyRows,
    *,
    out: Path | None = None,
    start: Model | Path | None = None,
    resume: bool = False,
    checkpoint: Path | None = None,
    threads: int | None = None,
    progress: bool = True,
    **options: "Unpack[TrainOptions]",
) -> Model:
    """Learns a model from edges. What is not set is chosen on validation edges.

    `edges`, `nodes`, `valid` and `test` each take a path, a pandas, Polars or Arrow table, or rows of tuples or
    dictionaries. Columns are found as in a file, and `columns` names those of the head, the relation and the tail. The
    other options are those of `kgask train`.
    With `out`, the model is saved there, and training keeps checkpoints to `resume` from. `start` is an earlier
    model to start from, as with `--from`.

    >>> rows = [(f"drug {n}", "binds", f"protein {n % 7 + step}") for n in range(400) for step in range(3)]
    >>> kgask.train(rows, dim=16, progress=False)
    <kgask.Model: 409 entities, 1 relations, dim 16, validation MRR ...>
    """
    _inputs.check_names(options, TrainOptions)
    if out is None and (resume or checkpoint):
        raise SettingError("resume and checkpoint need out, the model's file")
    settings = _inputs.to_json(
        {name: value for name, value in options.items() if name not in GraphOptions.__optional_keys__}
    )
    earlier = None if start is None else (start if isinstance(start, Model) else load(start))._native
    destination = None if out is None else (out, checkpoint, resume)
    with job(progress, threads) as running:
        native = _native.Model.train(running, _inputs.sources(edges, options), settings, destination, earlier)
    return Model(native, None if out is None else SavedModel.at(out))


@dataclass
class GridSearch(Tabular):
    """The `best` model by validation MRR, and a row for each of the `trials`. One that diverged has no MRR."""

    best: Model
    trials: Table

    def to_table(self) -> Table:
        return self.trials


def run_trial(edges: Any, options: Any, setting: Any) -> tuple[dict[str, Any], bytes]:
    """The model comes back as bytes, so that workers need no common folder to write to."""
    with tempfile.TemporaryDirectory(prefix="kgask-") as folder:
        try:
            model = train(edges, progress=False, **(options | setting))
        except DivergedError:
            return {}, b""
        model.save(path := os.path.join(folder, "model.kgask"))
        with open(path, "rb") as file:
            return model.training, file.read()


def portable(source: Any) -> Any:
    """Rows that can be read more than once, and from another working directory."""
    if _inputs.is_path(source):
        return os.path.abspath(source) if os.path.exists(source) else source
    if isinstance(source, list | tuple) and source and _inputs.is_path(source[0]):
        return list(map(portable, source))
    return list(source) if isinstance(source, Iterator) else source


def grid_search(
    edges: ManyRows,
    grid: Mapping[str, Iterable[Any]],
    *,
    executor: Executor | None = None,
    progress: bool = True,
    **options: "Unpack[TrainOptions]",
) -> GridSearch:
    """Trains a model for each combination of the values in `grid`, here or on the `executor`.

    Workers must be able to read any path that is given. Frames and rows are sent to them.

    >>> found = kgask.grid_search(edges, {"dim": [16, 32], "reg": [0.01, 1.0]}, epochs=10, progress=False)
    >>> len(found.trials), found.best.training["reg"]
    (4, 0.01)
    """
    _inputs.check_names({**options, **grid}, TrainOptions)
    settings = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    shared = {name: portable(value) for name, value in options.items() if name in ("nodes", "valid", "test")}
    trials, best_mrr, best = [], -1.0, b""
    with reporting(progress) as report:
        for setting, (training, model) in in_order(
            partial(run_trial, portable(edges), {**options, **shared}), settings, executor
        ):
            mrr = training.get("valid_mrr")
            trials.append((*setting.values(), training.get("epochs"), mrr))
            report("note", f"{setting}: " + ("no validation MRR" if mrr is None else f"validation MRR {mrr:.4f}"), 0)
            if mrr is not None and mrr > best_mrr:
                best_mrr, best = mrr, model
    if not best:
        raise GraphError("no model has a validation MRR: the grid is empty, all diverged, or there are too few edges")
    with tempfile.TemporaryDirectory(prefix="kgask-") as folder:
        with open(path := os.path.join(folder, "model.kgask"), "wb") as file:
            file.write(best)
        return GridSearch(load(path), Table([*grid, "best_epoch", "valid_mrr"], trials))
