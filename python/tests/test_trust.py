"""Measures on outside labels against scikit-learn's, and saved results in the libraries that read them."""

import csv
import hashlib
import io
import itertools
import json
import random
import subprocess
import sys
from xml.etree import ElementTree

import networkx
import openpyxl
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

import kgask

ODD_NAMES = ["SEPT9", "1-Mar", "=1+1", "007", "1e5", 'a<b & "c"', "β-catenin", "-x", "_x0041_"]
QUERY = '?drug : targets(?drug, ?p), associated_with(?p, "cystic fibrosis")'


def command(*arguments, **more):
    return subprocess.run(
        [sys.executable, "-m", "kgask", *map(str, arguments)], capture_output=True, check=True, **more
    )


def ids(model, kind):
    return [row["id"] for row in model.entities if row["kind"] == kind]


def assert_equals_scikit_learn(result, truths, scores):
    assert result["auroc"] == pytest.approx(roc_auc_score(truths, scores), abs=1e-12)
    assert result["auprc"] == pytest.approx(average_precision_score(truths, scores), abs=1e-12)
    for metric in ("auroc", "auprc"):
        low, high = result["intervals"][metric]
        assert low <= result[metric] <= high and low < high


def test_metrics_and_baselines_equal_scikit_learns_with_ties_and_known_pairs(model):
    chance = random.Random(0)
    # No drug can target a disease, so those pairs tie at 0.
    pairs = itertools.product(ids(model, "Drug"), ids(model, "Protein") + ids(model, "Disease"))
    labels = [(head, "targets", tail, int(chance.random() < 0.1)) for head, tail in chance.sample(list(pairs), 3000)]
    result = model.evaluate_labels([*labels, labels[0], ("no such drug", "targets", "CFTR", 1)])

    scored = model.score([row[:3] for row in labels])
    unknown = [(label, row["score"]) for label, row in zip(labels, scored, strict=True) if not row["known"]]
    truths = [label[3] for label, _ in unknown]
    assert (result["positives"], result["negatives"]) == (sum(truths), len(truths) - sum(truths))
    assert sum(result["known"].values()) == len(labels) - len(unknown) > 0
    assert result["unmatched"] == {"positives": 1, "negatives": 0}
    assert_equals_scikit_learn(result, truths, [score for _, score in unknown])
    degree = {row["id"]: row["degree"] for row in model.entities}
    products = [degree[label[0]] * degree[label[2]] for label, _ in unknown]
    assert_equals_scikit_learn(result["baselines"]["total_degree"], truths, products)


def test_positives_alone_are_set_against_all_other_unknown_pairs(model, tmp_path):
    pairs = [(head, "treats", tail) for head, tail in itertools.product(ids(model, "Drug"), ids(model, "Disease"))]
    unknown = [(pair, row["score"]) for pair, row in zip(pairs, model.score(pairs), strict=True) if not row["known"]]
    positives = {pair for pair, _ in random.Random(0).sample(unknown, 60)}
    result = model.evaluate_labels(sorted(positives), curves=tmp_path / "curves.svg")
    assert result["positives_only"] and result["negatives"] == len(unknown) - 60
    assert_equals_scikit_learn(result, [pair in positives for pair, _ in unknown], [score for _, score in unknown])
    assert len(ElementTree.parse(tmp_path / "curves.svg").findall(".//{*}polyline")) == 8


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "head,relation,tail,label\nwarfarin,targets,CFTR,1\naspirin,targets,CFTR,0\nimatinib,targets,CFTR,2\n",
            "line 4",
        ),
        ("head,relation,tail,label\nwarfarin,targets,CFTR,1\nwarfarin,targets,CFTR,0\n", "line 3: line 2 .* opposite"),
        ("head,relation,tail,trial,approved\nwarfarin,targets,CFTR,1,0\n", "name the label column"),
        ("head,relation,tail\nimatinib,targets,ABL1\n", "no positive can be scored: the graph already holds 1"),
        ("head,relation,tail\nwarfarin,target,CFTR\n", "line 2"),
    ],
)
def test_labels_that_cannot_be_used_name_the_cause(model, tmp_path, text, cause):
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(kgask.InputError, match=cause):
        model.evaluate_labels(tmp_path / "labels.csv")


def test_labels_may_be_written_as_numpy_writes_numbers(model, tmp_path):
    (tmp_path / "labels.csv").write_text(f"tezacaftor,targets,CFTR,{1:.18e}\nwarfarin,targets,CFTR,{0:.18e}\n")
    result = model.evaluate_labels(tmp_path / "labels.csv")
    assert (result["positives"], result["negatives"]) == (1, 1)


def test_the_baseline_of_single_edges_is_the_order_of_degrees():
    edges, nodes = kgask.example_graph()
    splits = kgask.split(edges)
    model = kgask.train(
        splits.train, valid=splits.valid, test=splits.test, nodes=nodes, dim=16, epochs=2, progress=False
    )
    train, all_edges = splits.train, {*splits.train, *splits.valid, *splits.test}
    total = {entity: sum(edge[0::2].count(entity) for edge in train) for entity in model.entities.column("id")}
    reciprocals = []
    for edge in (edge for edge in splits.test if edge[1] == "treats"):
        for end, kind in ((0, "Drug"), (2, "Disease")):
            merit = {
                it: (sum(own[1] == "treats" and own[end] == it for own in train), total[it]) for it in ids(model, kind)
            }
            rivals = [merit[it] for it in merit if (*edge[:end], it, *edge[end + 1 :]) not in all_edges]
            own = merit[edge[end]]
            reciprocals.append(1 / (1 + sum(it > own for it in rivals) + rivals.count(own) / 2))
    treats = model.evaluate()["relations"]["treats"]
    assert treats["by_degree"]["mrr"] == pytest.approx(sum(reciprocals) / len(reciprocals))
    assert treats["few_edges"] == (treats["count"] < 50)
    assert treats["intervals"]["mrr"][0] < treats["mrr"] < treats["intervals"]["mrr"][1]


def test_a_default_model_has_a_calibration(model):
    bins = model.calibration()
    assert 0.5 < sum(bins.column("found")) / sum(bins.column("promised")) < 2


def test_answers_that_rest_on_one_edge_fail_together(model):
    alone = model.ask('?drug : treats(?drug, "asthma")', novel=True)
    assert alone.expected["to_hold"] == pytest.approx(sum(answer.score for answer in alone))
    assert alone.expected["text"] in repr(alone) and "20%" in alone.expected["text"]
    grouped = model.ask('?drug : in_class(?drug, ?class), in_class("warfarin", ?class)', novel=True, top=20)
    fails = {answer.group or -answer.rank: 1 - answer.score for answer in grouped}
    assert len(fails) < len(grouped)
    none = 1.0
    for chance in fails.values():
        none *= chance
    assert grouped.expected["chance_of_none"] == pytest.approx(none, abs=1e-6)
    assert model.ask('?drug : treats(?drug, "asthma")', novel=True, t_norm="godel").expected is None


@pytest.fixture(scope="module")
def odd_model():
    edges, nodes = kgask.example_graph()
    more = [(name, "targets", "protein:CFTR", f"in {name}") for name in ODD_NAMES]
    edges = kgask.Table([*edges.columns, "source"], [(*edge, "") for edge in edges.rows] + more)
    nodes = kgask.Table(nodes.columns, nodes.rows + [(name, name, "Drug", "") for name in ODD_NAMES])
    return kgask.train(edges, nodes=nodes, dim=32, progress=False)


def test_networkx_reads_the_network_with_every_name(odd_model, tmp_path):
    answers = odd_model.ask(QUERY + ', not causes(?drug, "nausea")', top=40)
    answers.save_network(tmp_path / "network.graphml")
    graph, table = networkx.read_graphml(tmp_path / "network.graphml"), answers.network()
    assert {graph.nodes[name]["name"] for name in ODD_NAMES} == set(ODD_NAMES)
    assert (graph.graph["query"], graph.graph["model"]) == (answers.query, odd_model.cite()["model"])
    found = sorted((head, own["interaction"], tail, own["role"]) for head, tail, own in graph.edges(data=True))
    assert found == [(row["source"], row["interaction"], row["target"], row["role"]) for row in table]
    assert {"proof", "reason", "against"} <= {role for roles in table.column("role") for role in roles.split("|")}
    assert {f"in {name}" for name in ODD_NAMES} <= set(table.column("property_source"))


def test_openpyxl_reads_the_workbooks_with_every_name(odd_model, tmp_path):
    odd_model.save(tmp_path / "odd.kgask")
    command("ask", tmp_path / "odd.kgask", QUERY, "--top", "30", "--out", tmp_path / "answers.xlsx")
    book = openpyxl.load_workbook(tmp_path / "answers.xlsx")
    assert book.sheetnames == ["Answers", "Edges", "Nodes", "About"]
    assert dict(book["About"].values)["query"] == QUERY
    piped = openpyxl.load_workbook(
        io.BytesIO(command("export", tmp_path / "odd.kgask", "nodes", "--format", "xlsx").stdout)
    )
    for sheet in (book["Answers"], book["Nodes"], piped.active):
        cells = next(column for column in sheet.columns if column[0].value == "name")
        assert set(ODD_NAMES) <= {cell.value for cell in cells if cell.data_type == "s"}


def test_known_edges_come_back_out_as_they_went_in(odd_model, tmp_path):
    odd_model.save(tmp_path / "odd.kgask")
    for what in ("known", "nodes"):
        (tmp_path / f"{what}.xlsx").write_bytes(
            command("export", tmp_path / "odd.kgask", what, "--format", "xlsx").stdout
        )
    again = kgask.train(tmp_path / "known.xlsx", nodes=tmp_path / "nodes.xlsx", dim=32, progress=False)
    assert again.known_edges() == odd_model.known_edges() and again.entities == odd_model.entities
    assert len(again.known_edges()) == sum(odd_model.relations.column("edges"))


def test_a_model_names_its_inputs_and_results_name_their_model(tmp_path):
    text = "".join("\t".join(edge) + "\n" for edge in kgask.example_graph()[0].rows).encode()
    (tmp_path / "edges.tsv").write_bytes(text)
    (tmp_path / "more.tsv").write_text("head\trelation\ttail\nmine\ttargets\tprotein:CFTR\n")
    cited = []
    for source in (tmp_path / "edges.tsv", "-"):
        command("train", source, "--dim", "16", "--epochs", "2", "--out", "first.kgask", input=text)
        cited.append(json.loads(command("cite", "first.kgask", "--format", "json").stdout))
    sha256 = hashlib.sha256(text).hexdigest()
    assert [own["inputs"] for own in cited] == [
        [{"name": name, "role": "edges", "sha256": sha256}] for name in ("edges.tsv", "standard input")
    ]
    assert cited[0]["model"] == cited[1]["model"] and cited[0]["version"] == kgask.__version__

    command("update", "first.kgask", "--add", "more.tsv", "--out", "second.kgask")
    second = kgask.load("second.kgask").cite()
    assert second["model"] != cited[0]["model"] and sha256 in second["paragraph"] and "more.tsv" in second["paragraph"]
    query = '?p : targets("mine", ?p)'
    rows = csv.DictReader(io.StringIO(command("ask", "second.kgask", query, "--format", "csv").stdout.decode()))
    assert {(row["query"], row["model"]) for row in rows} == {(query, second["model"])}


def test_a_report_counts_answers_names_ties_and_tells_studies_apart(tmp_path):
    kgask.study(
        kgask.example_graph()[0], "first", shapes=["1p", "2p", "2i"], count=20, dim=[16], reg=[0.03], progress=False
    )
    results = json.loads((tmp_path / "first" / "results.json").read_text())
    for shape, (by_query, pooled) in zip(results["shapes"], [(1, 1), (1, 1), (0.46, 44 / 132)], strict=True):
        for solver in shape["solvers"]:
            solver["all"]["hits10"] = by_query
            solver["pooled"] |= {"hits10": pooled, "count": 132}
    results["calibration"]["bins"][0] |= {"promised": 3, "ratio": 0.32}
    (tmp_path / "second").mkdir()
    (tmp_path / "second" / "results.json").write_text(json.dumps(results))
    kgask.report(["first", "second"], "both.html")
    page = (tmp_path / "both.html").read_text()
    assert "The average question has <b>46%</b>" in page and "44 of 132 get there (33%)" in page
    assert "2 shapes that tie (1p, 2p)" in page and "0.32 between 0.01 and 0.03" in page
    assert f"{results['name']} (first), {results['name']} (second)" in page
