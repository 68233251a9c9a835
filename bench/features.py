"""Each feature through each interface, on graphs that kgask was not tuned on, with the widest kernels and with AVX2."""

import json
import os
import statistics
from collections.abc import Callable
from pathlib import Path
from unittest import mock
from urllib.parse import quote

import kgask as package
from common import Graphs, kgask, table
from interfaces import Client, milliseconds, seconds, serving

GRAPHS = ["umls", "wn18rr", "biokg/dep_fda_exp"]
QUERIES_PER_SHAPE = 10
TRIPLES = 5000


def column(graphs: Graphs, path: Path) -> dict[str, float]:
    """Milliseconds for each feature and interface."""
    model, lines, listed = package.load(path), graphs.work / "features.jsonl", graphs.work / "features.tsv"
    sampled = kgask("sample", path, "--count", str(QUERIES_PER_SHAPE), "--no-answers")
    lines.write_text(sampled.out)
    texts = [json.loads(line)["query"] for line in sampled.out.splitlines()]
    ids, relation = model.entities.column("id"), model.relations[0]["name"]
    triples = [(ids[at * 7919 % len(ids)], relation, ids[at * 104_729 % len(ids)]) for at in range(TRIPLES)]
    listed.write_text("".join("\t".join(triple) + "\n" for triple in triples))
    names = [name[:-1] for name in ids[:: len(ids) // 20]]
    found = {"`sample`, 140 queries: command": 1e3 * sampled.seconds}

    def each(feature: str, items: list[str], **ways: Callable[[str], object]) -> None:
        for way, work in ways.items():
            times = milliseconds(work, items[::7] if way == "command" else items)
            found[f"{feature}: {way}"] = statistics.median(times)
            if feature == "A query, median" and way == "Python":
                found["A query, worst: Python"] = times[-1]

    def once(feature: str, **ways: Callable[[], object]) -> None:
        found.update({f"{feature}: {way}": 1e3 * seconds(work) for way, work in ways.items()})

    with serving(path) as (address, _):
        client = Client(address)
        each(
            "A query, median",
            texts,
            HTTP=lambda it: client.call("ask", {"query": it}),
            Python=model.ask,
            command=lambda it: kgask("ask", path, it),
        )
        client = Client(address)
        each(
            "A search, median",
            names,
            HTTP=lambda it: client.ok(f"search?text={quote(it)}"),
            Python=model.search,
            command=lambda it: kgask("search", path, it),
        )
        client = Client(address)
        once(
            f"{TRIPLES:,} scores",
            HTTP=lambda: client.ok("score", {"triples": triples}),
            Python=lambda: model.score(triples),
            command=lambda: kgask("score", path, listed),
        )
    once("140 queries", Python=lambda: model.ask_many(texts), command=lambda: kgask("ask", path, "--queries", lines))
    once("`eval --queries`", command=lambda: kgask("eval", path, "--queries", lines))
    return found


def features(graphs: Graphs) -> None:
    """Needs the model of `scale` too."""
    columns: dict[str, list[dict[str, float]]] = {}
    for graph in [*GRAPHS, "synthetic-10"]:
        for kernels in ({}, {"KGASK_KERNELS": "avx2"}):
            with mock.patch.dict(os.environ, kernels):
                path, own = graphs.work / f"{graph}.kgask", {}
                if graph in GRAPHS:
                    path = graphs.work / "short.kgask"
                    own["`train`, 5 epochs at dim 128: command"] = (
                        1e3 * graphs.train(graph, path, "--dim", "128", "--reg", "0.03", "--epochs", "5").seconds
                    )
                    own["`eval`: command"] = 1e3 * kgask("eval", path).seconds
                columns.setdefault(Path(graph).name, []).append(own | column(graphs, path))

    def cell(both: list[dict[str, float]], name: str) -> str:
        return " / ".join(f"{it[name]:,.{2 if it[name] < 10 else 0}f}" for it in both if name in it)

    rows = ([name, *(cell(both, name) for both in columns.values())] for name in next(iter(columns.values()))[0])
    table(["Milliseconds, widest kernels / AVX2", *columns], rows)
