"""This version beside an earlier one on queries, each with its own model. It needs the models of the part `links`."""

import gzip
import json

from common import RELEASE, Graphs, run, table

EVERY_NTH_QUERY = 10


def earlier(graphs: Graphs) -> None:
    programs = [graphs.earlier_kgask(), RELEASE / "kgask"]
    models = [graphs.work / "earlier.kgask", graphs.model("nell995")]
    run(programs[0], "train", *graphs.files("nell995"), "--out", models[0])
    queries = graphs.work / "some-queries.jsonl"
    with gzip.open(graphs.file("nell995", "test-queries"), "rt") as lines:
        queries.write_text("".join(list(lines)[::EVERY_NTH_QUERY]))
    runs = [
        run(program, "eval", model, "--queries", queries, "--format", "json")
        for program, model in zip(programs, models, strict=True)
    ]
    cells = [f"{one.seconds:.1f} s, MRR {json.loads(one.out)['mrr']:.3f}" for one in runs]
    table(["Job", "Earlier", "Now"], [["`eval --queries`, a tenth of NELL995's", *cells]])
