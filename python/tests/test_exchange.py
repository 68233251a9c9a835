"""Vectors and benchmarks from other tools."""

import os
import pathlib
import pickle
from collections import defaultdict
from types import SimpleNamespace

import numpy as np
import pytest

import kgask

TRAIN, VALID, TEST = kgask.split(kgask.example_graph()[0])
IDS, NAMES = sorted({end for edge in TRAIN for end in edge[::2]}, reverse=True), sorted({edge[1] for edge in TRAIN})


def random_vectors(rows):
    return np.random.default_rng(rows).normal(size=(rows, 12)).astype(np.float32).view(np.complex64)


def formula(entities, relations):
    return [
        (entities[IDS.index(h)] * relations[NAMES.index(r)] * entities[IDS.index(t)].conj()).sum().real
        for h, r, t in TEST
    ]


def test_every_layout_keeps_its_scores_in_full_precision_through_a_file():
    entities, relations = random_vectors(len(IDS)), random_vectors(len(NAMES))
    layouts = {
        None: lambda it: it,
        "interleaved": lambda it: it.view(np.float32),
        "halves": lambda it: np.hstack([it.real, it.imag]),
    }
    labels = {"entity_ids": IDS, "relation_names": NAMES, "valid": VALID, "progress": False}
    for layout, arrange in layouts.items():
        kgask.from_embeddings(
            TRAIN, entities=arrange(entities), relations=arrange(relations), layout=layout, **labels
        ).save("m")
        assert kgask.load("m").score(TEST).column("raw") == pytest.approx(formula(entities, relations), abs=2e-5)
    with pytest.raises(kgask.SettingError, match="layout"):
        kgask.from_embeddings(TRAIN, entities=entities.real, relations=relations.real, **labels)
    with pytest.raises(kgask.SettingError, match="NaN"):
        kgask.from_embeddings(TRAIN, entities=entities * np.nan, relations=relations, **labels)
    with pytest.raises(kgask.GraphError, match="no vector for 1 entity"):
        kgask.from_embeddings(TRAIN, entities=entities[1:], relations=relations, **(labels | {"entity_ids": IDS[1:]}))


def test_a_models_own_vectors_give_its_answers_again():
    model = kgask.train(TRAIN, valid=VALID, dim=16, epochs=10, progress=False)
    vectors = {
        "entities": model.entity_embeddings,
        "relations": model.relation_embeddings,
        "inverses": model.inverse_embeddings,
    }
    labels = {"entity_ids": model.entities.column("id"), "relation_names": model.relations.column("name")}
    query = '?x : targets(?x, ?p), associated_with(?p, "disease:asthma")'
    imported = kgask.from_embeddings(TRAIN, valid=VALID, **vectors, **labels)
    assert list(imported.ask(query, novel=True)) == list(model.ask(query, novel=True))


@pytest.mark.parametrize("stride", [1, 2])
def test_a_stand_in_for_a_pykeen_result_gives_its_relations_their_rows(stride):
    """bench/exchange.py does this with PyKEEN itself, which needs PyTorch."""

    def table(vectors):
        tensor = SimpleNamespace(numpy=lambda: vectors)
        tensor.detach = tensor.cpu = lambda: tensor
        return [lambda indices: tensor]

    entities, relations = random_vectors(len(IDS)), random_vectors(stride * len(NAMES))
    entity_to_id, relation_to_id = ({label: at for at, label in enumerate(labels)} for labels in (IDS, NAMES))
    result = SimpleNamespace(
        model=SimpleNamespace(
            interaction=type("ComplExInteraction", (), {})(),
            entity_representations=table(entities),
            relation_representations=table(relations),
        ),
        training=SimpleNamespace(
            triples=np.array(TRAIN),
            entity_to_id=entity_to_id,
            relation_to_id=relation_to_id,
            create_inverse_triples=stride == 2,
        ),
    )
    model = kgask.from_pykeen(result, valid=VALID, progress=False)
    assert model.score(TEST).column("raw") == pytest.approx(formula(entities, relations[::stride]), abs=2e-5)
    assert (model.inverse_embeddings == (relations[1::2] if stride == 2 else relations.conj())).all()


def test_all_shapes_go_to_betae_and_back_with_their_answers():
    queries = kgask.sample(TRAIN, valid=VALID, test=TEST, count=15)
    kgask.betae.write("b", TRAIN, valid=VALID, test=TEST, test_queries=queries)
    read = kgask.betae.read("b")
    assert (read.train, read.valid, read.test) == (TRAIN, VALID, TEST)
    assert sorted((it.shape, it.easy, it.hard) for it in read.test_queries) == sorted(
        (it.shape, it.easy, it.hard) for it in queries
    )
    before = kgask.train(TRAIN, valid=VALID, dim=4, reg=0.01, epochs=1, progress=False)
    for query, known in zip(read.test_queries, before.ask_many(read.test_queries, known=True, top=None), strict=True):
        assert sorted(answer.id for answer in known) == query.easy
    with pytest.raises(FileExistsError):
        kgask.betae.write("b", before)
    with pytest.raises(kgask.UnsupportedError, match="none of BetaE's shapes"):
        kgask.betae.write(
            "c",
            before,
            valid_queries=kgask.sample(before, templates="?x : _(_, ?x), _(_, ?x), _(_, ?v), _(?v, ?x)", count=1),
        )


def test_a_small_folder_reads_as_betae_means_it():
    files = {
        "id2ent": {0: "a", 1: "b", 2: 'c"'},
        "id2rel": {0: "+r", 1: "-r"},
        "test-queries": {
            (("e", ("r", "r", "n")), ("e", ("r",))): {((0, (0, 1, -2)), (2, (1,)))},
            ("e", ("r",) * 4): {(0, (0, 1, 0, 1))},
            (("e", ("r",)),) * 4: {((0, (0,)), (1, (0,)), (2, (0,)), (2, (1,)))},
            ("e", ("r",) * 5): {(0, (0,) * 5)},
            ((("e", ("r", "n")),) * 2, ("n",)): {1},
        },
        "test-easy-answers": defaultdict(set),
        "test-hard-answers": {((0, (0, 1, -2)), (2, (1,))): {1}},
    }
    for name, value in files.items():
        pathlib.Path(f"{name}.pkl").write_bytes(pickle.dumps(value, protocol=2))
    for name, text in {"train": "0\t0\t1\r\n1\t1\t0\r\n\r\n", "valid": "", "test": "2 1 1"}.items():
        pathlib.Path(f"{name}.txt").write_text(text)
    with pytest.warns(kgask.KgaskWarning, match="'r', 'r', 'r', 'r', 'r'") as warned:
        read = kgask.betae.read(".")
    assert len(warned) == 1 and [it.shape for it in read.test_queries[1:]] == ["4p", "4i"]
    assert read.test_queries[1].query.count('"r"(') == 4
    assert (read.train, read.test) == ([("a", "r", "b")], [("b", "r", 'c"')])
    assert read.test_queries[:1] == [
        kgask.Query("pni", r'?x : not ("r"("a", ?v1), "r"(?x, ?v1)), "r"(?x, "c\"")', [], ["b"])
    ]
    pathlib.Path("valid.txt").write_text("0 0 1\n0 0 9")
    with pytest.raises(kgask.InputError, match="valid.txt, line 2"):
        kgask.betae.read(".")


def test_a_pickle_never_runs_code():
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    pathlib.Path("id2ent.pkl").write_bytes(pickle.dumps({0: MakesAFolder()}))
    with pytest.raises(kgask.InputError, match="only plain containers"):
        kgask.betae.read(".")
    assert not os.path.exists("ran")
