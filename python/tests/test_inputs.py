"""Every form of input gives the model that the command gives, and bad input a specific error."""

import pathlib
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import kgask

EXAMPLE = pathlib.Path(__file__).parents[2] / "examples" / "pharmacology"
QUICK = {"dim": 8, "reg": 0.01, "epochs": 2, "progress": False}
EDGES, NODES = kgask.example_graph()


def model_id(edges, **options):
    """The id of the model, which is a checksum of its graph and its weights."""
    return kgask.train(edges, **QUICK, **options).cite()["model"]


def test_paths_frames_and_rows_give_the_commands_model():
    files = [EXAMPLE / "edges.tsv", "--nodes", EXAMPLE / "nodes.tsv"]
    subprocess.run(
        [sys.executable, "-m", "kgask", "train", *files, *"--dim 8 --reg 0.01 --epochs 2 -o cli".split()], check=True
    )
    expected, frame, nodes = kgask.load("cli").cite()["model"], EDGES.to_pandas(), NODES.to_pandas()
    kgx = frame.rename(columns={"head": "subject", "relation": "predicate", "tail": "object"}).assign(weight=1.5)
    forms = [
        (str(EXAMPLE / "edges.tsv"), {"nodes": EXAMPLE / "nodes.tsv"}),
        (EDGES, {"nodes": NODES}),
        (frame.sample(frac=1, random_state=0), {"nodes": nodes.set_index("id")}),
        (frame.astype("category"), {"nodes": nodes.replace("", np.nan)}),
        (
            kgx[["weight", "object", "predicate", "subject"]],
            {"nodes": nodes.assign(synonyms=nodes.synonyms.str.split("|")), "properties": "none"},
        ),
        (frame.set_axis(["drug", "action", "thing"], axis=1), {"nodes": NODES.to_polars()}),
        (frame.set_axis(["a", "b", "c"], axis=1)[["c", "a", "b"]], {"nodes": NODES, "columns": ["a", "b", "c"]}),
        (frame.set_axis(range(3), axis=1), {"nodes": list(NODES)}),
        ([frame[:100], EDGES[100:].to_polars()], {"nodes": NODES}),
        (pl.DataFrame(EDGES.rows, orient="row"), {"nodes": NODES}),
        ((row for row in EDGES.rows), {"nodes": NODES}),
        (pa.Table.from_pandas(frame), {"nodes": pa.RecordBatch.from_pandas(nodes)}),
        (frame[["head", "tail", "relation"]].set_axis(["drug", "gene", "relation"], axis=1), {"nodes": NODES}),
        (frame.to_numpy(), {"nodes": NODES}),
        (frame.to_dict("records"), {"nodes": NODES}),
    ]
    for at, (edges, options) in enumerate(forms):
        assert model_id(edges, **options) == expected, at


def test_pairs_are_filtered_and_keep_their_properties():
    pairs = pd.DataFrame({"protein1": ["a", "a", "b"], "protein2": ["b", "b", "c"], "score": [900, 950, 100]})
    with pytest.raises(kgask.InputError, match="relation_name="):
        kgask.train(pairs, **QUICK)
    nodes = pa.table({"id": ["a"], "properties": [{"name": "A", "mass": 1.5}]})
    model = kgask.train(pairs, nodes=nodes, relation_name="binds", where="score >= 700", **QUICK)
    edge = model.ask('?x : binds("A", ?x)')[0].proofs[0]
    assert (edge.properties, edge.records) == ({"score": [900, 950]}, [{"score": 900}, {"score": 950}])
    assert edge.head.properties == {"mass": 1.5} and len(model.entities) == 2
    scored = model.score(pairs[:1], relation_name="binds")
    assert (scored[0]["score"], scored[0]["input_score"]) == (1, "900")
    with pytest.raises(kgask.SettingError, match="expected a number"):
        kgask.train(pairs, relation_name="binds", where="score >=", **QUICK)


def test_a_frame_with_unusual_headings_is_not_taken_in_a_wrong_order():
    with pytest.raises(kgask.InputError, match=r'columns=\["drug","action","gene"\]'):
        kgask.train(pd.DataFrame({"drug": ["a", "b"], "gene": ["c", "d"], "action": ["hemmt"] * 2}), **QUICK)


def test_values_stay_the_text_that_a_file_would_hold():
    def ids(edges):
        with pytest.warns(kgask.KgaskWarning, match="not calibrated"):
            return kgask.train(edges, **QUICK).entities.column("id")

    assert ids([("nan", "r", "NA"), ("# 1", "r", "None"), ("007", "r", '"7"')]) == [
        '"7"',
        "# 1",
        "007",
        "NA",
        "None",
        "nan",
    ]
    assert ids(pd.DataFrame({"head": [1, 2], "relation": "r", "tail": [2.0, 7.5]})) == ["1", "2", "7.5"]
    assert ids([(np.int64(1), "r", b"x"), (" 1 ", "r", np.str_("y"))]) == ["1", "x", "y"]


@pytest.mark.parametrize(
    ("edges", "cause", "line"),
    [
        (pd.DataFrame({"head": ["a", None], "relation": "r", "tail": "b"}), "the head is empty", 2),
        (pl.DataFrame({"head": ["a", "b"], "relation": "r", "tail": [1.0, float("nan")]}), "the tail is empty", 2),
        (pd.DataFrame({"source": ["a"], "target": "b", "weight": 1}), "do not include all of", None),
        ([("a", "r", "b"), ("a", "r")], "has 2 fields", 2),
        ([("a", "b")], "needs a head, a relation and a tail", None),
        ([("head", "relation", "tail"), ("a", "r", "b")], "looks like a header", 1),
        ([], "holds no edge", None),
    ],
)
def test_bad_rows_are_named(edges, cause, line):
    with pytest.raises(kgask.InputError, match=cause) as raised:
        kgask.train(edges, **QUICK)
    assert (raised.value.path, raised.value.line) == ("edges", line)


def test_each_fault_has_its_own_exception(model):
    query = '?x : treats(?x, "asthma")'
    pathlib.Path("text").write_text("no model")
    faults = [
        (FileNotFoundError, "cannot open absent", lambda: kgask.train("absent")),
        (OSError, "is not a kgask model", lambda: model.save("text")),
        (kgask.ModelFileError, "not a kgask model", lambda: kgask.load("text")),
        (kgask.SettingError, "dim: it must be from 1", lambda: kgask.train(EDGES, dim=0)),
        (kgask.SettingError, "dim: invalid value", lambda: kgask.train(EDGES, dim=-1)),
        (kgask.SettingError, "NaN", lambda: kgask.train(EDGES, reg=float("nan"))),
        (kgask.SettingError, "expected one of `exact`", lambda: model.ask(query, method="fast")),
        (kgask.DivergedError, "diverged", lambda: kgask.train(EDGES, learning_rate=1e30, **QUICK)),
        (kgask.UnknownNameError, 'did you mean "warfarin"', lambda: model.explain(query, "warfrin")),
        (
            kgask.UnsupportedError,
            "cannot take",
            lambda: model.ask('?x : known treats(?x, "asthma")', method="continuous"),
        ),
        (kgask.GraphError, "no test edges", lambda: model.evaluate(split="test")),
        (TypeError, "unexpected keyword argument 'limit'", lambda: model.ask(query, limit=3)),
        (TypeError, "use save", lambda: pickle.dumps(model)),
    ]
    for exception, cause, call in faults:
        with pytest.raises(exception, match=cause):
            call()
    with pytest.raises(kgask.QueryError, match=r"\^\^\^") as raised:
        model.ask('?é : treats(?é, "astma")')
    error = pickle.loads(pickle.dumps(raised.value))
    assert error.query[slice(*error.span)] == '"astma"' and str(error) == str(raised.value)
