"""How far two seeds agree on a disease's best new drugs, in the clinical relations of Hetionet."""

import json
import statistics

from common import SPLITS, Graphs, kgask, table

CLINICAL = {"CbG", "CcSE", "CpD", "CrC", "CtD", "DaG", "DpS", "DrD", "PCiC"}
TOP = 20


def steady(graphs: Graphs) -> None:
    all_edges = kgask("convert", *(graphs.file("hetionet", split) for split in SPLITS)).out.splitlines()
    edges = [edge for edge in (line.split("\t") for line in all_edges) if edge[1] in CLINICAL]
    given, queries, model = (graphs.work / name for name in ("given.tsv", "some-queries.jsonl", "clinical.kgask"))
    given.write_text("".join("\t".join(edge) + "\n" for edge in edges))
    treated = sorted({tail for _, relation, tail in edges if relation == "CtD"})
    queries.write_text("".join(json.dumps({"query": f'?c : CtD(?c, "{disease}")'}) + "\n" for disease in treated))

    def best_drugs(seed: int) -> list[set[str]]:
        options = ["--symmetric", "CrC,DrD", "--dim", "64", "--seed", str(seed)]
        kgask("train", given, *graphs.nodes("hetionet"), *options, "--out", model)
        lines = kgask("ask", model, "--queries", queries, "--novel", "--top", str(TOP)).out.splitlines()
        return [{answer["id"] for answer in json.loads(line)["answers"]} for line in lines]

    shared = [len(first & second) for first, second in zip(best_drugs(0), best_drugs(1), strict=True)]
    table(["Treated diseases", f"Shared of the top {TOP}"], [[len(treated), f"{statistics.mean(shared):.1f}"]])
