"""Answers and their proofs."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeAlias, overload

from kgask import _native
from kgask._table import Table, Tabular

NO_ANSWERS = '{"answers":[],"exact":false,"calibrated":false,"known_count":0,"more_tied":0,"hubs":[],"warnings":[]}'


@dataclass(slots=True)
class Entity:
    """An entity in a proof. `degree` is its number of edges, and `variable` the one that it is the value of."""

    id: str
    name: str
    kind: str
    degree: int
    variable: str | None = None


@dataclass(slots=True)
class Edge:
    """An edge of a proof. With `no_data`, its score is only the usual rate, because an end has no such edge at all."""

    head: Entity
    relation: str
    tail: Entity
    score: float
    known: bool
    no_data: bool


@dataclass(slots=True)
class Fact:
    """A comparison in a proof, or that nothing fits a variable. Its score is 0 or 1."""

    text: str
    score: float


@dataclass(slots=True)
class Operator:
    """All of its children, any of them, or the opposite of its one child."""

    type: Literal["and", "or", "not"]
    score: float
    children: list["Proof"]


Proof: TypeAlias = Edge | Fact | Operator


def read_proof(node: dict[str, Any]) -> Proof:
    if node["type"] == "edge":
        head, tail = Entity(**node["head"]), Entity(**node["tail"])
        return Edge(head, node["relation"], tail, node["score"], node["known"], node["no_data"])
    if node["type"] == "fact":
        return Fact(node["text"], node["score"])
    return Operator(node["type"], node["score"], list(map(read_proof, node["children"])))


@dataclass(slots=True)
class Answer:
    """One entity that answers a query, with its proofs, best first.

    It is `known` if the query holds on the given edges alone. Answers of one `group` rest on the same predicted edge.
    """

    rank: int
    id: str
    name: str
    kind: str
    degree: int
    score: float
    known: bool
    proofs: list[Proof] = field(repr=False)
    group: int | None = None
    all_proofs: float | None = None


class Answers(Tabular, Sequence[Answer]):
    """The answers to one query, best first. Printing it shows their proofs.

    In a batch, a query that failed has no answers, and its message as `error`.
    """

    def __init__(self, query: str, as_json: str, error: str | None = None) -> None:
        self.query, self._json, self.error = query, as_json, error

    def to_dict(self) -> dict[str, Any]:
        """What `kgask ask --format json` prints."""
        return dict(json.loads(self._json))

    @cached_property
    def _values(self) -> dict[str, Any]:
        values = self.to_dict()
        for answer in values["answers"]:
            answer["proofs"] = list(map(read_proof, answer["proofs"]))
        return values | {"answers": [Answer(**answer) for answer in values["answers"]]}

    @property
    def exact(self) -> bool:
        """Whether these are the true top answers: no beam, approximation or work limit came into play."""
        return bool(self._values["exact"])

    @property
    def calibrated(self) -> bool:
        """Whether scores are probabilities that were fitted to held-out edges."""
        return bool(self._values["calibrated"])

    @property
    def known_count(self) -> int:
        """How many known answers there are in all."""
        return int(self._values["known_count"])

    @property
    def more_tied(self) -> int:
        """How many answers beyond these have the score of the last."""
        return int(self._values["more_tied"])

    @property
    def warnings(self) -> list[str]:
        """What looks like a mistake in the query or its lists."""
        return [] if self._json.endswith('"warnings":[]}') else list(self._values["warnings"])

    def to_table(self) -> Table:
        return Table(*_native.answer_rows(self._json))

    def __len__(self) -> int:
        return len(self._values["answers"])

    @overload
    def __getitem__(self, at: int) -> Answer: ...
    @overload
    def __getitem__(self, at: slice) -> list[Answer]: ...
    def __getitem__(self, at: int | slice) -> Answer | list[Answer]:
        answers: list[Answer] = self._values["answers"]
        return answers[at]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Answers) and (self._json, self.error) == (other._json, other.error)

    def __repr__(self) -> str:
        return f"{self.query}\nerror: {self.error}" if self.error else _native.answers_text(self.query, self._json)

    def _repr_html_(self) -> str:
        return Table(["error"], [(self.error,)])._repr_html_() if self.error else _native.answers_html(self._json)


class Batch(Tabular, Sequence[Answers]):
    """The answers to many queries, in their order. Its rows start with what each query was for."""

    def __init__(self, key_names: Sequence[str], results: list[tuple[Sequence[str], Answers]]) -> None:
        self._key_names, self._results = key_names, results

    def to_table(self) -> Table:
        columns = Answers("", NO_ANSWERS).to_table().columns
        rows = (
            (*keys, *row, answers.error)
            for keys, answers in self._results
            for row in ([(None,) * len(columns)] if answers.error else answers.to_table().rows)
        )
        return Table([*self._key_names, *columns, "error"], rows)

    def __len__(self) -> int:
        return len(self._results)

    @overload
    def __getitem__(self, at: int) -> Answers: ...
    @overload
    def __getitem__(self, at: slice) -> "Batch": ...
    def __getitem__(self, at: int | slice) -> "Answers | Batch":
        return Batch(self._key_names, self._results[at]) if isinstance(at, slice) else self._results[at][1]

    def __repr__(self) -> str:
        return repr(self.to_table())
