"""Trains PyKEEN's ComplEx as Bonner et al. did but for the named factors, and prints its test metrics as JSON."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from pykeen.evaluation import RankBasedEvaluator
from pykeen.models import ComplEx
from pykeen.pipeline import pipeline
from pykeen.sampling import BasicNegativeSampler
from pykeen.training import SLCWATrainingLoop
from pykeen.triples import TriplesFactory
from pykeen.utils import get_expected_norm

FACTORS = ["start", "softmax", "all-negatives", "inverses", "n3"]
DIM, EPOCHS, BATCH, NEGATIVES, RATE, N3 = 64, 100, 512, 100, 0.1, 0.01


def read(folder: Path, inverses: bool) -> list[Any]:
    paths = [next(folder.glob(f"{split}.*")) for split in ("train", "valid", "test")]
    train = TriplesFactory.from_path(paths[0], create_inverse_triples=inverses)
    ids = {"entity_to_id": train.entity_to_id, "relation_to_id": train.relation_to_id}
    return [train, *(TriplesFactory.from_path(path, **ids) for path in paths[1:])]


def as_real(vectors: Any) -> Any:
    return torch.view_as_real(vectors).flatten(1)


def batch_loss(model: Any, factors: set[str], triples: Any, negatives: Any) -> Any:
    """PyKEEN's loss. It looks up a vector for each negative; on a small graph, scoring all entities is far faster."""
    entities, relations = (
        part[0]._plain_forward() for part in (model.entity_representations, model.relation_representations)
    )
    head, relation, tail = triples.unbind(1)
    h, t = entities[head], entities[tail]
    if "inverses" in factors:
        r, inverse = relations[2 * relation], relations[2 * relation + 1]
    else:
        r = relations[relation]
        inverse = r.conj()
    scores = as_real(torch.cat([h * r, t * inverse])) @ as_real(entities).T
    truths = torch.cat([tail, head])
    positive = scores.gather(1, truths[:, None])
    # The sampler replaces the head in the first half of all negatives, so a triple meets one side only.
    if "all-negatives" in factors:
        if "softmax" in factors:
            loss = torch.nn.functional.cross_entropy(scores, truths)
        else:
            loss = (1 + scores - positive).relu().mean()
    else:
        new_head = negatives[..., 0] != head[:, None]
        (as_tail, as_head), (true_tail, true_head) = scores.chunk(2), positive.chunk(2)
        negative = torch.where(new_head, as_head.gather(1, negatives[..., 0]), as_tail.gather(1, negatives[..., 2]))
        own = torch.where(new_head, true_head, true_tail)
        if "softmax" in factors:
            loss = torch.logaddexp(torch.zeros(()), (negative - own).logsumexp(1)).mean()
        else:
            loss = (1 + negative - own).relu().mean()
    if "n3" in factors:
        return loss + N3 * sum(squared_moduli(part).pow(1.5).sum(1).mean() for part in (h, r, t))
    lengths = [as_real(table).norm(dim=1) / get_expected_norm(p=2.0, d=DIM) for table in (entities, relations)]
    stride = 2 if "inverses" in factors else 1
    for rows in (triples, negatives):
        looked_up = lengths[0][rows[..., 0]] + lengths[1][stride * rows[..., 1]] + lengths[0][rows[..., 2]]
        loss = loss + ComplEx.regularizer_default_kwargs["weight"] * looked_up.mean()
    return loss


def squared_moduli(vectors: Any) -> Any:
    return vectors.real.square() + vectors.imag.square() + 1e-20


def train(splits: list[Any], factors: set[str], epochs: int) -> Any:
    start: Callable[[Any], Any] = lambda weights: torch.nn.init.normal_(weights, std=1e-3 if "start" in factors else 1)  # noqa: E731
    model = ComplEx(
        triples_factory=splits[0],
        embedding_dim=DIM,
        entity_initializer=start,
        relation_initializer=start,
        loss="MarginRankingLoss",
        random_seed=0,
    )
    triples = splits[0].mapped_triples
    sampler = BasicNegativeSampler(mapped_triples=triples, num_negs_per_pos=NEGATIVES)
    if not factors:
        batch = {"positives": triples[:BATCH], "negatives": sampler.corrupt_batch(triples[:BATCH])}
        theirs = SLCWATrainingLoop._process_batch_static(model, model.loss, None, batch, None, None)
        assert torch.isclose(batch_loss(model, factors, *batch.values()), theirs, rtol=1e-4), (
            "this is not PyKEEN's loss"
        )
    optimizer = torch.optim.Adagrad(model.parameters(), lr=RATE)
    for _ in range(epochs):
        for rows in triples[torch.randperm(len(triples))].split(BATCH):
            optimizer.zero_grad()
            batch_loss(model, factors, rows, sampler.corrupt_batch(rows)).backward()
            optimizer.step()
    return model


def stock(splits: list[Any]) -> Any:
    """The authors' baseline configuration, through PyKEEN's own pipeline."""
    return pipeline(
        training=splits[0],
        testing=splits[1],
        model="ComplEx",
        model_kwargs={"embedding_dim": 50},
        loss="MarginRankingLoss",
        optimizer="Adagrad",
        optimizer_kwargs={"lr": 0.02},
        training_kwargs={"num_epochs": 500, "batch_size": BATCH},
        negative_sampler_kwargs={"num_negs_per_pos": 1},
        random_seed=0,
        use_tqdm=False,
    ).model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with train.*, valid.* and test.*")
    parser.add_argument("--factors", nargs="*", choices=FACTORS, default=[])
    parser.add_argument("--epochs", type=int, default=EPOCHS)
    parser.add_argument("--stock", action="store_true", help="run the authors' baseline configuration instead")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    splits = read(arguments.folder, "inverses" in arguments.factors)
    model = stock(splits) if arguments.stock else train(splits, set(arguments.factors), arguments.epochs)
    seen = [split.mapped_triples for split in splits[:2]]
    result = RankBasedEvaluator().evaluate(
        model, splits[2].mapped_triples, additional_filter_triples=seen, batch_size=32, use_tqdm=False
    )
    print(json.dumps({name: result.get_metric(key) for name, key in (("mrr", "mrr"), ("hits10", "hits@10"))}))


if __name__ == "__main__":
    main()
