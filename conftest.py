"""What the tests, and the examples in docstrings and in the manual, can use."""

import pytest

import kgask


@pytest.fixture(scope="session")
def model():
    edges, nodes = kgask.example_graph()
    return kgask.train(edges, nodes=nodes, dim=32, progress=False)


@pytest.fixture(autouse=True)
def example_names(request, doctest_namespace, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if isinstance(request.node, pytest.DoctestItem):
        edges, nodes = kgask.example_graph()
        doctest_namespace.update(
            kgask=kgask, edges=edges, nodes=nodes, folder=tmp_path, model=request.getfixturevalue("model")
        )
