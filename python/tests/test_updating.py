"""Updates and what-if questions."""

import pandas
import pytest

import kgask

NEW = pandas.DataFrame({"head": "my compound", "relation": "targets", "tail": ["JAK1", "JAK2"]})
QUERY = '?disease : treats("my compound", ?disease)'


def test_an_update_and_a_what_if_agree_and_leave_the_model(model):
    updated = model.update(NEW)
    assert [row["change"] for row in updated.changes.to_table()][:3] == ["added", "added", "moved"]
    assert [(it.id, it.score) for it in updated.ask(QUERY)] == [
        (it.id, it.score) for it in model.ask(QUERY, assume=NEW)
    ]
    assert updated.update(remove=NEW).changes["removed_entities"][0]["name"] == "my compound"
    assert model.changes is None and len(updated.training["updates"]) == 1
    with pytest.raises(kgask.QueryError):
        model.ask(QUERY)


def test_a_near_name_is_a_warning(model):
    with pytest.warns(kgask.KgaskWarning, match="imatinib"):
        model.ask('?d : treats("imatinab", ?d)', assume=[("imatinab", "targets", "ABL1")])


def test_training_starts_from_a_model(model):
    edges, _ = kgask.example_graph()
    again = kgask.train(edges, start=model, epochs=1, progress=False)
    assert (again.training["dim"], again.training["reg"]) == (model.training["dim"], model.training["reg"])
