"""Long calls, threads, forks and clusters."""

import multiprocessing
import os
import pathlib
import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from distributed import Client, LocalCluster

import kgask

EDGES, NODES = kgask.example_graph()
SCREEN = "?other : targets($drug, ?p), targets(?other, ?p), not causes(?other, $effect)"
GRID = {"dim": [8, 16], "reg": [0.01, 0.3]}


def of_kind(model, kind):
    return [entity["id"] for entity in model.entities if entity["kind"] == kind]


def screen(model, out, executor=None):
    each = {"drug": of_kind(model, "Drug"), "effect": of_kind(model, "SideEffect")[:20]}
    model.screen(SCREEN, each, top=3, out=out, executor=executor, progress=False)
    return pathlib.Path(out).read_bytes()


def test_ctrl_c_stops_training_while_other_threads_run():
    def interrupt():
        # These steps need the GIL.
        for _ in range(30):
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt, match="best model so far"):
        kgask.train(EDGES, dim=8, reg=0.01, epochs=10**9, out="m", progress=False)
    assert kgask.load("m").training["epochs"] >= 1


def test_progress_shows_in_a_notebook(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "ipykernel", object())
    monkeypatch.setattr(kgask._progress, "QUIET_SECONDS", 0)
    kgask.train(EDGES, dim=64, reg=0.01, epochs=300)
    assert re.search(r"\rtraining .{30} \d+%", capsys.readouterr().err)


def test_threads_and_forked_processes_give_the_same_rows(model):
    expected = screen(model, "one.tsv")
    with ThreadPoolExecutor(3) as threads, ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as processes:
        assert screen(model, "threads.tsv", threads) == screen(model, "processes.tsv", processes) == expected


def test_a_replaced_file_is_not_taken_for_the_model(model):
    model.save("m")
    mine = kgask.load("m")
    kgask.train(EDGES, dim=4, epochs=1, out="other", progress=False)
    pathlib.Path("m").write_bytes(pathlib.Path("other").read_bytes())
    query = '?x : treats(?x, "asthma")'
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as processes:
        assert mine.ask_many([query], executor=processes)[0] == mine.ask(query) == model.ask(query)


def test_a_dask_cluster_gives_what_one_process_gives_though_a_worker_is_killed(model):
    alone = kgask.grid_search(EDGES, GRID, epochs=5, progress=False)
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster, Client(cluster) as client:
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            cluster.scheduler_address,
            "--host",
            "127.0.0.1",
        ]
        workers = [subprocess.Popen([*command, "--no-nanny", "--no-dashboard", "--nthreads", "1"]) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=120)
            found = kgask.grid_search(EDGES, GRID, epochs=5, executor=client.get_executor(), progress=False)
            assert found.trials == alone.trials and (found.best.entity_embeddings == alone.best.entity_embeddings).all()
            expected = screen(model, "one.parquet")
            assert screen(model, "cluster.parquet", client) == expected
            assert list(client.run(lambda: sys.modules["kgask._parallel"].loaded.cache_info().misses).values()) == [
                1,
                1,
            ]

            def queries(texts):
                for at, text in enumerate(texts):
                    if at == len(texts) // 2:
                        workers[0].kill()
                    # A stopped worker keeps the tasks that it gets, so the kill is sure to lose some.
                    if at == len(texts) // 8:
                        workers[0].send_signal(signal.SIGSTOP)
                    yield text

            texts = [f"?x : targets({kgask.quote(drug)}, ?p), targets(?x, ?p)" for drug in of_kind(model, "Drug")] * 60
            survived = model.ask_many(queries(texts), executor=client, progress=False)
            assert workers[0].wait() == -signal.SIGKILL and list(survived) == list(
                model.ask_many(texts, progress=False)
            )
        finally:
            for worker in workers:
                worker.kill()
