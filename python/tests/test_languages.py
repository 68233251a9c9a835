"""Cypher and SPARQL against real engines, on small synthetic graphs with the schemas of the benchmark's."""

import random

import pytest

import kgask
from engines import Engines, questions

pytestmark = pytest.mark.filterwarnings("ignore::kgask.KgaskWarning")

# For each kind the entities that the questions name, and for each relation its kinds and its share of all pairs.
HETIONET = (
    {
        "Compound": {"Compound::DB00619": "Imatinib", "Compound::1": "Nilotinib"},
        "Disease": {"Disease::DOID:2841": "asthma", "Disease::DOID:10763": "hypertension", "Disease::1": "A Cancer"},
        "Gene": {"Gene::1956": "EGFR", "Gene::7157": "TP53", "Gene::154": "ADRB2", "Gene::1": "ADRA1A"},
        "Side Effect": {"Side Effect::C0027497": "Nausea"},
        "Anatomy": {"Anatomy::1": "lung"},
        "Pathway": {},
        "Symptom": {},
        "Pharmacologic Class": {},
    },
    {
        "CtD": ("Compound", "Disease", 0.12),
        "CpD": ("Compound", "Disease", 0.1),
        "CbG": ("Compound", "Gene", 0.25),
        "CrC": ("Compound", "Compound", 0.06),
        "CcSE": ("Compound", "Side Effect", 0.3),
        "DaG": ("Disease", "Gene", 0.2),
        "DuG": ("Disease", "Gene", 0.1),
        "DdG": ("Disease", "Gene", 0.1),
        "DrD": ("Disease", "Disease", 0.06),
        "DpS": ("Disease", "Symptom", 0.2),
        "DlA": ("Disease", "Anatomy", 0.2),
        "GiG": ("Gene", "Gene", 0.1),
        "GpPW": ("Gene", "Pathway", 0.1),
        "PCiC": ("Pharmacologic Class", "Compound", 0.1),
    },
)
PHENOTYPES = (
    {
        "Phenotype": {
            "HP:0001631": "Atrial septal defect",
            "HP:0001627": "Abnormal heart morphology",
            "HP:0001250": "Seizure",
        },
        "Gene": {"NCBIGene:7157": "TP53"},
        "Disease": {},
    },
    {
        "is_a": ("Phenotype", "Phenotype", 0.2),
        "has_phenotype": ("Disease", "Phenotype", 0.25),
        "associated_with": ("Gene", "Disease", 0.1),
        "gene_has_phenotype": ("Gene", "Phenotype", 0.2),
    },
)


def synthetic(schema, seed):
    chance, (named, relations) = random.Random(seed), schema
    nodes, ids = [], {}
    for kind, names in named.items():
        entities = [(f"{kind}::x{number}", f"{kind} {number}") for number in range(14)]
        entities[7:7] = names.items()
        nodes += [{"id": id, "name": name, "kind": kind} for id, name in entities]
        ids[kind] = [id for id, _ in entities]
    edges = []
    for relation, (heads, tails, share) in relations.items():
        for at, head in enumerate(ids[heads]):
            # A hierarchy has no cycles. Other relations have them, and loops too.
            for tail in ids[tails][at + 1 :] if relation == "is_a" else ids[tails]:
                is_linked = chance.random() < share or tail == ids[tails][(at + 2) % len(ids[tails])]
                for _ in range(is_linked * (2 if relation == "has_phenotype" else 1)):
                    properties = {
                        "evidence": chance.choice(["PCS", "TAS", "IEA"]),
                        "reference": chance.choice(["PMID:1", "OMIM:1"]),
                        "frequency": chance.choice(["HP:0040283", "1/2", None]),
                    }
                    edges.append({"head": head, "relation": relation, "tail": tail, **properties})
    linked = {edge[end] for edge in edges for end in ("head", "tail")}
    return [node for node in nodes if node["id"] in linked], edges


@pytest.mark.parametrize(("name", "schema"), [("hetionet", HETIONET), ("phenotypes", PHENOTYPES)])
def test_known_answers_equal_those_of_real_engines(name, schema, tmp_path):
    asked, answered = questions(name), set()
    for seed in range(3):
        engines = Engines(*synthetic(schema, seed), tmp_path)
        for at, question in enumerate(asked):
            for language, (own, other) in engines.compare(question).items():
                assert own == other, (language, question)
                answered |= {at} if own else set()
            for query in filter(None, [question.cypher, question.sparql]):
                check_ask_gives_what_select_does(engines.model, query, question.parameters or {})
    assert len(answered) >= len(asked) - 1


def check_ask_gives_what_select_does(model, query, parameters):
    rows = model.select(query, parameters=parameters)
    known = model.ask(query, parameters=parameters, known=True, top=None)
    assert len(known) == len(rows) or known.totals == list(rows.rows[0]), query
    assert all(answer.known and answer.score > 0 for answer in known), query
    assert not any(answer.known for answer in model.ask(query, parameters=parameters, novel=True, top=3)), query


@pytest.fixture(scope="module")
def model():
    nodes, edges = synthetic(HETIONET, 0)
    return kgask.train(edges, nodes=nodes, dim=8, epochs=1, progress=False)


@pytest.mark.parametrize(
    ("query", "construct"),
    [
        ("MATCH (c) OPTIONAL MATCH (c)-[:CtD]->(d) RETURN c", "OPTIONAL MATCH"),
        ("MATCH (c)-[:CtD]->(d) WITH c RETURN c", "WITH"),
        ("UNWIND [1] AS x RETURN x", "UNWIND"),
        ("MATCH (c) DETACH DELETE c", "DETACH"),
        ("MATCH p = shortestPath((c)-[*]-(d)) RETURN p", "shortestPath"),
        ("MATCH (c)-[:CtD]->(d) RETURN collect(c)", "collect"),
        ("MATCH (c)-[:CtD]->(d) WHERE c.name < d.name RETURN c", "a comparison"),
        ("MATCH (c)-[r:CtD]->(d) WHERE r.evidence = 'TAS' OR d.name = 'asthma' RETURN c", "a condition on an edge"),
        ("MATCH (c)-[r:CtD]->(d) RETURN r.evidence", "a property of an edge"),
        ("MATCH (a)-[:GiG*]->(b)-[:GiG]->(c) RETURN a", "variable length beside another"),
        ("MATCH (a)-[:GiG]-(b) RETURN a, count(*)", "without DISTINCT"),
        ("MATCH (a)-[:GiG]-(b) RETURN DISTINCT a.kind", "grouping by a.kind"),
        ("SELECT ?c { ?c <CtD> ?d OPTIONAL { ?c <CbG> ?g } }", "OPTIONAL"),
        ("SELECT ?c { ?c ?p ?d }", "a variable as a predicate"),
        ("SELECT ?g { { ?c <CtD> ?d } UNION { ?c <CbG> ?g } }", r"\?g where it may have no value"),
        ("SELECT ?c { ?c <CtD> ?d { ?c <CbG> ?g FILTER(?d != ?g) } }", r"\?d where it may have no value"),
        ("SELECT ?c { ?c <CtD> ?d } GROUP BY ?c HAVING(COUNT(*) > 1)", "HAVING"),
        ("SELECT ?c { { SELECT ?c { ?c <CtD> ?d } } }", "a subquery"),
        ("SELECT (COUNT(*) AS ?n) { ?c <CtD>|<CpD> ?d }", "without DISTINCT"),
        ("SELECT ?c { SERVICE <http://example.org/> { ?c <CtD> ?d } }", "SERVICE"),
        ("ASK { ?c <CtD> ?d }", "ASK"),
    ],
)
def test_what_is_outside_the_subset_is_named(model, query, construct):
    with pytest.raises(kgask.QueryError, match=f"{construct}.* is outside the part of"):
        model.select(query)


@pytest.mark.parametrize(
    "query",
    [
        "MATCH (c) WHERE " + "(" * 5000 + "true" + ")" * 5000 + " RETURN c",
        "MATCH (c) WHERE " + "NOT " * 50_000 + "true RETURN c",
        "SELECT ?c " + "{" * 5000 + "}" * 5000,
        "SELECT ?c { ?c <CtD> ?d FILTER(" + "!" * 50_000 + "true) }",
        "SELECT ?c { " + " UNION ".join(["{ ?c <CtD> ?d }"] * 20_000) + " }",
        "SELECT ?c { ?c <CtD> ?d FILTER(1<" + "(" * 5000 + "1>2" + ")" * 5000 + ") }",
    ],
    ids=lambda query: query[:40],
)
def test_a_query_that_is_too_deep_is_refused_before_it_is_parsed(model, query):
    with pytest.raises(kgask.QueryError, match="more than"):
        model.select(query)


def test_a_parameter_stays_a_value(model):
    text = 'x"), CtD(?c, ?d) or ?c.name != ("\\'
    assert not model.select("MATCH (c {name: $name}) RETURN c", parameters={"name": text})
