"""`update` beside training again: how well it predicts, how long it takes, and how much it leaves alone."""

import gzip
import json
import random
import statistics
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from common import Graphs, Run, kgask, table

Edge = tuple[str, ...]

SYMMETRIC = ["--symmetric", "CrC,DrD,GcG,GiG"]
HIDDEN_RELATIONS = ["CtD", "CcSE", "CbG"]
NEW_COMPOUND: list[Edge] = [("my compound", "CbG", gene) for gene in ("JAK1", "JAK2", "TYK2")]


def read(path: Path) -> list[Edge]:
    with gzip.open(path, "rt") as file:
        return [tuple(line.rstrip("\n").split("\t")) for line in file]


def write(graphs: Graphs, name: str, edges: Iterable[Edge]) -> Path:
    path = graphs.work / f"{name}.tsv"
    path.write_text("head\trelation\ttail\n" + "".join("\t".join(edge) + "\n" for edge in edges))
    return path


def touches(edge: Edge, entities: set[str]) -> bool:
    return edge[0] in entities or edge[2] in entities


def trained(graphs: Graphs, name: str, splits: list[list[Edge]], *options: str | Path) -> Path:
    """It is kept in the work folder, and used again."""
    model = graphs.work / f"{name}.kgask"
    if not model.exists():
        train, valid, test = (write(graphs, f"split-{at}", edges) for at, edges in enumerate(splits))
        kgask("train", train, "--valid", valid, "--test", test, *options, "--out", model)
    return model


def added_back(
    graphs: Graphs, graph: str, entities: set[str], cases: dict[str, set[Edge]], *options: str | Path
) -> None:
    """The entities' edges are test edges of the first model, so it has no vector for them. Each case hides some."""
    edges, valid = read(graphs.file(graph, "train")), read(graphs.file(graph, "valid"))
    valid = [edge for edge in valid if not touches(edge, entities)]
    own, others = ([edge for edge in edges if touches(edge, entities) == wanted] for wanted in (True, False))
    without, rows = trained(graphs, f"{graph}-without", [others, valid, own], *options), []
    for name, hidden in cases.items():
        added, updated = [edge for edge in own if edge not in hidden], graphs.work / "updated.kgask"
        seconds = kgask("update", without, "--add", write(graphs, "added", added), "--out", updated).seconds
        again = trained(graphs, f"{graph}-{name}", [others + added, valid, sorted(hidden)], *options)
        found, wanted = graphs.evaluate(updated), graphs.evaluate(again)
        assert found["count"] == wanted["count"]
        ratio = found["mrr"] / wanted["mrr"]
        rows.append(
            [name, len(added), f"{seconds:.1f} s", f"{found['mrr']:.3f}", f"{wanted['mrr']:.3f}", f"{ratio:.0%}"]
        )
    table([f"Hidden in {graph}", "Edges added", "Time", "MRR updated", "MRR trained again", "Share"], rows)


def new_compounds(graphs: Graphs) -> None:
    edges = read(graphs.file("hetionet", "train"))
    with_each = set.intersection(*({edge[0] for edge in edges if edge[1] == name} for name in HIDDEN_RELATIONS))
    compounds = set(random.Random(0).sample(sorted(with_each), 100))
    cases = {name: {edge for edge in edges if edge[0] in compounds and edge[1] == name} for name in HIDDEN_RELATIONS}
    added_back(graphs, "hetionet", compounds, cases, *SYMMETRIC, *graphs.nodes("hetionet"))


def new_words(graphs: Graphs) -> None:
    edges, chance = read(graphs.file("wn18rr", "train")), random.Random(0)
    degrees = Counter(entity for head, _, tail in edges for entity in (head, tail))
    words = set(chance.sample(sorted(entity for entity, degree in degrees.items() if degree > 1), 500))
    own = [edge for edge in edges if touches(edge, words)]
    hidden = {chance.choice([edge for edge in own if touches(edge, {word})]) for word in sorted(words)}
    added_back(graphs, "wn18rr", words, {"one-edge": hidden})


def best_drugs(graphs: Graphs, model: Path, diseases: list[str]) -> list[set[str]]:
    queries = graphs.work / "diseases.jsonl"
    queries.write_text("".join(json.dumps({"query": f'?drug : CtD(?drug, "{own}")'}) + "\n" for own in diseases))
    lines = kgask("ask", model, "--queries", queries, "--novel", "--top", "20").out.splitlines()
    return [{answer["id"] for answer in json.loads(line)["answers"]} for line in lines]


def train_without_test_edges(graphs: Graphs, model: Path) -> Run:
    train, valid = graphs.file("hetionet", "train"), graphs.file("hetionet", "valid")
    return kgask("train", train, "--valid", valid, *graphs.nodes("hetionet"), *SYMMETRIC, "--out", model)


def updates(graphs: Graphs) -> None:
    """The edges to add are test edges, which this model was not given."""
    model, updated, chance = graphs.work / "no-test.kgask", graphs.work / "updated.kgask", random.Random(0)
    training = train_without_test_edges(graphs, model).seconds
    known, unseen = read(graphs.file("hetionet", "train")), read(graphs.file("hetionet", "test"))

    rows = [["Training", f"{training:.0f} s"]]
    for name, edges in [
        ("A compound with three edges", NEW_COMPOUND),
        ("1,000 random edges", chance.sample(unseen, 1000)),
    ]:
        seconds = kgask("update", model, "--add", write(graphs, "added", edges), "--out", updated).seconds
        rows.append([name, f"{seconds:.2f} s"])
    question: list[str | Path] = ["ask", model, '?disease : CtD("Imatinib", ?disease)']
    assumed = write(graphs, "assumed", NEW_COMPOUND)
    what_if: list[str | Path] = ["ask", model, '?disease : CtD("my compound", ?disease)', "--assume", assumed]
    plain, assuming = (statistics.median(kgask(*command).seconds for _ in range(9)) for command in (question, what_if))
    rows.append(["What `--assume` with those three adds to `ask`", f"{1000 * (assuming - plain):.0f} ms"])
    table(["On Hetionet, as a whole process", "Time"], rows)

    added = write(graphs, "added", chance.sample([edge for edge in unseen if edge[1] == "DlA"], 200))
    removed = write(graphs, "removed", chance.sample([edge for edge in known if edge[1] == "CbG"], 5))
    kgask("update", model, "--add", added, "--remove", removed, "--out", updated)
    diseases = sorted({edge[2] for edge in known if edge[1] == "CtD"})
    before, after = (best_drugs(graphs, own, diseases) for own in (model, updated))
    kept = [len(old & new) for old, new in zip(before, after, strict=True)]
    print(
        f"\nOf its best 20 new drugs, a disease keeps {statistics.mean(kept):.1f} on average, and at least {min(kept)}."
    )
