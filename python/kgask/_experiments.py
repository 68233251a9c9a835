"""The audit, splits, sampled queries and studies."""

import json
import os
import pathlib
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from kgask import _inputs, _native
from kgask._cuda import Device
from kgask._inputs import GraphOptions, ManyRows, Path, Queries, Query, TableOptions, Triple
from kgask._model import METRICS, Model, load
from kgask._progress import job
from kgask._table import Summary, Table
from kgask.errors import SettingError

if TYPE_CHECKING:
    from typing_extensions import Unpack


def graph_of(graph: "Model | ManyRows", options: GraphOptions, running: _native.Job) -> _native.Graph:
    _inputs.check_names(options, GraphOptions)
    if not isinstance(graph, Model):
        return _native.Graph.read(running, _inputs.sources(graph, options))
    if options:
        raise TypeError(f"a model has its own splits and names, so it takes no {', '.join(options)}")
    return graph._native.graph()


def named(templates: str | Iterable[str] | Mapping[str, str]) -> list[str]:
    return (
        [f"{name}={text}" for name, text in templates.items()]
        if isinstance(templates, Mapping)
        else _inputs.texts(templates)
    )


class Audit(Summary):
    """Shows its findings under its table."""

    def _findings(self) -> Table:
        return Table.of(["fact", "advice"], self["findings"])

    def __repr__(self) -> str:
        return "\n".join([super().__repr__(), *(f"* {fact} {advice}" for fact, advice in self._findings().rows)])

    def _repr_html_(self) -> str:
        return super()._repr_html_() + (self._findings()._repr_html_() if self["findings"] else "")


def inspect(graph: "Model | ManyRows", **options: "Unpack[GraphOptions]") -> Summary:
    """Audits edges or a model: counts, hubs, repeats and leaks, with `findings` that say what to do.

    >>> audit = kgask.inspect([("d", "targets", "p"), ("d", "targets", "p")], test=[("d", "binds", "p")])
    >>> audit["entities"], audit["duplicates"], audit["leaks"][0]["linked_in_training"]
    (2, 1, 1)
    """
    with job(progress=False) as running:
        values = json.loads(graph_of(graph, options, running).audit())
    return Audit(
        values, Table.of(["name", "heads", "tails", "train", "valid", "test", "symmetric"], values["by_relation"])
    )


class Splits(NamedTuple):
    """The `(head, relation, tail)` of each split."""

    train: list[Triple]
    valid: list[Triple]
    test: list[Triple]

    def __repr__(self) -> str:
        return f"<kgask.Splits: {len(self.train):,} train, {len(self.valid):,} valid, {len(self.test):,} test>"


def split(
    edges: ManyRows,
    *,
    shares: Sequence[float] = (70, 10, 20),
    by: Literal["pair", "triple"] = "pair",
    relation: str | None = None,
    entities: Iterable[object] | None = None,
    seed: int = 0,
    nodes: "ManyRows | None" = None,
    symmetric: str | Iterable[str] = (),
    properties: str | Iterable[str] = "none",
    out: Path | None = None,
    force: bool = False,
    **options: "Unpack[TableOptions]",
) -> Splits:
    """Divides edges as `kgask split` does. With `out`, a folder, it writes the files too.

    >>> train, valid, test = kgask.split(edges)
    >>> round(len(test) / len(edges), 2)
    0.2
    """
    chosen = [] if entities is None else _inputs.texts(entities)
    if entities is not None and not chosen:
        raise SettingError("entities: the list is empty")
    settings = _inputs.to_json({"shares": shares, "by": by, "relation": relation, "entities": chosen, "seed": seed})
    _inputs.check_names(options, TableOptions)
    sources = _inputs.sources(edges, {"nodes": nodes, "symmetric": symmetric, "properties": properties, **options})
    with job(progress=False) as running:
        return Splits(*_native.split(running, sources, settings, None if out is None else (out, force)))


def sample(
    graph: "Model | ManyRows",
    *,
    shapes: str | Iterable[str] = (),
    templates: str | Iterable[str] | Mapping[str, str] = (),
    count: int = 300,
    split: Literal["valid", "test"] | None = None,
    max_answers: int = 1000,
    max_in_degree: int | None = None,
    forward_only: bool = False,
    seed: int = 0,
    progress: bool = False,
    **options: "Unpack[GraphOptions]",
) -> Queries:
    """Draws queries with their answers from a model, or from edges with `valid` or `test`, as `kgask sample` does.

    >>> own = {"mine": "?x : treats(?x, _), not causes(?x, _)"}
    >>> queries = kgask.sample(model, shapes=["2p"], templates=own, count=5)
    >>> list(model.evaluate(queries)["shapes"])
    ['2p', 'mine']
    """
    limits = {"max_answers": max_answers, "max_in_degree": max_in_degree, "forward_only": forward_only}
    settings = _inputs.to_json({"split": split, "count": count, "seed": seed, **limits})
    with job(progress) as running:
        sampled = graph_of(graph, options, running).sample(running, _inputs.texts(shapes), named(templates), settings)
    return Queries(Query(shape, query, *answers) for shape, query, answers in sampled)


class Study(Summary):
    """A study's `results.json`, with a row for each shape and solver."""

    def __init__(self, values: dict[str, Any], folder: Path) -> None:
        shapes = [*values["shapes"], {"name": "(mean)", "solvers": values["means"]}]
        rows = (
            {"shape": shape["name"], "solver": it["solver"], **it["all"]} for shape in shapes for it in shape["solvers"]
        )
        super().__init__(values, Table.of(["shape", "solver", *METRICS], rows))
        self.folder = pathlib.Path(folder).absolute()

    @property
    def report(self) -> pathlib.Path:
        """The HTML page."""
        return self.folder / "report.html"

    def model(self) -> Model:
        """The best model of the grid."""
        return load(self.folder / "model.kgask")


def study(
    edges: ManyRows,
    out: Path,
    *,
    name: str = "",
    preset: Literal["standard", "paper"] = "standard",
    recipe: Literal["grouped", "paper"] = "grouped",
    dim: int | Iterable[int] = (),
    reg: float | Iterable[float] = (),
    epochs: int | None = None,
    shapes: str | Iterable[str] = (),
    templates: str | Iterable[str] | Mapping[str, str] = (),
    count: int | None = None,
    by: Literal["pair", "triple"] | None = None,
    seed: int = 0,
    device: Device = "auto",
    threads: int | None = None,
    progress: bool = True,
    **options: "Unpack[GraphOptions]",
) -> Study:
    """Runs `kgask study` in the folder `out`, or goes on with the one that is there. What is not set is the preset's.

    >>> done = kgask.study(edges, folder / "study", dim=16, reg=0.03, shapes=["1p", "2i"], count=20, progress=False)
    >>> done.report.name, done.to_table().column("solver")[:4]
    ('report.html', ['exact', 'beam', 'continuous', 'frequent'])
    """
    _inputs.check_names(options, GraphOptions)
    dims, regs = (values if isinstance(values, Iterable) else [values] for values in (dim, reg))
    grid = {"recipe": recipe, "dims": dims, "regs": regs, "epochs": epochs, "device": device}
    queries = {"shapes": _inputs.texts(shapes), "templates": named(templates), "count": count}
    settings = _inputs.to_json({"name": name, "preset": preset, "by": by, "seed": seed, **grid, **queries})
    with job(progress, threads) as running:
        return Study(json.loads(_native.study(running, _inputs.sources(edges, options), settings, out)), out)


def report(studies: Iterable[Study | Path], out: Path) -> None:
    """Writes one HTML page that sets studies, or their folders, side by side."""
    listed = [studies] if isinstance(studies, Study | str | os.PathLike) else studies
    _native.report([it.folder if isinstance(it, Study) else it for it in listed], out)
