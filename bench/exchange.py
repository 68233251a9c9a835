"""The package against other tools' real files and models."""

import tarfile
import warnings

import kgask as package
from common import SPLITS, Graphs


def betae(graphs: Graphs) -> None:
    """Every test query's known answers, before and after the test edges, against the benchmark's own."""
    with tarfile.open(graphs.data / "formats" / "wn18rr-qa-betae.tar.xz") as archive:
        archive.extractall(graphs.work, filter="data")
    benchmark = package.betae.read(graphs.work / "wn18rr-qa-betae")
    queries = benchmark.test_queries

    def known(edges: list[tuple[str, str, str]]) -> list[set[str]]:
        model = package.train(edges, dim=8, reg=0.01, epochs=1, progress=False)
        answered = (model.ask(query.query, known=True, top=None) for query in queries)
        return [{answer["id"] for answer in answers.to_dict()["answers"]} for answers in answered]

    with warnings.catch_warnings(action="ignore", category=package.KgaskWarning):
        easy, every = (
            known(benchmark.train + benchmark.valid),
            known(benchmark.train + benchmark.valid + benchmark.test),
        )
    same = sum(
        (before, after - before) == (set(it.easy), set(it.hard))
        for it, before, after in zip(queries, easy, every, strict=True)
    )
    print(f"\nBetaE: the easy and hard answers of {same:,} of {len(queries):,} test queries are the benchmark's")


def pykeen(graphs: Graphs) -> None:
    import torch
    from pykeen.pipeline import pipeline
    from pykeen.triples import TriplesFactory

    train, valid, test = (graphs.file("umls", split) for split in SPLITS)
    for inverses in (False, True):
        training = TriplesFactory.from_path(train, create_inverse_triples=inverses)
        held_out = [
            TriplesFactory.from_path(path, entity_to_id=training.entity_to_id, relation_to_id=training.relation_to_id)
            for path in (valid, test)
        ]
        result = pipeline(
            training=training, testing=held_out[1], model="ComplEx", epochs=5, random_seed=0, use_tqdm=False
        )
        with torch.no_grad():
            theirs = result.model.predict_hrt(held_out[1].mapped_triples).flatten()
        model = package.from_pykeen(result, valid=held_out[0], progress=False)
        gap = (torch.tensor(model.score(held_out[1]).column("raw")) - theirs).abs().max()
        print(
            f"\nPyKEEN, inverse triples {inverses}: scores up to {theirs.abs().max():.1f} differ by at most {gap:.1e}"
        )
