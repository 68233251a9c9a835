"""A trained model, and what can be asked of it."""

import itertools
import json
import math
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, NoReturn, TypeAlias, overload

from kgask import _inputs, _native
from kgask._answers import NO_ANSWERS, Answers, Batch
from kgask._cuda import Device
from kgask._explored import Explored
from kgask._inputs import (
    AskOptions,
    ManyRows,
    MethodOptions,
    Path,
    Query,
    Rows,
    TableOptions,
    UpdateOptions,
    ValueOptions,
)
from kgask._parallel import SavedModel, ask_saved, in_order
from kgask._progress import job, reporting, warn
from kgask._table import Summary, Table
from kgask.errors import SettingError

if TYPE_CHECKING:
    import numpy
    from numpy.typing import NDArray
    from typing_extensions import Unpack

# A query's text, and the lists that only it has.
Task: TypeAlias = tuple[str, dict[str, list[str]]]

METRICS = ["mrr", "hits1", "hits3", "hits10", "count"]
ANSWERS_PER_CHUNK = 5000
MOST_WARNINGS = 5


def chunk_size(options: AskOptions, total: int | None, is_remote: bool) -> int:
    """Queries in one task. Other processes get smaller ones, so that all have work."""
    size = ANSWERS_PER_CHUNK // ((options.get("top", 10) or ANSWERS_PER_CHUNK) * options.get("proofs", 1))
    return min(size // 4, total // 64 if total else size) if is_remote else size


def first_warnings(show: Callable[[str], object]) -> Callable[[Iterable[str]], None]:
    """Shows each warning once, and only the first few."""
    shown = set[str]()

    def show_new(warnings: Iterable[str]) -> None:
        for warning in warnings:
            if warning not in shown and len(shown) < MOST_WARNINGS:
                shown.add(warning)
                show(warning + ("; further warnings are not shown" if len(shown) == MOST_WARNINGS else ""))

    return show_new


class Model:
    """Weights, graph, names and calibration. `train`, `load` and `from_embeddings` make one.

    A model never changes, so threads can share it. In the examples, `model` was trained on `example_graph()`.
    """

    def __init__(self, native: _native.Model, saved: SavedModel | None = None, changes: Explored | None = None) -> None:
        self._native, self._saved, self._changes = native, saved, changes

    def update(
        self,
        add: "ManyRows | None" = None,
        remove: "ManyRows | None" = None,
        *,
        progress: bool = True,
        **options: "Unpack[UpdateOptions]",
    ) -> "Model":
        """A new model with these edges added and removed, by id or by name. Its `changes` say what that did.

        >>> updated = model.update([("my compound", "targets", "JAK1"), ("my compound", "targets", "JAK2")])
        >>> updated.changes["added_entities"]
        [{'id': 'my compound', 'name': 'my compound', 'kind': 'Drug'}]
        """
        _inputs.check_names(options, UpdateOptions)
        added, removed = _inputs.sources(add, options), _inputs.many_rows("remove", remove)
        with job(progress) as running:
            native, changes = self._native.update(running, added, removed)
        return Model(native, changes=Explored(changes))

    @property
    def changes(self) -> Explored | None:
        """What the `update` did that returned this model. `training["updates"]` has the size of each, and is saved."""
        return self._changes

    def ask(self, query: str, **options: "Unpack[AskOptions]") -> Answers:
        """The best answers to a query in kgask's own language, Cypher or SPARQL, with their proofs.

        `top` is how many (the query's own limit, or else 10; `None` for all), `proofs` how many proofs for each, and
        `reasons` how many for each predicted edge (3; none in a batch). `novel` keeps only the answers that need a
        predicted edge, and `known` only the others. `lists` fills each `$name` with ids or names, and `parameters` with
        any value in Cypher. `assume` takes edges to suppose for this one question. The other options are those of
        `kgask ask`.

        >>> mine = ["prednisolone", "warfarin"]
        >>> answers = model.ask('?drug : treats(?drug, "asthma"), ?drug in $mine', lists={"mine": mine})
        >>> [(answer.name, answer.known) for answer in answers]
        [('prednisolone', True), ('warfarin', False)]
        >>> answers[0].proofs[0].relation
        'treats'
        """
        return self._ask(query, options, None)

    def explain(self, query: str, entity: str, **options: "Unpack[AskOptions]") -> Answers:
        """The one answer `entity`, with its rank among the known or the predicted answers; 0 if it is no answer.

        >>> model.explain('?drug : treats(?drug, "asthma")', "warfarin")[0].rank > 10
        True
        """
        return self._ask(query, options, str(entity))

    def select(self, query: str, **options: "Unpack[ValueOptions]") -> Table:
        """All known answers as rows, as a database would give them. An entity is given by its id.

        >>> model.select("MATCH ({name: $drug})-[:targets]->(p) RETURN count(p)", parameters={"drug": "aspirin"}).rows
        [(2,)]
        """
        columns, rows, warnings = self._native.select(query, _inputs.request_json(options, ValueOptions))
        for warning in warnings:
            warn(warning)
        return Table(columns, rows)

    def translate(self, query: str, **options: "Unpack[ValueOptions]") -> str:
        """A query in kgask's own language.

        >>> model.translate("SELECT ?p { <drug:aspirin> <targets> ?p }")
        '?p : targets("drug:aspirin", ?p)'
        """
        return self._native.translate(query, _inputs.request_json(options, ValueOptions))

    def describe(self, entity: str, *, top: int = 5) -> Explored:
        """What the graph holds about an entity, and its likeliest missing edges: `top` of each for each relation.

        >>> model.describe("aspirin")["entity"]["kind"]
        'Drug'
        """
        return Explored(self._native.describe(str(entity), top))

    def similar(self, entity: str, *, top: int = 10) -> Explored:
        """The nearest entities of the same kind, and the neighbours that they share with this one.

        >>> len(model.similar("aspirin", top=3).to_table())
        3
        """
        return Explored(self._native.similar(str(entity), top))

    def paths(self, start: str, end: str, *, top: int = 10) -> Explored:
        """The edges between two entities, and the `top` strongest types of path of two or three edges.

        >>> model.paths("imatinib", "ABL1")["edges"][0]["relation"]
        'targets'
        """
        return Explored(self._native.paths(str(start), str(end), top))

    def _ask(self, query: str, options: AskOptions, explained: str | None) -> Answers:
        answers = Answers(query, self._native.ask(query, _inputs.request_json(options), explained))
        for warning in answers.warnings:
            warn(warning)
        return answers

    @overload
    def ask_many(
        self,
        queries: Iterable[str | Query],
        *,
        out: None = None,
        executor: Executor | None = None,
        progress: bool = True,
        **options: "Unpack[AskOptions]",
    ) -> Batch: ...
    @overload
    def ask_many(
        self,
        queries: Iterable[str | Query],
        *,
        out: Path,
        executor: Executor | None = None,
        progress: bool = True,
        **options: "Unpack[AskOptions]",
    ) -> None: ...
    def ask_many(
        self,
        queries: Iterable[str | Query],
        *,
        out: Path | None = None,
        executor: Executor | None = None,
        progress: bool = True,
        **options: "Unpack[AskOptions]",
    ) -> Batch | None:
        """The answers to many queries, in order, on all cores or on the `executor`.

        With `out`, a `.parquet`, `.tsv`, `.csv` or `.xlsx` file, the rows go there and nothing is returned. A query
        that fails gives a warning and an `error`, and the rest go on.

        >>> queries = [f"?p : targets({kgask.quote(drug)}, ?p)" for drug in ["imatinib", "aspirin"]]
        >>> batch = model.ask_many(queries, top=2)
        >>> len(batch), batch.to_pandas().shape
        (2, (4, 14))
        """
        if isinstance(queries, str):
            raise TypeError("ask_many takes many queries; for one, use ask")
        tasks: Iterator[Task] = ((it.query if isinstance(it, Query) else it, {}) for it in queries)
        total = len(queries) if isinstance(queries, Sized) else None
        return self._gather(["query"], self._answer(tasks, total, executor, progress, options), out)

    @overload
    def screen(
        self,
        query: str,
        each: Mapping[str, Iterable[object]],
        *,
        out: None = None,
        executor: Executor | None = None,
        progress: bool = True,
        **options: "Unpack[AskOptions]",
    ) -> Batch: ...
    @overload
    def screen(
        self,
        query: str,
        each: Mapping[str, Iterable[object]],
        *,
        out: Path,
        executor: Executor | None = None,
        progress: bool = True,
        **options: "Unpack[AskOptions]",
    ) -> None: ...
    def screen(
        self,
        query: str,
        each: Mapping[str, Iterable[object]],
        *,
        out: Path | None = None,
        executor: Executor | None = None,
        progress: bool = True,
        **options: "Unpack[AskOptions]",
    ) -> Batch | None:
        """Asks the query once for each member of the list in `each`, or for each combination if there are several.

        With `top=None`, that is all against all. The rest is as in `ask_many`.

        >>> hits = model.screen(
        ...     "?drug : treats(?drug, $disease), ?drug in $candidates",
        ...     each={"disease": ["asthma", "depression"]},
        ...     lists={"candidates": ["sertraline", "prednisolone"]},
        ...     top=1,
        ... )
        >>> [(row["disease"], row["name"]) for row in hits.to_table()]
        [('asthma', 'prednisolone'), ('depression', 'sertraline')]
        """
        members = {name.removeprefix("$"): _inputs.texts(values) for name, values in each.items()}
        taken = Batch([], []).to_table().columns
        if not members or any(
            name in taken or not re.search(rf"\${re.escape(name)}(?![\w-])", query) for name in members
        ):
            raise SettingError(f"each: it needs the name of a $list in the query, other than {', '.join(taken)}")
        combinations = itertools.product(*members.values())
        tasks = (
            (query, {name: [value] for name, value in zip(members, values, strict=True)}) for values in combinations
        )
        total = math.prod(map(len, members.values()))
        return self._gather(list(members), self._answer(tasks, total, executor, progress, options), out)

    def _answer(
        self, tasks: Iterator[Task], total: int | None, executor: Executor | None, progress: bool, options: AskOptions
    ) -> Iterator[tuple[Sequence[str], Answers]]:
        request = _inputs.request_json(options)
        self._native.ask_many([], request)
        is_remote = executor is not None and not isinstance(executor, ThreadPoolExecutor)
        work: Callable[[list[Task]], list[tuple[bool, str]]] = (
            partial(ask_saved, self._shared(), request)
            if is_remote
            else partial(self._native.ask_many, request=request)
        )
        size = max(chunk_size(options, total, is_remote), 2 * (os.cpu_count() or 1) if executor is None else 1)
        chunks, done = iter(lambda: list(itertools.islice(tasks, size)), []), 0
        with reporting(progress) as report:
            show_new = first_warnings(lambda text: report("warning", text, 0))
            for chunk, outcomes in in_order(work, chunks, executor):
                for (query, own), (is_answered, text) in zip(chunk, outcomes, strict=True):
                    answers = Answers(query, text) if is_answered else Answers(query, NO_ANSWERS, text)
                    done += 1
                    show_new(answers.warnings if is_answered else [f"query {done} failed, and the rest go on: {text}"])
                    yield [value for (value,) in own.values()] or [query], answers
                report("progress", "answering", done / total if total else 0)

    @staticmethod
    def _gather(keys: list[str], results: Iterator[tuple[Sequence[str], Answers]], out: Path | None) -> Batch | None:
        if out is None:
            return Batch(keys, list(results))
        _native.write_answers(out, keys, ((values, answers._json, answers.error) for values, answers in results))
        return None

    def _shared(self) -> SavedModel:
        """A file with this model. Workers on this machine can read a temporary one."""
        if self._saved is None or not self._saved.is_there():
            self._folder = tempfile.TemporaryDirectory(prefix="kgask-")
            self.save(os.path.join(self._folder.name, "model.kgask"))
        assert self._saved
        return self._saved

    def score(self, triples: Rows, **options: "Unpack[TableOptions]") -> Table:
        """Each triple's `score` (1 if it is `known`, else its probability) and `raw` ComplEx score, or its `error`.

        The other columns of `triples` follow, as text.

        >>> model.score([("imatinib", "targets", "ABL1"), ("imatinib", "targets", "CFTR")]).column("known")
        [True, False]
        """
        _inputs.check_names(options, TableOptions)
        headings, as_json = self._native.score(_inputs.rows("triples", triples), _inputs.reading_json(options))
        scored = json.loads(as_json)
        if failed := [row for row in scored if row["error"]]:
            first = f"the first is in line {failed[0]['line']}: {failed[0]['error']}"
            warn(f"{len(failed)} of {len(scored)} triples have no score; {first}")
        return Table.of(headings, scored)

    def search(self, text: str, *, kind: str | None = None, top: int = 10) -> Table:
        """The entities whose name, synonym or id is most like `text`, typos and all.

        >>> model.search("imatnib")[0]["id"]
        'drug:imatinib'
        """
        return Table.of(["id", "name", "kind", "degree", "matched"], json.loads(self._native.search(text, kind, top)))

    def evaluate(
        self,
        queries: Path | Iterable[str | Query] | None = None,
        *,
        split: Literal["valid", "test"] | None = None,
        score: Literal["model", "raw"] = "model",
        sample: int | None = None,
        candidates: int | None = None,
        device: Device = "auto",
        progress: bool = True,
        **options: "Unpack[MethodOptions]",
    ) -> Summary:
        """Filtered MRR and Hits@k on held-out edges: of single edges by relation, or of `queries` by shape.

        Single edges rank by the probability that `ask` uses, or with `score="raw"` by ComplEx alone. With `sample`,
        only so many are ranked, and `sampled` has the interval of their MRR.

        >>> model.evaluate()["mrr"] > 0.5
        True
        """
        for_edges = _inputs.to_json({"split": split, "score": score, "device": device, "sample": sample})
        limit = {} if candidates is None else {"candidates": candidates}
        for_queries = _inputs.request_json(options, MethodOptions, split=split, **limit)
        _native.check_evaluation(queries is not None, for_edges, for_queries)
        with job(progress) as running:
            if queries is None:
                return Explored(self._native.evaluate_links(running, for_edges))
            file, lines = (
                (queries, []) if isinstance(queries, str | os.PathLike) else (None, list(map(query_line, queries)))
            )
            values = json.loads(self._native.evaluate_queries(running, file, "\n".join(lines), for_queries))
        rows = [{"shape": name, **metrics} for name, metrics in [*values["shapes"].items(), ("(mean)", values)]]
        return Summary(values, Table.of(["shape", *METRICS], rows))

    def evaluate_labels(
        self,
        labels: Rows,
        *,
        label_column: str | None = None,
        curves: Path | None = None,
        progress: bool = True,
        **options: "Unpack[TableOptions]",
    ) -> Explored:
        """AUROC, AUPRC and recall on triples with a column of 1 and 0, beside baselines from degrees alone.

        If all triples are true, the other unknown pairs of their relations count as false. `curves` is an SVG file to
        draw the curves in.

        >>> labels = [("tezacaftor", "targets", "CFTR", 1), ("warfarin", "targets", "CFTR", 0)]
        >>> model.evaluate_labels(labels)["auroc"]
        1.0
        """
        _inputs.check_names(options, TableOptions)
        rows, reading = _inputs.rows("labels", labels), _inputs.reading_json(options)
        with job(progress) as running:
            return Explored(self._native.evaluate_labels(running, rows, reading, label_column, curves))

    def cite(self) -> Explored:
        """How it was made: its version, settings and files, and those as a methods paragraph with its references.

        >>> "Lacroix et al. 2018" in model.cite()["paragraph"]
        True
        """
        return Explored(self._native.methods())

    def known_edges(self, *relations: str) -> Table:
        """The edges of these relations, or of all, with their properties. `train` reads such a table.

        >>> model.known_edges("targets").columns
        ['subject', 'predicate', 'object', 'subject_name', 'object_name']
        """
        return Table(*self._native.known_edges(list(relations)))

    def calibration(self, *, progress: bool = True) -> Table:
        """For each range of probabilities, the held-out edges that were promised and those that were found."""
        with job(progress) as running:
            bins = json.loads(self._native.calibration(running))
        return Table.of(["above", "up_to", "predictions", "promised", "found", "ratio"], bins)

    def save(self, path: Path) -> None:
        """Writes the model as one file, which the command opens too. It never replaces a file that is no model."""
        self._native.save(path)
        self._saved = SavedModel.at(path)

    @cached_property
    def _schema(self) -> Any:
        return json.loads(self._native.schema())

    @property
    def training(self) -> dict[str, Any]:
        """The settings that it was trained with, and its validation MRR."""
        return dict(self._schema["training"])

    @cached_property
    def relations(self) -> Table:
        """Each relation, with the kinds that it joins."""
        return Table.of(["name", "alias", "heads", "tails", "edges", "symmetric"], self._schema["relations"])

    @cached_property
    def path_types(self) -> Table:
        """For each relation, the types of path that raise its predictions, the weightiest first.

        >>> "Drug -in_class-> DrugClass <-in_class- Drug -targets-> Protein" in model.path_types.column("pattern")
        True
        """
        rows = [{"relation": own["name"], **path} for own in self._schema["relations"] for path in own["paths"]]
        return Table.of(["relation", "pattern", "weight", "unit"], rows)

    @cached_property
    def entities(self) -> Table:
        """Each entity, in the order of their ids."""
        return Table(["id", "name", "kind", "degree"], self._native.graph().entities())

    def _complex(self, numbers: bytes) -> "NDArray[numpy.complex64]":
        import numpy

        return numpy.frombuffer(numbers, numpy.complex64).reshape(-1, self.training["dim"])

    @cached_property
    def entity_embeddings(self) -> "NDArray[numpy.complex64]":
        """A read-only row for each of `entities`. A triple's raw score is `(h * r * t.conj()).sum().real`.

        >>> model.entity_embeddings.shape == (len(model.entities), model.training["dim"])
        True
        """
        return self._complex(self._native.entity_vectors())

    @cached_property
    def relation_embeddings(self) -> "NDArray[numpy.complex64]":
        """A read-only row for each of `relations`."""
        return self._complex(self._native.relation_vectors(False))

    @cached_property
    def inverse_embeddings(self) -> "NDArray[numpy.complex64]":
        """For each of `relations`, the vector that scores heads from tails."""
        return self._complex(self._native.relation_vectors(True))

    def __reduce__(self) -> NoReturn:
        raise TypeError("a model is not pickled: use save and kgask.load, or give ask_many or screen an executor")

    def __repr__(self) -> str:
        entities, training = sum(kind["entities"] for kind in self._schema["kinds"]), self.training
        mrr = f"validation MRR {training['valid_mrr']:.3f}" if training["calibrated"] else "not calibrated"
        return f"<kgask.Model: {entities:,} entities, {len(self.relations):,} relations, dim {training['dim']}, {mrr}>"


def query_line(query: str | Query) -> str:
    if isinstance(query, Query):
        return json.dumps({"query": query.query, "shape": query.shape, "filtered": query.filtered})
    return json.dumps({"query": query})


def load(path: Path) -> Model:
    """Opens a model that `Model.save` or `kgask train` wrote, and checks all of it."""
    return Model(_native.Model.load(path), SavedModel.at(path))
