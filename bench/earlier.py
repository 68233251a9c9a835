"""This version beside an earlier one, each with its own default model. It needs the models of the part `links`."""

import gzip
import json

from common import RELEASE, Graphs, run, table

EVERY_NTH_QUERY = 10


def earlier(graphs: Graphs) -> None:
    assert graphs.earlier_program, "give --earlier"
    programs, rows = [graphs.earlier_program, RELEASE / "kgask"], []
    models = [graphs.work / "earlier.kgask", graphs.work / "short.kgask"]
    runs = [
        run(program, "train", *graphs.files("hetionet"), "--out", model)
        for program, model in zip(programs, models, strict=True)
    ]
    rows.append(["`train`, Hetionet", *(f"{one.seconds:.0f} s, {one.megabytes:.0f} MB" for one in runs)])

    run(programs[0], "train", *graphs.files("nell995"), "--out", models[0])
    queries = graphs.work / "some-queries.jsonl"
    with gzip.open(graphs.file("nell995", "test-queries"), "rt") as lines:
        queries.write_text("".join(list(lines)[::EVERY_NTH_QUERY]))
    runs = [
        run(program, "eval", model, "--queries", queries, "--format", "json")
        for program, model in zip(programs, [models[0], graphs.model("nell995")], strict=True)
    ]
    cells = [f"{one.seconds:.1f} s, MRR {json.loads(one.out)['mrr']:.3f}" for one in runs]
    rows.append(["`eval --queries`, a tenth of NELL995's", *cells])
    table(["Job", "Earlier", "Now"], rows)
