"""One graph in kgask, in Ladybug and in Oxigraph, and the same questions to all of them."""

import csv
import pathlib
import re
import urllib.parse
import zlib
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import ladybug
import pyoxigraph
import tomllib

import kgask

Row = tuple[Any, ...]
Record = dict[str, Any]

RDFS = "http://www.w3.org/2000/01/rdf-schema#"
TYPE = pyoxigraph.NamedNode("http://www.w3.org/1999/02/22-rdf-syntax-ns#type")
NODE_COLUMNS = ["id", "name", "mass", "approved"]
EDGE_PROPERTIES = ["evidence", "reference", "frequency"]


@dataclass
class Question:
    cypher: str | None = None
    strict: str | None = None
    sparql: str | None = None
    parameters: dict[str, Any] | None = None


def questions(graph: str) -> list[Question]:
    listed = tomllib.loads((pathlib.Path(__file__).parent / "languages" / f"{graph}.toml").read_text())["questions"]
    prefixed = ({"sparql": f"PREFIX rdfs: <{RDFS}> {own['sparql']}"} if "sparql" in own else {} for own in listed)
    return [Question(**own | sparql) for own, sparql in zip(listed, prefixed, strict=True)]


def with_synthetic_properties(node: Record) -> Record:
    """Both follow from the id, and a fifth of the entities lack each."""
    number = zlib.crc32(node["id"].encode())
    mass = None if number % 5 == 0 else number // 5 % 20 * 50
    return node | {"mass": mass, "approved": None if number // 100 % 5 == 0 else number // 500 % 2 == 0}


def in_order(rows: list[Row], query: str) -> list[Row]:
    return rows if "ORDER BY" in query else sorted(rows, key=repr)


class Ladybug:
    def __init__(self, nodes: list[Record], edges: list[Record], folder: pathlib.Path) -> None:
        self.connection = ladybug.Connection(
            ladybug.Database(":memory:", buffer_pool_size=2 << 30, max_db_size=1 << 33)
        )
        label = {node["id"]: node["kind"].replace(" ", "") for node in nodes}
        tables: dict[str, list[Row]] = defaultdict(list)
        for node in nodes:
            tables[label[node["id"]]].append(tuple(node[column] for column in NODE_COLUMNS))
        for name in tables:
            self.run(f"CREATE NODE TABLE {name}(id STRING PRIMARY KEY, name STRING, mass INT64, approved BOOLEAN)")
        for edge in edges:
            name = f"`{edge['relation']}`"
            if name not in tables:
                properties = ", ".join(f"{own} STRING" for own in EDGE_PROPERTIES)
                self.run(f"CREATE REL TABLE {name}(FROM {label[edge['head']]} TO {label[edge['tail']]}, {properties})")
            tables[name].append((edge["head"], edge["tail"], *map(edge.get, EDGE_PROPERTIES)))
        for name, rows in tables.items():
            with open(folder / "table.csv", "w", newline="") as file:
                csv.writer(file).writerows(rows)
            self.run(f"COPY {name} FROM '{folder}/table.csv' (header=false, auto_detect=false, escape='\"')")

    def run(self, query: str, parameters: dict[str, Any] | None = None) -> list[Row]:
        result: Any = self.connection.execute(query, parameters)
        return list(map(tuple, result.get_all()))


class Oxigraph:
    def __init__(self, nodes: list[Record], edges: list[Record]) -> None:
        self.store = pyoxigraph.Store()
        names = {node[column] for node in nodes for column in ("id", "kind")} | {edge["relation"] for edge in edges}
        iris = self.iris = {name: self.iri(name) for name in [*names, "mass", "approved"]}
        self.names = {iri: name for name, iri in iris.items()}
        quads = [pyoxigraph.Quad(iris[edge["head"]], iris[edge["relation"]], iris[edge["tail"]]) for edge in edges]
        predicates = {"name": pyoxigraph.NamedNode(RDFS + "label"), "mass": iris["mass"], "approved": iris["approved"]}
        for node in nodes:
            quads.append(pyoxigraph.Quad(iris[node["id"]], TYPE, iris[node["kind"]]))
            for column, predicate in predicates.items():
                if node[column] is not None:
                    quads.append(pyoxigraph.Quad(iris[node["id"]], predicate, pyoxigraph.Literal(node[column])))
        self.store.bulk_extend(quads)

    @staticmethod
    def iri(name: str) -> pyoxigraph.NamedNode:
        try:
            return pyoxigraph.NamedNode(name)
        except ValueError:
            return pyoxigraph.NamedNode("urn:name:" + urllib.parse.quote(name))

    def with_valid_iris(self, query: str) -> str:
        return re.sub("<([^<>\n]*)>", lambda found: str(self.iris.get(found[1], found[0])), query)

    def run(self, query: str) -> list[Row]:
        solutions: Any = self.store.query(query)
        return list(map(tuple, solutions))

    def plain(self, rows: list[Row]) -> list[Row]:
        def value(term: Any) -> Any:
            if isinstance(term, pyoxigraph.NamedNode):
                return self.names[term]
            return int(term.value) if term.datatype.value.endswith("#integer") else term.value

        return [tuple(map(value, row)) for row in rows]


class Engines:
    """`nodes` have an id, a name and a kind, and `edges` a head, a relation, a tail and maybe properties."""

    def __init__(self, nodes: list[Record], edges: list[Record], folder: pathlib.Path) -> None:
        nodes = list(map(with_synthetic_properties, nodes))
        # Known answers do not depend on how well the model is trained.
        self.model = kgask.train(edges, nodes=nodes, dim=8, epochs=1, reg=0.01, progress=False)
        self.ladybug, self.oxigraph = Ladybug(nodes, edges, folder), Oxigraph(nodes, edges)

    def compare(self, question: Question) -> dict[str, tuple[list[Row], list[Row]]]:
        """For each language that the question has: kgask's rows, and those of the other engine."""
        found = {}
        if query := question.cypher:
            own = self.model.select(query, parameters=question.parameters or {}).rows
            other = self.ladybug.run(question.strict or query, question.parameters)
            found["Cypher"] = in_order(own, query), in_order(other, query)
        if query := question.sparql:
            other = self.oxigraph.plain(self.oxigraph.run(self.oxigraph.with_valid_iris(query)))
            found["SPARQL"] = in_order(self.model.select(query).rows, query), in_order(other, query)
        return found
