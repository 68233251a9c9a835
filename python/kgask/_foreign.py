"""Models from ComplEx vectors that were trained elsewhere."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

from kgask import _inputs, _native
from kgask._inputs import GraphOptions, ManyRows
from kgask._model import Model
from kgask._progress import job
from kgask.errors import SettingError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack


def halves(name: str, vectors: "ArrayLike", count: int, layout: str | None) -> bytes:
    """Each row's real parts, then its imaginary parts."""
    import numpy

    array = numpy.asarray(vectors)
    if array.ndim != 2 or len(array) != count:
        raise SettingError(f"{name}: it needs {count} rows, one for each label, and has the shape {array.shape}")
    if numpy.iscomplexobj(array):
        array = numpy.hstack([array.real, array.imag])
    elif layout not in ("halves", "interleaved") or array.shape[1] % 2:
        raise SettingError(
            f"{name}: real numbers need an even width, and layout='halves' (re…, im…) or 'interleaved' (re, im, …)"
        )
    elif layout == "interleaved":
        array = numpy.hstack([array[:, 0::2], array[:, 1::2]])
    return array.astype("<f4").tobytes()


def from_embeddings(
    edges: ManyRows,
    *,
    entity_ids: Iterable[object],
    entities: "ArrayLike",
    relation_names: Iterable[object],
    relations: "ArrayLike",
    inverses: "ArrayLike | None" = None,
    layout: Literal["halves", "interleaved"] | None = None,
    missing: float | None = None,
    progress: bool = True,
    **options: "Unpack[GraphOptions]",
) -> Model:
    """A model from vectors for the score Re Σ h·r·conj(t), and the `edges` that they were trained on.

    The arrays are complex, or real with a `layout`. `inverses` are the vectors that score heads from tails, if the
    model has its own. Give `valid`, edges that the vectors never saw, or scores are not calibrated.

    >>> copy = kgask.from_embeddings(
    ...     edges,
    ...     entity_ids=model.entities.column("id"),
    ...     entities=model.entity_embeddings,
    ...     relation_names=model.relations.column("name"),
    ...     relations=model.relation_embeddings,
    ...     progress=False,
    ... )
    >>> copy.score(edges[:3]).column("raw") == model.score(edges[:3]).column("raw")
    True
    """
    _inputs.check_names(options, GraphOptions)
    ids, names = _inputs.texts(entity_ids), _inputs.texts(relation_names)
    of_entities = ids, halves("entities", entities, len(ids), layout)
    of_relations = names, halves("relations", relations, len(names), layout)
    of_inverses = None if inverses is None else halves("inverses", inverses, len(names), layout)
    with job(progress) as running:
        return Model(
            _native.Model.of_vectors(
                running, _inputs.sources(edges, options), of_entities, of_relations, of_inverses, missing
            )
        )


def from_pykeen(
    result: Any, *, missing: float | None = None, progress: bool = True, **options: "Unpack[GraphOptions]"
) -> Model:
    """A model from what PyKEEN's `pipeline` returns for ComplEx, or from anything with its `model` and `training`.

    `valid` and `test` take PyKEEN's triples factories too. `score` then gives PyKEEN's `score_hrt` as `raw`.
    """
    model, training = result.model, result.training
    if (interaction := type(getattr(model, "interaction", model)).__name__) != "ComplExInteraction":
        raise SettingError(f"only ComplEx can be imported, and this model has {interaction}")
    entities, relations = (
        tables[0](indices=None).detach().cpu().numpy()
        for tables in (model.entity_representations, model.relation_representations)
    )
    # With inverse triples, relation i has row 2i and its inverse row 2i + 1.
    stride = 2 if training.create_inverse_triples else 1
    rows = [stride * at for at in training.relation_to_id.values()]
    return from_embeddings(
        training,
        entity_ids=training.entity_to_id,
        entities=entities[list(training.entity_to_id.values())],
        relation_names=training.relation_to_id,
        relations=relations[rows],
        inverses=relations[1:][rows] if stride == 2 else None,
        layout="interleaved",
        missing=missing,
        progress=progress,
        **options,
    )
