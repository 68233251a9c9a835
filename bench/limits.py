"""The longest that a query takes, among some that are built to be costly. It needs the models of the part `links`."""

import json
import subprocess
import time

from common import RELEASE, Graphs, kgask, table

GRAPHS = ["hetionet", "nell995", "wn18rr"]
CHAIN = "?x : R(A, ?a), R(?a, ?b), R(?b, ?c), R(?c, ?x)"
TRIANGLE = "?x : R(?x, ?a), R(?a, ?b), R(?b, ?x)"
CASES = {
    "A square": ["?x : R(?x, ?a), R(?a, ?b), R(?b, ?c), R(?c, ?x), ?a != ?c, ?b != ?x"],
    "A triangle, all answers": [TRIANGLE, "--top", "100000"],
    "A triangle, all proofs summed": [TRIANGLE, "--rank-by", "all-proofs"],
    "A negated triangle": ["?x : R(?x, ?y), not (R(?x, ?a), R(?a, ?b), R(?b, ?x))"],
    "Four hops, all answers, 100 proofs": [CHAIN, "--top", "100000", "--proofs", "100", "--reasons", "100"],
    "The same with `!=`, by lift": [f"{CHAIN}, ?a != ?x, ?b != ?x, ?a != ?c", "--top", "100000", "--rank-by", "lift"],
    "A negated chain with no anchor": ["?x : R(?x, ?y), not (R(?x, ?a), R(?a, ?b))", "--top", "100000"],
    "The published beam, 100,000 wide": [CHAIN, "--method", "beam", "--scaling", "minmax", "--beam", "100000"],
}


def seconds(graphs: Graphs, graph: str) -> list[str]:
    """With the largest relation that stays within one kind as R, and its busiest head as A."""
    relations = json.loads(kgask("schema", graphs.model(graph), "--format", "json").out)["relations"]
    relation = max((it for it in relations if it["heads"] == it["tails"]), key=lambda it: it["edges"])
    found = []
    for query, *options in CASES.values():
        query = query.replace("R(A", "R(\0").replace("R(", f"{json.dumps(relation['name'])}(")
        query = query.replace("\0", json.dumps(relation["example"][0]))
        start = time.perf_counter()
        ended = subprocess.run([RELEASE / "kgask", "ask", graphs.model(graph), query, *options], capture_output=True)
        assert ended.returncode == 0 or b"work limit" in ended.stderr, ended.stderr
        found.append(f"{time.perf_counter() - start:.1f}")
    return found


def limits(graphs: Graphs) -> None:
    table(["Seconds", *GRAPHS], zip(CASES, *(seconds(graphs, graph) for graph in GRAPHS), strict=True))
