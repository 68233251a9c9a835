"""What users pass in, in the forms that the engine takes."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict, cast

from kgask import _native
from kgask._table import Table, Tabular
from kgask.errors import InputError, SettingError

if TYPE_CHECKING:
    import pandas
    import polars

Path: TypeAlias = str | os.PathLike[str]
Triple: TypeAlias = tuple[str, str, str]
Rows: TypeAlias = "Path | pandas.DataFrame | polars.DataFrame | Iterable[Sequence[Any] | Mapping[str, Any]]"
ManyRows: TypeAlias = "Rows | Sequence[Rows]"


class TableOptions(TypedDict, total=False):
    """How a table of edges is read."""

    columns: Sequence[str | int] | None
    relation_name: str | None
    where: str | None


class GraphOptions(TableOptions, total=False):
    """What makes up a graph besides its edges."""

    nodes: "ManyRows | None"
    valid: "Rows | None"
    test: "Rows | None"
    symmetric: str | Iterable[str]
    properties: str | Iterable[str]


class UpdateOptions(TableOptions, total=False):
    """What makes up a change besides its edges."""

    nodes: "ManyRows | None"
    properties: str | Iterable[str]


class MethodOptions(TypedDict, total=False):
    """How queries are answered."""

    lists: Mapping[str, Iterable[object]]
    method: Literal["exact", "beam", "continuous"]
    beam: int
    t_norm: Literal["product", "godel"]
    scaling: Literal["calibrated", "raw", "sigmoid", "minmax"]


class AskOptions(MethodOptions, total=False):
    """Which answers to give."""

    top: int | None
    novel: bool
    known: bool
    proofs: int
    reasons: int
    rank_by: Literal["best-proof", "all-proofs", "lift", "enrichment"]
    background: Iterable[object] | None
    assume: "ManyRows | None"
    parameters: Mapping[str, Any]


class ValueOptions(TypedDict, total=False):
    """What the `$names` of a query stand for."""

    lists: Mapping[str, Iterable[object]]
    parameters: Mapping[str, Any]


@dataclass(slots=True)
class Query:
    """A query with the ids of its answers.

    `easy` ones follow from the earlier splits, and `hard` ones need a held-out edge. `filtered` ones need one too, but
    count neither for a solver nor against it.
    """

    shape: str
    query: str
    easy: list[str] = field(repr=False)
    hard: list[str] = field(repr=False)
    filtered: list[str] = field(default_factory=list, repr=False)


class Queries(Tabular, list[Query]):
    """A list of queries that converts to a data frame."""

    def to_table(self) -> Table:
        return Table(Query.__slots__, ((it.shape, it.query, it.easy, it.hard, it.filtered) for it in self))


def quote(text: object) -> str:
    """An id or a name as a query writes it. Use it for any text that goes into a query.

    >>> print(f"?x : treats(?x, {quote('Crohn disease')})")
    ?x : treats(?x, "Crohn disease")
    """
    return json.dumps(str(text), ensure_ascii=False)


def example_graph() -> tuple[Table, Table]:
    """The edges and the nodes of the demo: textbook pharmacology, model-written and not for clinical use."""
    edges, nodes = (
        [tuple(line.split("\t")) for line in _native.example_file(name).splitlines()]
        for name in ("edges.tsv", "nodes.tsv")
    )
    return Table(edges[0], edges[1:]), Table(nodes[0], nodes[1:])


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def texts(values: Any) -> list[str]:
    """One text is a list of one, not of its letters. Missing values are left out."""
    if isinstance(values, str | int):
        return [str(values)]
    values = values.dropna() if hasattr(values, "dropna") else values
    present = (value for value in values if value is not None and value == value)
    return [str(int(value) if isinstance(value, float) and value.is_integer() else value) for value in present]


def to_json(options: object) -> str:
    def plain(value: Any) -> Any:
        return value.tolist() if hasattr(value, "tolist") else list(value)

    try:
        return json.dumps(options, default=plain, allow_nan=False)
    except ValueError:
        raise SettingError(f"an option is NaN or infinite: {options}") from None


def check_names(options: Mapping[str, Any], allowed: Any) -> None:
    for name in options.keys() - allowed.__optional_keys__:
        raise TypeError(
            f"unexpected keyword argument {name!r}; there are {', '.join(sorted(allowed.__optional_keys__))}"
        )


def request_json(options: Mapping[str, Any], allowed: Any = AskOptions, **more: Any) -> str:
    check_names(options, allowed)
    request = {**options, **more}
    novel, known = request.pop("novel", False), request.pop("known", False)
    if novel and known:
        raise SettingError("novel and known exclude each other")
    if novel or known:
        request["filter"] = "novel" if novel else "known"
    if request.get("top", 0) is None:
        request["top"] = "all"
    if request.get("background") is not None:
        request["background"] = texts(request["background"])
    if "assume" in request:
        request["assume"] = [] if request["assume"] is None else sources(request["assume"], {}).triples()
    if "lists" in request:
        request["lists"] = {name.removeprefix("$"): texts(members) for name, members in request["lists"].items()}
    return to_json(request)


def object_json(value: Mapping[Any, Any]) -> str:
    """A dictionary in a cell, as a file would hold it."""
    return json.dumps(
        {str(key): part for key, part in value.items()},
        default=lambda part: part.tolist() if hasattr(part, "tolist") else str(part),
        ensure_ascii=False,
        skipkeys=True,
    )


def reading_json(options: Mapping[str, Any]) -> str:
    """The options that say how tables of edges are read."""
    columns = options.get("columns")
    if isinstance(columns, str):
        raise SettingError("columns: give a list, of those for the head, the relation and the tail")
    return to_json(
        {
            "columns": [] if columns is None else list(map(str, columns)),
            "relation_name": options.get("relation_name"),
            "where": options.get("where"),
            "properties": texts(options.get("properties", "all")),
        }
    )


def rows(name: str, source: Any) -> _native.Rows:
    """A path, a pandas, Polars or Arrow table, PyKEEN's triples, or rows that are tuples or dictionaries."""
    if is_path(source):
        return _native.Rows.at(source)
    if hasattr(source, "get_column"):
        names = None if source.columns[:1] in (["column_0"], ["column_1"]) else source.columns
        return _native.Rows.of_columns(name, names, source.width, lambda at: source.to_series(at).to_list())
    if hasattr(source, "iloc"):
        return pandas_rows(name, source)
    if hasattr(source, "num_columns") and hasattr(source, "schema"):
        return _native.Rows.of_columns(
            name, source.schema.names, source.num_columns, lambda at: source.column(at).to_pylist()
        )
    if isinstance(source, Mapping):
        raise InputError(f"{name}: a dictionary could hold rows or columns; make a data frame or a list of it", name)
    listed: list[Any]
    if isinstance(source, Table):
        names, listed = source.columns, source.rows
    else:
        source = getattr(source, "triples", source)
        names, listed = None, source.tolist() if hasattr(source, "tolist") else list(source)
    if listed and isinstance(listed[0], Mapping):
        records = cast(list[Mapping[str, Any]], listed)
        names = list({key: None for row in records for key in row})
        listed = [tuple(map(row.get, names)) for row in records]
    width = len(listed[0]) if listed else 0
    for line, row in enumerate(listed, 1):
        if isinstance(row, str) or len(row) != width:
            cause = (
                "this is a text, not a row"
                if isinstance(row, str)
                else f"this row has {len(row)} fields, and the first {width}"
            )
            raise InputError(f"{name}, line {line}: {cause}", name, line)
    return _native.Rows.of_columns(name, names, width, lambda at: map(itemgetter(at), listed))


def pandas_rows(name: str, frame: Any) -> _native.Rows:
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index()
    names = list(map(str, frame.columns)) if any(isinstance(column, str) for column in frame.columns) else None

    def column(at: int) -> Any:
        return frame.iloc[:, at].astype(object).to_numpy(na_value=None).tolist()

    return _native.Rows.of_columns(name, names, frame.shape[1], column)


def many_rows(name: str, source: Any) -> list[_native.Rows]:
    is_many = (
        isinstance(source, list | tuple) and source and all(is_path(it) or hasattr(it, "columns") for it in source)
    )
    return [rows(name, part) for part in (source if is_many else [] if source is None else [source])]


def sources(edges: Any, options: Mapping[str, Any]) -> _native.Sources:
    reading = reading_json(options)
    valid, test = (None if options.get(name) is None else rows(name, options[name]) for name in ("valid", "test"))
    nodes = many_rows("nodes", options.get("nodes"))
    return _native.Sources(many_rows("edges", edges), valid, test, nodes, reading, texts(options.get("symmetric", ())))
