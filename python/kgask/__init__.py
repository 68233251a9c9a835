"""Explained answers to multi-hop questions over an incomplete knowledge graph.

>>> import kgask
>>> edges, nodes = kgask.example_graph()
>>> model = kgask.train(edges, nodes=nodes, dim=64, progress=False)
>>> best = model.ask('?drug : targets(?drug, ?p), associated_with(?p, "cystic fibrosis")', novel=True)[0]
>>> best.name, best.known
('tezacaftor', False)
"""

from kgask import _cuda, _native, betae
from kgask._answers import Answer, Answers, Batch, Edge, Enrichment, Entity, Fact, Member, Operator, Proof, Reason
from kgask._experiments import Splits, Study, inspect, report, sample, split, study
from kgask._explored import Explored
from kgask._foreign import from_embeddings, from_pykeen
from kgask._inputs import Query, example_graph, quote
from kgask._model import Model, load
from kgask._table import Summary, Table
from kgask._training import GridSearch, grid_search, train
from kgask.errors import (
    DeviceError,
    DivergedError,
    GraphError,
    InputError,
    KgaskError,
    KgaskWarning,
    ModelFileError,
    OutOfMemoryError,
    QueryError,
    SettingError,
    UnknownNameError,
    UnsupportedError,
)

__version__: str = _native.VERSION
_native.look_for_cuda_in(_cuda.library_folders())

__all__ = [
    "Answer",
    "Answers",
    "Batch",
    "DeviceError",
    "DivergedError",
    "Edge",
    "Enrichment",
    "Entity",
    "Explored",
    "Fact",
    "GraphError",
    "GridSearch",
    "InputError",
    "KgaskError",
    "KgaskWarning",
    "Member",
    "Model",
    "ModelFileError",
    "Operator",
    "OutOfMemoryError",
    "Proof",
    "Query",
    "QueryError",
    "Reason",
    "SettingError",
    "Splits",
    "Study",
    "Summary",
    "Table",
    "UnknownNameError",
    "UnsupportedError",
    "betae",
    "example_graph",
    "from_embeddings",
    "from_pykeen",
    "grid_search",
    "inspect",
    "load",
    "quote",
    "report",
    "sample",
    "split",
    "study",
    "train",
]
