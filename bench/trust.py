"""How far predictions can be trusted: on outside labels, and beside the number that is expected to hold."""

import json
import random
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from common import SPLITS, Graphs, kgask, table
from updating import SYMMETRIC, read, train_without_test_edges

LISTS_PER_RELATION = 300


def whole_model(graphs: Graphs) -> Path:
    model, splits = graphs.work / "whole.kgask", [graphs.file("hetionet", split) for split in SPLITS]
    if not model.exists():
        kgask("train", *splits, *graphs.nodes("hetionet"), *SYMMETRIC, "--out", model)
    return model


def outside_labels(graphs: Graphs) -> None:
    model, rows = whole_model(graphs), []
    for labels in ("drugcentral", "trials"):
        measured = kgask("eval", model, "--labels", graphs.file("rephetio", labels), "--format", "json")
        result = json.loads(measured.out)
        for name, own in {"model": result, **result["baselines"]}.items():
            figures = ["{:.3f} ({:.3f}–{:.3f})".format(own[it], *own["intervals"][it]) for it in ("auroc", "auprc")]
            rows.append([labels, name, *figures, f"{own['recall_at']['1000']:.3f}", f"{measured.seconds:.2f} s"])
    table(["Labels", "Score", "AUROC", "AUPRC", "Recall at 1,000", "Time"], rows)


def lists(graphs: Graphs, model: Path, queries: Iterable[str], *options: str) -> list[Any]:
    path = graphs.work / "lists.jsonl"
    path.write_text("".join(json.dumps({"query": query}) + "\n" for query in queries))
    return [json.loads(line) for line in kgask("ask", model, "--queries", path, *options).out.splitlines()]


def expected_hits(graphs: Graphs) -> None:
    """The model was not given the test edges, a fifth of all, which is the share that it assumes to be missing.

    Lists are drawn without a look at those edges. An answer holds if it is known to a model that has them too.
    """
    model, whole, chance = graphs.work / "no-test.kgask", whole_model(graphs), random.Random(0)
    if not model.exists():
        train_without_test_edges(graphs, model)
    ends: dict[str, list[set[str]]] = defaultdict(lambda: [set(), set()])
    for head, relation, tail in read(graphs.file("hetionet", "train")):
        ends[relation][0].add(head)
        ends[relation][1].add(tail)

    def drawn(relation: str, end: int, template: str) -> list[str]:
        entities = sorted(ends[relation][end])
        return [template % json.dumps(it) for it in chance.sample(entities, min(LISTS_PER_RELATION, len(entities)))]

    queries = {
        name: drawn(name, 0, f"?x : {name}(%s, ?x)") + drawn(name, 1, f"?x : {name}(?x, %s)") for name in sorted(ends)
    }
    queries["All of those"] = [query for own in queries.values() for query in own]
    queries["Drugs that bind a gene of a disease"] = drawn("DaG", 0, "?x : DaG(%s, ?g), CbG(?x, ?g)")
    queries["Pathways of a drug's targets"] = drawn("CbG", 0, "?x : CbG(%s, ?g), GpPW(?g, ?x)")
    rows = []
    for name, own in queries.items():
        predicted = [it for it in lists(graphs, model, own, "--novel", "--top", "20") if "expected" in it]
        among = (
            f"{it['query']}, ?x in {{{', '.join(json.dumps(a['id']) for a in it['answers'])}}}" for it in predicted
        )
        found = sum(it["known_count"] for it in lists(graphs, whole, among, "--known", "--top", "1"))
        expected = sum(it["expected"]["to_hold"] for it in predicted)
        rows.append([name, len(predicted), f"{expected:.0f}", found, f"{found / expected:.2f}"])
    table(["Top 20 predictions of", "Lists", "Expected to hold", "Found", "Ratio"], rows)
