"""Servers on loopback, and a real browser."""

import os
import random
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import sync_playwright

import kgask

MARKUP = '<img src=x onerror="document.title=1"><b>x</b>'


@pytest.fixture(scope="session")
def model_file(tmp_path_factory):
    """The example graph, with a drug whose name is markup and one whose name is a formula. Their edges cite markup."""
    edges, nodes = kgask.example_graph()
    odd = [("DB00001", MARKUP, "Drug", ""), ("javascript:alert(1)", "=1+1", "Drug", "")]
    more = [(node[0], "targets", "protein:CFTR", MARKUP) for node in odd]
    edges = kgask.Table([*edges.columns, "cited"], [(*edge, "") for edge in edges.rows] + more)
    path = tmp_path_factory.mktemp("served") / "example.kgask"
    kgask.train(edges, nodes=kgask.Table(nodes.columns, nodes.rows + odd), dim=64, out=path, progress=False)
    return path


@pytest.fixture(scope="session")
def awkward_file(tmp_path_factory):
    """A made-up graph with what trips a page up: two kinds at one end, like names, shared names and long lists."""
    draw = random.Random(0)
    drugs, toxins = [f"drug {n}" for n in range(60)], [f"toxin {n}" for n in range(20)]
    genes = ["IL2", "IL2RA", *(f"G{n}" for n in range(1200))]
    nodes = [
        (name, name, kind) for kind, names in [("Drug", drugs), ("Toxin", toxins), ("Gene", genes)] for name in names
    ]
    odd = {
        "D1": "1,2-dichloroethane",
        "D2": "twin",
        "D3": "twin",
        "D4": "N-(4-hydroxyphenyl)acetamide sodium monohydrate",
    }
    nodes += [(id, name, "Drug") for id, name in odd.items()] + [
        ("liver", "liver", "Tissue"),
        ("lung", "lung", "Tissue"),
    ]
    edges = [("liver", "expresses", gene, "") for gene in genes] + [("lung", "expresses", "IL2", "PMID:123|456")]
    edges += [(agent, "inhibits:in vitro", "IL2", "") for agent in [*drugs[:3], *toxins[:3], *odd]]
    for agent in drugs + toxins:
        edges += [(agent, "inhibits:in vitro", gene, "") for gene in draw.sample(genes[2:40], 3)]
    edges += [(drug, "activates:in vitro", draw.choice(genes[1:40]), "") for drug in drugs]
    edges += [(gene, "interacts", other, "") for gene in genes[2:] for other in draw.sample(genes, 8) if other != gene]
    path = tmp_path_factory.mktemp("served") / "awkward.kgask"
    edges, nodes = kgask.Table(["head", "relation", "tail", "pmid"], edges), kgask.Table(["id", "name", "kind"], nodes)
    valid = [(genes[n], "interacts", genes[n + 7]) for n in range(2, 702)]
    valid += [(drug, "activates:in vitro", "G50") for drug in drugs[:12]]
    kgask.train(edges, nodes=nodes, valid=valid, dim=8, reg=0.01, epochs=1, out=path, progress=False)
    return path


class Servers:
    """Starts the command, by default on a free port, and gives the address that it prints."""

    def __init__(self):
        self.running = {}

    def __call__(self, *arguments, port=0, **environment):
        command = [sys.executable, "-m", "kgask", *map(str, arguments), "--port", str(port)]
        inherited = {name: value for name, value in os.environ.items() if name != "KGASK_TOKEN"}
        server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=inherited | environment)
        address = server.stdout.readline().strip()
        self.running[address] = server
        return address

    def stop(self, address):
        server = self.running.pop(address)
        server.kill()
        server.communicate()


@pytest.fixture(scope="session")
def serve():
    servers = Servers()
    yield servers
    for address in list(servers.running):
        servers.stop(address)


@pytest.fixture(scope="session")
def awkward(serve, awkward_file):
    return serve("serve", awkward_file)


@pytest.fixture(scope="session")
def address(serve, model_file):
    return serve("serve", model_file)


@pytest.fixture(scope="session")
def find_program():
    """Gives the first of some names that is on the PATH. Outside CI, a test that lacks its program is skipped."""

    def find(*names):
        program = next(filter(None, map(shutil.which, names)), None)
        if program is None:
            (pytest.fail if "CI" in os.environ else pytest.skip)(f"{names[0]} is not on the PATH")
        return program

    return find


@pytest.fixture(scope="module")
def browser(find_program):
    program = find_program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    """Fails the test on a script error, a breach of the content policy, or a request to another server."""
    page, faults = browser.new_context().new_page(), []
    page.set_default_timeout(15_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.on(
        "request", lambda request: request.url.startswith(("http://127.0.0.1:", "blob:")) or faults.append(request.url)
    )
    yield page
    page.context.close()
    assert not faults
