"""The benchmark folders of BetaE (Ren and Leskovec 2020), which most code for query answering reads.

>>> train, valid, test = kgask.split(edges)
>>> queries = kgask.sample(train, valid=valid, test=test, shapes=["2p", "pni"], count=10)
>>> kgask.betae.write(folder / "betae", train, valid=valid, test=test, test_queries=queries)
>>> benchmark = kgask.betae.read(folder / "betae")
>>> benchmark.test == test, len(benchmark.test_queries)
(True, 20)
"""

import itertools
import json
import pathlib
import pickle
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from kgask._experiments import graph_of
from kgask._inputs import GraphOptions, ManyRows, Path, Queries, Query, Triple, quote
from kgask._model import Model
from kgask._progress import job, warn
from kgask.errors import InputError, UnsupportedError

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Benchmark", "read", "write"]

SPLITS = ("train", "valid", "test")
NOT, UNION = -2, (-1,)
ONE, TWO, NOT_ONE = ("e", ("r",)), ("e", ("r", "r")), ("e", ("r", "n"))
SHAPES: dict[Any, str] = {
    ONE: "1p",
    TWO: "2p",
    ("e", ("r", "r", "r")): "3p",
    (ONE, ONE): "2i",
    (ONE, ONE, ONE): "3i",
    ((ONE, ONE), ("r",)): "ip",
    (TWO, ONE): "pi",
    (ONE, ONE, ("u",)): "2u",
    ((ONE, ONE, ("u",)), ("r",)): "up",
    (ONE, NOT_ONE): "2in",
    (ONE, ONE, NOT_ONE): "3in",
    ((ONE, NOT_ONE), ("r",)): "inp",
    (TWO, NOT_ONE): "pin",
    (("e", ("r", "r", "n")), ONE): "pni",
    ("e", ("r", "r", "r", "r")): "4p",
    (ONE, ONE, ONE, ONE): "4i",
}
# The unions again, written with negations.
DE_MORGAN = [((NOT_ONE, NOT_ONE), ("n",)), ((NOT_ONE, NOT_ONE), ("n", "r"))]
CONTAINERS = {("collections", "defaultdict"): defaultdict} | {
    ("builtins", it.__name__): it for it in (set, frozenset, list, dict)
}


@dataclass
class Benchmark:
    """The edges of each split, each in its forward direction, and the queries of the 14 standard shapes, 4p and 4i."""

    train: list[Triple] = field(repr=False)
    valid: list[Triple] = field(repr=False)
    test: list[Triple] = field(repr=False)
    valid_queries: Queries = field(repr=False)
    test_queries: Queries = field(repr=False)


class ContainersOnly(pickle.Unpickler):
    """A pickle runs code only through the callables that it is given, and these can only hold values."""

    def find_class(self, module: str, name: str) -> Any:
        if (found := CONTAINERS.get((module.replace("__builtin__", "builtins"), name))) is None:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}, and only plain containers are read")
        return found


def unpickled(path: pathlib.Path) -> Mapping[Any, Any]:
    with path.open("rb") as file:
        try:
            return dict(ContainersOnly(file).load())
        except Exception as cause:
            raise InputError(f"{path}: this is not a dictionary as BetaE pickles them: {cause}", str(path)) from None


def is_chain(part: Any) -> bool:
    """Whether it is a start and the steps from there, as opposed to branches that meet."""
    return len(part) == 2 and all(isinstance(step, int) for step in part[1]) and part[1] != UNION


def structure(part: Any) -> Any:
    if part == UNION:
        return ("u",)
    if is_chain(part):
        return "e" if isinstance(part[0], int) else structure(part[0]), tuple(
            "n" if step == NOT else "r" for step in part[1]
        )
    return tuple(map(structure, part))


@dataclass
class Reader:
    folder: pathlib.Path
    ids: Mapping[int, str]
    names: Mapping[int, str]

    def edges(self, split: str) -> list[Triple]:
        path, found = self.folder / f"{split}.txt", dict[Triple, None]()
        for line, text in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
            try:
                if text.strip():
                    head, relation, tail = map(int, text.split())
                    head, tail = (tail, head) if relation % 2 else (head, tail)
                    found[self.ids[head], self.names[relation & ~1], self.ids[tail]] = None
            except (ValueError, KeyError):
                cause = (
                    "expected the numbers of an entity, a relation and an entity that id2ent.pkl and id2rel.pkl have"
                )
                raise InputError(f"{path}, line {line}: {cause}", str(path), line) from None
        return list(found)

    def formula(self, part: Any, target: str, variables: Iterator[str]) -> str:
        if not is_chain(part):
            branches = [self.formula(branch, target, variables) for branch in part if branch != UNION]
            return f"({' or '.join(branches)})" if part[-1] == UNION else ", ".join(branches)
        start, (*earlier, step) = part
        if step == NOT:
            return f"not ({self.formula((start, tuple(earlier)), target, variables)})"
        if earlier or not isinstance(start, int):
            source = next(variables)
            before = self.formula((start, tuple(earlier)) if earlier else start, source, variables) + ", "
        else:
            source, before = quote(self.ids[start]), ""
        head, tail = (target, source) if step % 2 else (source, target)
        return f"{before}{quote(self.names[step & ~1])}({head}, {tail})"

    def queries(self, split: str) -> Queries:
        path, found = self.folder / f"{split}-queries.pkl", Queries()
        if not path.exists():
            return found
        by_structure, easy, hard = (
            unpickled(self.folder / f"{split}-{name}.pkl") for name in ("queries", "easy-answers", "hard-answers")
        )
        for key, unread in by_structure.items():
            if key not in SHAPES and key not in DE_MORGAN and unread:
                warn(f"{path}: left out the queries of the shape {key!r}, which kgask does not know")
        try:
            for key, shape in SHAPES.items():
                for query in sorted(by_structure.get(key, ())):
                    if structure(query) != key:
                        raise ValueError(query)
                    text = "?x : " + self.formula(query, "?x", (f"?v{number}" for number in itertools.count(1)))
                    found.append(
                        Query(
                            shape,
                            text,
                            *(sorted(self.ids[it] for it in answers.get(query, ())) for answers in (easy, hard)),
                        )
                    )
        except (ValueError, KeyError, TypeError, RecursionError) as cause:
            raise InputError(
                f"{path}: a query or its answers do not fit its shape or the ids: {cause!r}", str(path)
            ) from None
        return found


def read(folder: Path) -> Benchmark:
    """Reads a benchmark without running any code from its pickles.

    The De Morgan shapes, which repeat the unions, are skipped. Any other shape that is left out gives a warning.
    """
    root = pathlib.Path(folder)
    ids, names = (
        {number: str(text) for number, text in unpickled(root / file).items()} for file in ("id2ent.pkl", "id2rel.pkl")
    )
    forward = {
        number: name.removeprefix("+") for number, name in names.items() if isinstance(number, int) and number % 2 == 0
    }
    for file, labels in (("id2ent.pkl", ids), ("id2rel.pkl", forward)):
        if len(set(labels.values())) < len(labels):
            raise InputError(f"{root / file}: two numbers have the same name", str(root / file))
    reader = Reader(root, ids, forward)
    return Benchmark(
        reader.edges("train"),
        reader.edges("valid"),
        reader.edges("test"),
        reader.queries("valid"),
        reader.queries("test"),
    )


def nested(tree: dict[str, Any], entities: Mapping[str, int], relations: Mapping[str, int]) -> Any:
    if tree["type"] == "entity":
        return entities[tree["id"]]
    if tree["type"] in ("and", "or"):
        parts = [nested(part, entities, relations) for part in tree["parts"]]
        if not all(isinstance(part, tuple) and is_chain(part) for part in parts):
            raise KeyError(tree["type"])
        # BetaE has longer chains first, and then negated ones last.
        parts.sort(key=lambda part: (-sum(step != NOT for step in part[1]), NOT in part[1]))
        return (*parts, UNION) if tree["type"] == "or" else tuple(parts)
    inner = nested(tree["part" if tree["type"] == "not" else "source"], entities, relations)
    step = NOT if tree["type"] == "not" else relations["-+"[not tree["inverse"]] + tree["relation"]]
    return (inner[0], (*inner[1], step)) if isinstance(inner, tuple) and is_chain(inner) else (inner, (step,))


def write(
    folder: Path,
    graph: "Model | ManyRows",
    *,
    valid_queries: Iterable[Query] = (),
    test_queries: Iterable[Query] = (),
    **options: "Unpack[GraphOptions]",
) -> None:
    """Writes a graph and queries from `kgask.sample` to a new or empty folder.

    The training queries are all those of 1p.
    """
    root = pathlib.Path(folder)
    if root.exists() and any(root.iterdir()):
        raise FileExistsError(f"{root} is not empty")
    with job(progress=False) as running:
        native = graph_of(graph, options, running)
    splits = dict(zip(SPLITS, native.splits(), strict=True))
    entities = {entity[0]: number for number, entity in enumerate(native.entities())}
    names = sorted({edge[1] for edges in splits.values() for edge in edges})
    relations = {sign + name: number for number, (name, sign) in enumerate(itertools.product(names, "+-"))}
    pickles: dict[str, Any] = {
        "ent2id": entities,
        "rel2id": relations,
        "id2ent": dict(enumerate(entities)),
        "id2rel": dict(enumerate(relations)),
    }

    for split, queries in (("valid", valid_queries), ("test", test_queries)):
        by_structure, easy, hard = (
            pickles.setdefault(f"{split}-{name}", defaultdict(set))
            for name in ("queries", "easy-answers", "hard-answers")
        )
        for query in queries:
            try:
                key = nested(json.loads(native.tree(query.query)), entities, relations)
                SHAPES[structure(key)]
            except (KeyError, TypeError, UnsupportedError):
                raise UnsupportedError(f"this has none of BetaE's shapes: {query.query}") from None
            by_structure[structure(key)].add(key)
            # BetaE filters by the easy answers, so those that must not be ranked go there.
            easy[key], hard[key] = ({entities[it] for it in ids} for ids in (query.easy + query.filtered, query.hard))

    def numbered(split: str) -> Iterator[tuple[int, int, int]]:
        for head, name, tail in splits[split]:
            yield entities[head], relations["+" + name], entities[tail]
            yield entities[tail], relations["-" + name], entities[head]

    tails = pickles["train-answers"] = defaultdict(set)
    for head, relation, tail in numbered("train"):
        tails[head, (relation,)].add(tail)
    pickles["train-queries"] = defaultdict(set, {ONE: set(tails)})
    root.mkdir(parents=True, exist_ok=True)
    (root / "stats.txt").write_text(f"numentity: {len(entities)}\nnumrelations: {len(relations)}")
    for split in SPLITS:
        (root / f"{split}.txt").write_text(
            "".join(f"{head}\t{relation}\t{tail}\n" for head, relation, tail in numbered(split))
        )
    for name, value in pickles.items():
        (root / f"{name}.pkl").write_bytes(pickle.dumps(value, protocol=4))
