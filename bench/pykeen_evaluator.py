"""Ranks a model's test triples with PyKEEN's evaluator, from what `kgask export` prints. Prints the metrics as JSON.

Arguments: MODEL TRAIN VALID TEST [RELATION...]. With relations, each is measured apart.
"""

import io
import json
import sys
from typing import Any

import pandas as pd
import torch
from pykeen.evaluation import RankBasedEvaluator
from pykeen.models import FixedModel
from pykeen.triples import KGInfo

from common import kgask

KEYS = {"mrr": "mrr", "hits1": "hits@1", "hits3": "hits@3", "hits10": "hits@10"}


def exported(model: str, what: str) -> Any:
    """JSON, because a table guards ids that a spreadsheet would take for formulas."""
    return pd.read_json(io.StringIO(kgask("export", model, what, "--format", "json").out), lines=True, dtype=False)


def vectors(frame: Any) -> Any:
    return torch.complex(torch.tensor(frame.re.tolist()), torch.tensor(frame.im.tolist()))


class Exported(FixedModel):
    """ComplEx with inverse relations. What a relation cannot reach ranks last."""

    def __init__(self, model: str) -> None:
        entities, schema = exported(model, "entities"), json.loads(kgask("schema", model, "--format", "json").out)
        super().__init__(triples_factory=KGInfo(len(entities), len(schema["relations"]), False))
        self.entity_ids = {name: at for at, name in enumerate(entities.id)}
        self.relation_ids = {relation["name"]: at for at, relation in enumerate(schema["relations"])}
        self.symmetric = torch.tensor([relation["symmetric"] for relation in schema["relations"]])
        self.loops = torch.tensor([relation["self_loops"] for relation in schema["relations"]])
        self.entities, self.relations = vectors(entities), vectors(exported(model, "relations"))
        mask = exported(model, "mask")
        rows = 2 * mask.relation.map(self.relation_ids) + (mask.direction == "inverse")
        self.reaches = torch.zeros(len(self.relations), len(entities), dtype=torch.bool)
        self.reaches[rows.tolist(), mask.id.map(self.entity_ids).tolist()] = True

    def scores(self, start: Any, relation: Any, inverse: int) -> Any:
        queries = self.entities[start] * self.relations[2 * relation + inverse]
        scores = torch.view_as_real(queries).flatten(1) @ torch.view_as_real(self.entities).flatten(1).T
        allowed = self.reaches[2 * relation + inverse]
        allowed[torch.arange(len(start)), start] &= self.loops[relation]
        return scores.where(allowed, -1e30)

    def score_t(self, hr_batch: Any, **_: Any) -> Any:
        return self.scores(hr_batch[:, 0], hr_batch[:, 1], 0)

    def score_h(self, rt_batch: Any, **_: Any) -> Any:
        return self.scores(rt_batch[:, 1], rt_batch[:, 0], 1)

    def read(self, path: str) -> Any:
        """Distinct triples, those of a symmetric relation with the lesser entity first."""
        rows = pd.read_csv(path, sep="\t", header=None, dtype=str, na_filter=False)
        ids = [self.entity_ids, self.relation_ids, self.entity_ids]
        triples = torch.tensor([rows[column].map(ids[column]).tolist() for column in range(3)]).T
        is_reversed = self.symmetric[triples[:, 1]] & (triples[:, 0] > triples[:, 2])
        return triples.where(~is_reversed[:, None], triples.flip(1)).unique(dim=0)


def main() -> None:
    model, relations = Exported(sys.argv[1]), sys.argv[5:]
    train, valid, test = map(model.read, sys.argv[2:5])
    # kgask measures no triple that an earlier split has, or that has an entity which training never saw.
    earlier, trained = set(map(tuple, torch.cat([train, valid]).tolist())), train[:, ::2].unique()
    is_new = torch.tensor([tuple(triple) not in earlier for triple in test.tolist()])
    measured = test[is_new & torch.isin(test[:, ::2], trained).all(1)]
    known = torch.cat([train, valid, test])
    known = torch.cat([known, known[model.symmetric[known[:, 1]]].flip(1)])

    def metrics(name: str) -> dict[str, float]:
        own, rest = (rows[rows[:, 1] == model.relation_ids[name]] if relations else rows for rows in (measured, known))
        result = RankBasedEvaluator().evaluate(
            model, own, additional_filter_triples=rest, batch_size=256, use_tqdm=False
        )
        return {name: result.get_metric(key) for name, key in KEYS.items()}

    print(json.dumps({name: metrics(name) for name in relations or ["all"]}))


if __name__ == "__main__":
    main()
