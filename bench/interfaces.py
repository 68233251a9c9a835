"""What Python and HTTP add to the engine's own time, and the server under load. They need the package installed."""

import gzip
import http.client
import json
import os
import random
import statistics
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, urlsplit

import kgask as package
from common import RELEASE, SPLITS, Graphs, kgask, run, table

Item = TypeVar("Item")


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def milliseconds(work: Callable[[Item], object], items: Iterable[Item]) -> list[float]:
    return sorted(1e3 * seconds(lambda: work(item)) for item in items)  # noqa: B023


class Client:
    def __init__(self, address: str) -> None:
        self.connection = http.client.HTTPConnection(urlsplit(address).netloc)
        token = os.environ.get("KGASK_TOKEN") or urlsplit(address).fragment.removeprefix("token=")
        self.headers = {"Content-Type": "application/json", "Authorization": f"Bearer {token}"}

    def call(self, path: str, body: object = None) -> int:
        text = None if body is None else json.dumps(body).encode()
        self.connection.request("POST" if text else "GET", f"/api/{path}", text, self.headers)
        with self.connection.getresponse() as response:
            response.read()
            return response.status

    def ok(self, path: str, body: object = None) -> None:
        status = self.call(path, body)
        assert status == 200, (status, path, body)


@contextmanager
def serving(model: Path) -> Iterator[tuple[str, int]]:
    """The address and the process id."""
    command: list[str | Path] = [RELEASE / "kgask", "serve", model, "--port", "0", "--quiet"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            yield server.stdout.readline().strip(), server.pid
        finally:
            server.kill()


def hetionet_queries(graphs: Graphs) -> list[Any]:
    with gzip.open(graphs.file("hetionet", "test-queries"), "rt") as lines:
        return list(map(json.loads, lines))


def single_queries(graphs: Graphs) -> None:
    path, queries = graphs.model("hetionet"), hetionet_queries(graphs)
    model, shapes = package.load(path), ["1p", "2i", "2p", "3p"]
    engine = json.loads(run(RELEASE / "examples" / "latency", path, graphs.file("hetionet", "test-queries")).out)[
        "exact"
    ]

    def row(name: str, ask: Callable[[str], object]) -> list[str]:
        own = [[query["query"] for query in queries if query["shape"] == shape] for shape in shapes]
        milliseconds(ask, own[-1])
        medians = [statistics.median(milliseconds(ask, texts)) for texts in own]
        return [
            name,
            *(f"{ms:.2f} ({ms - engine[shape]['median']:+.2f})" for shape, ms in zip(shapes, medians, strict=True)),
        ]

    rows = [["The engine", *(f"{engine[shape]['median']:.2f}" for shape in shapes)], row("Python", model.ask)]
    rows.append(row("Python, with every proof as objects", lambda text: list(model.ask(text))))
    with serving(path) as (address, _):
        client, draw = Client(address), random.Random(0)
        rows.append(row("HTTP, with Python's client", lambda text: client.ok("ask", {"query": text})))
        table(["Median milliseconds (added)", *shapes], rows)
        names = draw.sample(model.entities.column("name"), 200)
        texts = [text for name in names for text in (name, name[:1], name[:4], name[:3] + name[4:])]
        times = milliseconds(lambda text: client.ok(f"search?text={quote(text[:200])}"), texts)
    print(f"\nName search by HTTP: median {statistics.median(times):.1f} ms, worst of {len(times)} {times[-1]:.1f} ms")


def python_batches(graphs: Graphs) -> None:
    path, texts, batch = (
        graphs.model("hetionet"),
        [it["query"] for it in hetionet_queries(graphs)] * 5,
        graphs.work / "batch.jsonl",
    )
    batch.write_text("".join(json.dumps({"query": text}) + "\n" for text in texts))
    train, valid, test = (graphs.file("hetionet", split) for split in SPLITS)
    settings: Any = {"valid": valid, "test": test, "nodes": graphs.file("hetionet", "nodes"), "reg": 0.03, "epochs": 3}
    jobs: dict[str, tuple[Callable[[], object], Callable[[], object]]] = {
        "Three epochs of training": (
            lambda: graphs.train("hetionet", graphs.work / "short.kgask", "--reg", "0.03", "--epochs", "3"),
            lambda: package.train(train, out=graphs.work / "short.kgask", progress=False, **settings),
        ),
        f"{len(texts):,} queries": (
            lambda: kgask("ask", path, "--queries", batch),
            lambda: package.load(path).ask_many(texts),
        ),
        "The same to a TSV file": (
            lambda: kgask("ask", path, "--queries", batch, "--format", "tsv"),
            lambda: package.load(path).ask_many(texts, out=graphs.work / "batch.tsv"),
        ),
    }
    times = {name: [seconds(job) for job in both] for name, both in jobs.items()}
    table(
        ["Job", "Command", "Python"],
        ([name, f"{a:.1f} s", f"{b:.1f} s ({b / a - 1:+.0%})"] for name, (a, b) in times.items()),
    )


def load(graphs: Graphs, duration: float = 60) -> None:
    texts, model = [query["query"] for query in hetionet_queries(graphs)], graphs.model("hetionet")
    heavy = {
        "query": "?x : GiG(?a, ?b), GiG(?b, ?c), GiG(?c, ?d), GiG(?d, ?x)",
        "method": "beam",
        "scaling": "sigmoid",
        "beam": 1024,
    }
    with serving(model) as (address, process):
        light, end = Client(address), threading.Event()

        def megabytes() -> int:
            return int(Path(f"/proc/{process}/statm").read_text().split()[1]) * 4096 // 2**20

        def client(bodies: Callable[[], object]) -> Counter[int]:
            own, statuses = Client(address), Counter[int]()
            while not end.is_set():
                statuses[own.call("ask", bodies())] += 1
            return statuses

        def latencies() -> str:
            times = milliseconds(lambda text: light.ok("ask", {"query": text}), texts[::3])
            return f"median {statistics.median(times):.1f} ms, 99th percentile {times[len(times) * 99 // 100]:.1f} ms"

        with ThreadPoolExecutor(64) as threads:
            clients = [threads.submit(client, lambda: {"query": random.choice(texts)}) for _ in range(64)]
            memory = [megabytes() for _ in range(6) if not end.wait(duration / 6)]
            end.set()
            statuses = sum((future.result() for future in clients), Counter[int]())
            end.clear()
            light = Client(address)
            alone, busy = latencies(), threads.submit(client, lambda: heavy)
            time.sleep(0.5)
            beside = latencies()
            end.set()
            busy.result()
    print(f"\n64 clients for {duration:.0f} s: replies by status {dict(statuses)}; MB at each sixth {memory}")
    print(f"One client: {alone}. Beside a heavy query: {beside}")
