"""Results equal the command's, convert to frames, and keep users' text as text."""

import json
import pathlib
import pickle
import subprocess
import sys

import nbclient
import nbformat
import numpy as np
import pandas as pd
import polars as pl
import pytest

import kgask

QUERY = '?drug : targets(?drug, ?p), associated_with(?p, "depression"), not causes(?drug, "nausea")'


def command(*arguments):
    done = subprocess.run(
        [sys.executable, "-m", "kgask", *arguments, "--format", "json"], capture_output=True, check=True
    )
    return json.loads(done.stdout)


def test_answers_metrics_and_audits_are_the_commands(model):
    model.save("m")
    answers = kgask.load("m").ask(QUERY, top=np.int64(5), novel=True, proofs=2)
    assert answers.to_dict() == command("ask", "m", QUERY, "--top", "5", "--novel", "--proofs", "2")
    assert (
        dict(model.evaluate()) == command("eval", "m")
        and dict(kgask.inspect(model))["hubs"] == command("inspect", "m")["hubs"]
    )
    assert len(answers) == 5 and answers.exact and answers.calibrated and pickle.loads(pickle.dumps(answers)) == answers
    proof = answers[0].proofs[0]
    assert proof.type == "and" and proof.score == answers[0].score and proof.children[0].tail.variable == "?p"
    assert answers.to_pandas().score.tolist() == answers.to_polars()["score"].to_list() == [it.score for it in answers]


def test_embeddings_give_the_raw_scores(model):
    rows = model.score(kgask.example_graph()[0][::40])
    entity, relation = (
        {name: at for at, name in enumerate(names)}
        for names in (model.entities.column("id"), model.relations.column("name"))
    )
    for row in rows:
        h, t = model.entity_embeddings[[entity[row["head"]], entity[row["tail"]]]]
        assert (h * model.relation_embeddings[relation[row["relation"]]] * t.conj()).sum().real == pytest.approx(
            row["raw"], abs=1e-4
        )


def test_a_failed_query_leaves_the_rest_and_files_hold_the_same_rows(model):
    queries = [QUERY, '?x : treats(?x, "astma")', '?x : treats(?x, "asthma")']
    with pytest.warns(kgask.KgaskWarning, match="query 2 failed") as heard:
        batch = model.ask_many(queries, top=3)
        model.ask_many(iter(queries), top=3, out="rows.parquet")
        model.ask_many(queries, top=3, out="rows.tsv")
    assert heard[0].filename == __file__
    assert (
        [len(it) for it in batch] == [3, 0, 3]
        and "did you mean" in batch[1].error
        and batch[0] == model.ask(QUERY, top=3, reasons=0)
    )
    frame, parquet, tsv = batch.to_polars(), pl.read_parquet("rows.parquet"), pd.read_csv("rows.tsv", sep="\t")
    assert set(parquet.drop_in_place("model").drop_nulls()) == {model.cite()["model"]}
    assert (
        parquet.equals(frame.cast(dict(parquet.schema)))
        and tsv.proof.dropna().tolist() == frame["proof"].drop_nulls().to_list()
    )


def test_a_failure_while_streaming_leaves_the_old_file(model):
    def queries():
        yield from [QUERY] * 2000
        raise RuntimeError("midway")

    pathlib.Path("rows.tsv").write_text("old")
    with pytest.raises(RuntimeError, match="midway"):
        model.ask_many(queries(), out="rows.tsv")
    assert [path.read_text() for path in pathlib.Path().iterdir()] == ["old"]


def test_names_stay_text():
    model = kgask.train(
        [("a", "<i>", "b"), ("a", "<i>", "c")], nodes=[("b", "<b>x</b>"), ("c", "=1+1")], progress=False
    )
    query = '?x : "<i>"("a", ?x)'
    for result in (model.ask(query), model.ask_many([query]), model.entities, model.search("x")):
        assert (
            "&lt;b&gt;x" in result._repr_html_() and "<b>x" not in result._repr_html_() and "<b>x</b>" in repr(result)
        )
    model.ask_many([query], out="rows.csv")
    assert ",'=1+1," in pathlib.Path("rows.csv").read_text()


def test_the_example_notebook_runs():
    notebook = nbformat.read(pathlib.Path(__file__).parents[2] / "examples" / "repurposing.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, timeout=120).execute()
    shown = "".join(
        output.get("data", {}).get("text/html", "") for cell in notebook.cells for output in cell.get("outputs", [])
    )
    assert "tezacaftor" in shown and "predicted" in shown and pathlib.Path("screen.tsv").exists()


def test_sentences_call_a_relation_by_its_alias(tmp_path):
    edges, _ = kgask.example_graph()
    edges.to_pandas().to_csv(tmp_path / "edges.csv", index=False)
    (tmp_path / "graph.toml").write_text('aliases = { in_class = "belongs_to" }\n[[edges]]\nfile = "edges.csv"\n')
    model = kgask.train(tmp_path / "graph.toml", dim=32, progress=False)
    query = '?drug : belongs_to(?drug, ?class), belongs_to("drug:warfarin", ?class)'
    grouped = repr(model.ask(query, novel=True, top=20))
    assert "rest on one predicted edge" in grouped and "-in_class-" not in grouped
    changes = repr(model.update([("new drug", "belongs_to", edges.rows[0][2])]).changes)
    assert "new drug -belongs_to->" in changes
