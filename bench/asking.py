"""Cypher and SPARQL beside real engines, enrichment on random lists, and the time of `describe`, `similar` and `paths`.

python bench/asking.py engines HETIONET_FOLDER PHENOTYPES_GRAPH_FILE
python bench/asking.py enrichment|exploring HETIONET_MODEL
"""

import argparse
import csv
import gzip
import io
import random
import statistics
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import kgask
from common import SPLITS, table
from common import kgask as command
from engines import EDGE_PROPERTIES, Engines, Record, questions

RANDOM_LISTS = 1000


def milliseconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The median, after one run that warms it up."""
    times = []
    for _ in range(1 + repeats):
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[1:])


def hetionet(folder: Path) -> tuple[list[Record], list[Record]]:
    edges: list[Record] = []
    for split in SPLITS:
        with gzip.open(folder / f"{split}.tsv.gz", "rt") as file:
            edges += csv.DictReader(file, ["head", "relation", "tail"], delimiter="\t")
    linked = {edge[end] for edge in edges for end in ("head", "tail")}
    with gzip.open(folder / "nodes.tsv.gz", "rt") as file:
        return [node for node in csv.DictReader(file, delimiter="\t") if node["id"] in linked], edges


def phenotypes(graph_file: Path) -> tuple[list[Record], list[Record]]:
    text = command("convert", graph_file, "--properties", ",".join(EDGE_PROPERTIES)).out
    [header, *rows] = csv.reader(io.StringIO(text), delimiter="\t")
    columns = ["head", "relation", "tail", *header[3:]]
    edges = [{name: value or None for name, value in zip(columns, row, strict=True)} for row in rows]
    entities = kgask.train(graph_file, dim=8, epochs=1, reg=0.01, progress=False).entities
    return [{name: entity[name] for name in ("id", "name", "kind")} for entity in entities], edges


def engines(hetionet_folder: Path, graph_file: Path) -> None:
    """Each engine is called from Python and gives all its rows. The times of a question are in milliseconds."""
    rows, ratios, ratios_with_proofs, compared = [], [], [], {"Cypher": 0, "SPARQL": 0}
    for name, read in [
        ("hetionet", partial(hetionet, hetionet_folder)),
        ("phenotypes", partial(phenotypes, graph_file)),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            loaded = Engines(*read(), Path(folder))
        for number, question in enumerate(questions(name), 1):
            for language, (own, other) in loaded.compare(question).items():
                assert own == other, f"the answers differ in {language}: {question}"
                compared[language] += 1
            values, others = question.parameters or {}, {}
            if question.cypher:
                others["Ladybug"] = milliseconds(
                    partial(loaded.ladybug.run, question.strict or question.cypher, values)
                )
            if question.sparql:
                others["Oxigraph"] = milliseconds(
                    partial(loaded.oxigraph.run, loaded.oxigraph.with_valid_iris(question.sparql))
                )
            # kgask is asked in the language of the faster engine.
            fastest = min(others, key=others.__getitem__)
            query = (question.cypher if fastest == "Ladybug" else question.sparql) or ""
            selected = milliseconds(partial(loaded.model.select, query, parameters=values))
            proved = milliseconds(partial(loaded.model.ask, query, parameters=values, known=True, top=None), 1)
            ratios.append(others[fastest] / selected)
            ratios_with_proofs.append(others[fastest] / proved)
            times = [others.get("Ladybug"), others.get("Oxigraph"), selected, ratios[-1], proved]
            rows.append([f"{name} {number}", len(own), *("" if own is None else f"{own:.2f}" for own in times)])
    table(["Question", "Rows", "Ladybug", "Oxigraph", "select", "Faster by", "ask, with a proof for each row"], rows)
    print(f"\nEqual answers: {compared}. Slower in {sum(ratio < 1 for ratio in ratios)} of {len(ratios)} questions.")
    print(f"Median ratio: {statistics.median(ratios):.1f}; with proofs, {statistics.median(ratios_with_proofs):.2f}.")


def enrichment(path: Path) -> None:
    """Lists of 40 genes, drawn evenly, or in proportion to their edges as well-studied genes are."""
    model, chance, rows = kgask.load(path), random.Random(0), []
    genes = [entity for entity in model.entities if entity["kind"] == "Gene"]
    ids, degrees = [gene["id"] for gene in genes], [gene["degree"] for gene in genes]
    for query in ["?pathway : GpPW($genes, ?pathway)", "?disease : GiG($genes, ?partner), DaG(?disease, ?partner)"]:
        for known in [True, False]:
            for weights in [None, degrees]:
                alarms, start = 0, time.perf_counter()
                for _ in range(RANDOM_LISTS):
                    lists = {"genes": chance.choices(ids, weights, k=40)}
                    test = model.ask(query, lists=lists, rank_by="enrichment", known=known, top=1, reasons=0).test
                    alarms += bool(test and test["significant"])
                each = 1000 * (time.perf_counter() - start) / RANDOM_LISTS
                drawn = "by degree" if weights else "evenly"
                rows.append(
                    [query, "known" if known else "predicted too", drawn, f"{alarms / RANDOM_LISTS:.1%}", f"{each:.0f}"]
                )
    table(["Query", "Edges", "Drawn", "Lists with some q under 0.05", "ms"], rows)


def exploring(path: Path) -> None:
    """For 200 random entities or pairs of each sort, once each."""
    model, chance, rows = kgask.load(path), random.Random(0), []
    of_kind = {
        kind: [own["id"] for own in model.entities if own["kind"] == kind] for kind in ["Compound", "Disease", "Gene"]
    }
    jobs: list[tuple[Callable[..., object], list[str]]] = [
        (job, [kind]) for job in (model.describe, model.similar) for kind in of_kind
    ]
    jobs += [(model.paths, kinds) for kinds in (["Compound", "Disease"], ["Gene", "Disease"], ["Gene", "Gene"])]
    for job, kinds in jobs:
        times = []
        for _ in range(200):
            entities = [chance.choice(of_kind[kind][at::2]) for at, kind in enumerate(kinds)]
            start = time.perf_counter()
            job(*entities)
            times.append(1000 * (time.perf_counter() - start))
        rows.append([job.__name__, " and ".join(kinds), f"{statistics.median(times):.1f}", f"{max(times):.0f}"])
    table(["Job", "Of", "Median, ms", "Slowest, ms"], rows)


if __name__ == "__main__":
    jobs: dict[str, Callable[..., None]] = {job.__name__: job for job in (engines, enrichment, exploring)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("paths", type=Path, nargs="+")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", kgask.KgaskWarning)
    jobs[arguments.job](*arguments.paths)
