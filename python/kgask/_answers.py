"""Answers and their proofs."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeAlias, overload

from kgask import _native
from kgask._inputs import Path
from kgask._table import Table, Tabular

NO_ANSWERS = '{"answers":[],"exact":false,"calibrated":false,"known_count":0,"more_tied":0,"hubs":[],"warnings":[]}'


@dataclass(slots=True)
class Entity:
    """An entity in a proof.

    `degree` is its number of edges, and `degree_percentile` how many in a hundred of its kind have fewer. `variable` is
    the one that it is the value of. `properties` are the other columns of its row in a node file.
    """

    id: str
    name: str
    kind: str
    degree: int
    variable: str | None = None
    degree_percentile: int = 0
    properties: dict[str, Any] = field(default_factory=dict)


@dataclass(slots=True)
class Reason:
    """One type of path between the ends of a predicted edge: how many there are, and the strongest few.

    `weight` is what they add to the edge's logit. `clause` says the `pattern` in words, if the relations' names allow.
    A rule's paths all pass one entity, and `count` of the `peers` there agree with the prediction.
    """

    pattern: str
    weight: float
    count: int
    paths: list[list["Edge"]] = field(repr=False)
    clause: str | None = None
    peers: int | None = None


@dataclass(slots=True)
class Edge:
    """An edge of a proof. With `no_data`, its score is only the usual rate, because an end has no such edge at all.

    A predicted edge has the probability `by_degree` that degrees alone would give it. Its logit is `base_logit`, plus
    the weights of its `reasons`, plus the `other_weight` of those that were not asked for. If no path has weight,
    `nearest` holds the known edges that are most like it.

    A known edge has the other columns of its rows as `properties`, with a list where its rows differ. If it has several
    rows, `records` holds each.
    """

    head: Entity
    relation: str
    tail: Entity
    score: float
    known: bool
    no_data: bool
    alias: str | None = None
    by_degree: float | None = None
    reasons: list[Reason] = field(default_factory=list)
    base_logit: float | None = None
    other_weight: float | None = None
    nearest: list["Edge"] = field(default_factory=list, repr=False)
    properties: dict[str, Any] = field(default_factory=dict)
    records: list[dict[str, Any]] = field(default_factory=list, repr=False)


@dataclass(slots=True)
class Fact:
    """A comparison in a proof, or that nothing fits a variable. Its score is 0 or 1."""

    text: str
    score: float


@dataclass(slots=True)
class Operator:
    """All of its children, any of them, or the opposite of its one child, which a `note` may say more about."""

    type: Literal["and", "or", "not"]
    score: float
    children: list["Proof"]
    note: str | None = None


Proof: TypeAlias = Edge | Fact | Operator


def read_edge(node: dict[str, Any]) -> Edge:
    values: dict[str, Any] = node | {"head": Entity(**node["head"]), "tail": Entity(**node["tail"])}
    del values["type"]
    if "reasons" in node:
        values["reasons"] = list(map(read_reason, node["reasons"]))
        values["nearest"] = list(map(read_edge, node["nearest"]))
    return Edge(**values)


def read_reason(node: dict[str, Any]) -> Reason:
    paths = [list(map(read_edge, path)) for path in node["paths"]]
    return Reason(node["pattern"], node["weight"], node["count"], paths, node.get("clause"), node.get("peers"))


def read_proof(node: dict[str, Any]) -> Proof:
    if node["type"] == "edge":
        return read_edge(node)
    if node["type"] == "fact":
        return Fact(node["text"], node["score"])
    return Operator(node["type"], node["score"], list(map(read_proof, node["children"])), node.get("note"))


@dataclass(slots=True)
class Member:
    """A member of a list that reaches an answer, with the score of its best proof."""

    id: str
    name: str
    score: float


@dataclass(slots=True)
class Enrichment:
    """How many `members` of a list reach an answer, how many are `expected` to, and how many of the background do."""

    overlap: float
    expected: float
    size: float
    p: float
    q: float
    members: list[Member] = field(repr=False)


@dataclass(slots=True)
class Answer:
    """One entity that answers a query, with its proofs, best first.

    If the query has several columns, `values` has the entity of each answer variable, and `counts` each count.
    It is `known` if the query holds on the given edges alone. Answers of one `group` rest on the same predicted edge.
    `lift` is how many times likelier the predicted edges of its best proof are than degrees alone would make them.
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
    lift: float | None = None
    degree_percentile: int = 0
    properties: dict[str, Any] = field(default_factory=dict)
    values: list[Entity] = field(default_factory=list)
    counts: list[int] = field(default_factory=list)
    enrichment: Enrichment | None = None


def read_answer(node: dict[str, Any]) -> Answer:
    answer = Answer(**node)
    answer.proofs = list(map(read_proof, node["proofs"]))
    answer.values = [Entity(**value) for value in node.get("values", ())]
    if found := node.get("enrichment"):
        answer.enrichment = Enrichment(**found | {"members": [Member(**member) for member in found["members"]]})
    return answer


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
        return values | {"answers": list(map(read_answer, values["answers"]))}

    @property
    def model(self) -> str:
        """The id of the model that answered, as `Model.cite` gives it."""
        return str(self._values.get("model", ""))

    @property
    def columns(self) -> list[dict[str, Any]]:
        """What the query asks for, unless that is just one answer variable."""
        return list(self._values.get("columns", []))

    @property
    def totals(self) -> list[int]:
        """The counts of a query that has only counts, and so no answers."""
        return list(self._values.get("totals", []))

    @property
    def test(self) -> dict[str, Any] | None:
        """How the answers were tested, if they are ranked by enrichment."""
        test: dict[str, Any] | None = self._values.get("test")
        return test

    @property
    def with_narrower_terms(self) -> str | None:
        """If the query names a term of a hierarchy that has narrower ones: the query that includes those."""
        query: str | None = self._values.get("with_narrower_terms")
        return query

    @property
    def exact(self) -> bool:
        """Whether these are the true top answers: no beam, approximation or work limit came into play."""
        return bool(self._values["exact"])

    @property
    def complete_above(self) -> float | None:
        """If the work limit ended the search: no answer that scores more than this is missing."""
        floor: float | None = self._values.get("complete_above")
        return floor

    @property
    def caution(self) -> str | None:
        """Why the predictions deserve little trust, if they do."""
        text: str | None = self._values.get("caution")
        return text

    @property
    def expected(self) -> dict[str, Any] | None:
        """How many of the predicted answers should hold (`to_hold`), and the `chance_of_none`."""
        expected: dict[str, Any] | None = self._values.get("expected")
        return expected

    @property
    def hubs(self) -> list[dict[str, Any]]:
        """The entities that carry most of the list, each with the condition that leaves it out."""
        return list(self._values["hubs"])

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
        """What looks like a mistake in the query or its lists, and what the result lacks."""
        return [] if self._json.endswith('"warnings":[]}') else list(self._values["warnings"])

    def to_table(self) -> Table:
        columns, [rows] = _native.answer_rows([self._json])
        return Table(columns, rows)

    def network(self) -> Table:
        """A row for each edge of the proofs and reasons, with the `role` that it plays."""
        return Table(*_native.network_rows(self._json))

    def save(self, path: Path) -> None:
        """Writes the answers, with their query and model, as `.xlsx`, `.csv`, `.tsv` or `.parquet`."""
        _native.save_answers(path, self._json, False)

    def save_network(self, path: Path) -> None:
        """Writes the `network` as `.graphml`, or as a table in one of the formats of `save`."""
        _native.save_answers(path, self._json, True)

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
        columns, tables = _native.answer_rows([answers._json for _, answers in self._results])
        rows = (
            (*keys, *row, answers.error)
            for (keys, answers), own in zip(self._results, tables, strict=True)
            for row in ([(None,) * len(columns)] if answers.error else own)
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
