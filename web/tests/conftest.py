"""Servers on loopback, and a real browser."""

import os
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
def serve():
    """Starts the command on a free port, and gives the address that it prints."""
    started = []

    def start(*arguments, **environment):
        command = [sys.executable, "-m", "kgask", *map(str, arguments), "--port", "0"]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | environment))
        return started[-1].stdout.readline().strip()

    yield start
    for server in started:
        server.kill()
        server.communicate()


@pytest.fixture(scope="session")
def address(serve, model_file):
    return serve("serve", model_file)


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if program is None:
        (pytest.fail if "CI" in os.environ else pytest.skip)("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    """Fails the test on a script error, a breach of the content policy, or a request to another server."""
    page, faults = browser.new_page(), []
    page.set_default_timeout(15_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.on(
        "request", lambda request: request.url.startswith(("http://127.0.0.1:", "blob:")) or faults.append(request.url)
    )
    yield page
    page.close()
    assert not faults
