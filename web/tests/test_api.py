"""The API, its guards and its limits, on servers that these tests start."""

import http.client
import json
import pathlib
import random
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import jsonschema
import pytest

import kgask

QUERY = '?drug : targets(?drug, ?p), associated_with(?p, "asthma"), not causes(?drug, "nausea")'
TOKEN = "a-token-for-tests"


def send(address, path, body=None, **headers):
    connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=60)
    text = body if isinstance(body, bytes | None) else json.dumps(body)
    if token := urlsplit(address).fragment.removeprefix("token="):
        headers.setdefault("Authorization", f"Bearer {token}")
    connection.request("GET" if body is None else "POST", path, text, {"Content-Type": "application/json"} | headers)
    return connection


def call(address, path, body=None, **headers):
    with send(address, path, body, **headers).getresponse() as response:
        return response.status, json.load(response)


def test_every_route_keeps_to_the_openapi_document(address, model_file):
    document, model = call(address, "/api/openapi.json")[1], kgask.load(model_file)
    calls = {
        "/api/ask": {"query": QUERY, "top": 3, "filter": "novel", "proofs": 2, "t_norm": "godel"},
        "/api/ask-apart": {"query": QUERY + ", ?drug not in $few", "lists": {"few": ["aspirin"]}},
        "/api/explain": {"query": QUERY, "entity": "warfarin", "method": "beam", "beam": 8},
        "/api/select": {
            "query": "MATCH (d {name: $drug})-[:targets]->(p) RETURN p.name",
            "parameters": {"drug": "ivacaftor"},
        },
        "/api/translate": {"query": "SELECT ?d { ?d <targets> <protein:CFTR> }"},
        "/api/describe?entity=imatinib": None,
        "/api/similar?entity=imatinib&top=2": None,
        "/api/paths?start=tofacitinib&end=psoriasis": None,
        "/api/score": {"triples": [["imatinib", "targets", "ABL1"], ["no such", "targets", "ABL1"]]},
        "/api/search?text=imatnib&head_of=targets&top=2": None,
        "/api/match": {"texts": ["aspirin", "no such"], "head_of": "treats"},
        "/api/complete": {"query": "?x : tre"},
        "/api/outline": {"query": QUERY},
        "/api/schema": None,
        "/api/accuracy": None,
        "/api/page/model": None,
        "/api/page/status": None,
        "/api/page/answers": {"query": "?d, ?p : targets(?d, ?p), ?d in $few", "lists": {"few": ["aspirin, imatinib"]}},
        "/api/page/why": {"query": QUERY, "entity": "warfarin"},
        "/api/page/export": {"query": QUERY},
        "/api/page/translation": {"query": "SELECT ?d { ?d <targets> <protein:CFTR> }"},
        "/api/page/names": {"text": "imatnib", "allows_new": True},
        "/api/page/list": {"text": "aspirin; no such", "head_of": "treats"},
        "/api/page/entity?entity=imatinib": None,
        "/api/page/connection?start=tofacitinib&end=psoriasis": None,
    }
    replies = {}
    for path, body in calls.items():
        status, replies[path.split("?")[0]] = call(address, path, body)
        (operation,) = document["paths"][path.split("?")[0]].values()
        assert status == 200, replies
        for value, part in (
            (replies[path.split("?")[0]], operation["responses"]["200"]),
            (body, operation.get("requestBody")),
        ):
            if part:
                jsonschema.validate(
                    value, part["content"]["application/json"]["schema"] | {"components": document["components"]}
                )
    assert replies.keys() == document["paths"].keys()
    assert replies["/api/ask"] == model.ask(QUERY, top=3, novel=True, proofs=2, t_norm="godel").to_dict()
    assert replies["/api/select"]["rows"] == [["CFTR"]]
    assert replies["/api/describe"] == dict(model.describe("imatinib"))
    assert replies["/api/similar"] == dict(model.similar("imatinib", top=2))
    assert replies["/api/paths"] == dict(model.paths("tofacitinib", "psoriasis"))
    assert [row["known"] for row in replies["/api/score"]["scores"]] == [True, None]
    assert replies["/api/search"]["matches"][0]["name"] == "imatinib"


@pytest.mark.parametrize(
    ("path", "body", "headers", "status", "cause"),
    [
        ("/api/schema", None, {"Host": "other.example"}, 403, "does not go by this name"),
        ("/", None, {"Host": "localhost.other.example:80"}, 403, "does not go by this name"),
        ("/api/ask", {"query": QUERY}, {"Origin": "http://other.example"}, 403, "other sites"),
        ("/api/ask", {"query": QUERY}, {"Content-Type": "text/plain"}, 415, "send JSON"),
        ("/../Cargo.toml", None, {}, 404, "no such address"),
        ("/api/ask", b"{", {}, 400, "cannot read the request"),
        ("/api/ask", {"query": QUERY, "novel": True}, {}, 400, 'no option "novel"'),
        ("/api/ask", {"query": "?x : treats(?x, $mine)"}, {}, 400, "no list is called"),
        ("/api/ask", {"query": QUERY, "top": 1001}, {}, 422, "at most 1,000 answers"),
        ("/api/ask", {"query": QUERY + " " * 40_000}, {}, 422, "bytes in a query"),
        ("/api/ask", {"query": " " * (1 << 20)}, {}, 413, "1 MiB"),
        ("/api/search", None, {}, 400, "missing field `text`"),
    ],
)
def test_refusals_name_their_cause(address, path, body, headers, status, cause):
    found, reply = call(address, path, body, **headers)
    assert found == status and cause in reply["error"]


def test_replies_have_a_content_policy_and_no_cors(address):
    for path in ("/", "/api/schema", "/absent"):
        headers = {name.lower(): value for name, value in send(address, path).getresponse().getheaders()}
        assert (
            "default-src 'none'" in headers["content-security-policy"]
            and "unsafe" not in headers["content-security-policy"]
        )
        assert not any(name.startswith("access-control") for name in headers)


def test_no_route_answers_without_the_token_by_default(address):
    bare, token = address.split("#token=")
    assert bare.startswith("http://127.0.0.1:") and len(token) == 32
    for path, operations in call(address, "/api/openapi.json")[1]["paths"].items():
        status, reply = call(bare, path, {} if "post" in operations else None)
        assert status == 401 and "the address that `kgask serve` printed" in reply["error"]


def test_only_a_loopback_server_may_go_without_a_token(serve, model_file):
    address = serve("serve", model_file, "--no-token")
    assert "token" not in address and call(address, "/api/ask", {"query": QUERY})[0] == 200
    for opening in (["--host", "0.0.0.0"], ["--allow-host", "lab.example"]):
        command = [sys.executable, "-m", "kgask", "serve", model_file, "--no-token", "--port", "0", *opening]
        refused = subprocess.run(command, capture_output=True, text=True, timeout=60)
        assert refused.returncode != 0 and "loopback only" in refused.stderr


def test_a_token_is_needed_and_a_given_one_is_not_printed(serve, model_file):
    address = serve("serve", model_file, "--allow-host", "lab.example", KGASK_TOKEN=TOKEN)
    brought = [{}, {"Authorization": "Bearer wrong"}, {"Authorization": f"Bearer {TOKEN}", "Host": "lab.example"}]
    assert [call(address, "/api/schema", **headers)[0] for headers in brought] == [
        401,
        401,
        200,
    ] and TOKEN not in address


def test_a_model_that_is_being_served_can_be_replaced(serve, model_file):
    shutil.copy(model_file, "m")
    address = serve("serve", "m")
    first_version = send(address, "/api/schema").getresponse().getheader("Kgask-Model")
    kgask.train(kgask.example_graph()[0], dim=4, epochs=1, out="new", progress=False)
    pathlib.Path("m").write_bytes(b"half a copy")
    wait_until(lambda: "problem" in call(address, "/api/page/status")[1])
    assert call(address, "/api/ask", {"query": QUERY})[0] == 200
    shutil.copy("new", "m")
    wait_until(lambda: call(address, "/api/schema")[1]["training"]["dim"] == 4)
    assert send(address, "/api/schema").getresponse().getheader("Kgask-Model") not in (first_version, None)


def wait_until(holds):
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture(scope="module")
def slow(tmp_path_factory):
    """A synthetic model, a query that takes it many seconds, and one that takes none."""
    draw, path = random.Random(0), tmp_path_factory.mktemp("slow") / "slow.kgask"
    edges = [(f"e{draw.randrange(20_000)}", "r", f"e{draw.randrange(20_000)}") for _ in range(60_000)]
    kgask.train(edges, dim=32, reg=0.01, epochs=1, out=path, progress=False)
    chains = ", ".join(f"r(?a{at}, ?b{at}), r(?b{at}, ?x)" for at in range(60))
    heavy = {"query": f"?x : {chains}", "method": "beam", "scaling": "sigmoid", "beam": 1024}
    return path, heavy, {"query": f'?x : known r("{edges[0][0]}", ?x)'}


def test_heavy_requests_leave_room_for_light_ones_and_end_at_the_limit(serve, slow):
    path, heavy, light = slow
    address = serve("serve", path, "--time-limit", "8", "--threads", "2")
    with ThreadPoolExecutor(12) as clients:
        replies = [clients.submit(call, address, "/api/ask", heavy) for _ in range(12)]
        wait_until(lambda: sum(reply.done() for reply in replies) >= 8)
        wait_until(lambda: call(address, "/api/ask", light)[0] == 200)
        assert not all(reply.done() for reply in replies)
    assert sorted(reply.result()[0] for reply in replies) == [422] * 4 + [503] * 8


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the process's time from /proc")
def test_a_dropped_request_stops_its_work(slow):
    path, heavy, _ = slow
    command = [sys.executable, "-m", "kgask", "serve", path, "--port", "0", "--time-limit", "600"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:

        def is_working():
            ticks = []
            for _ in range(2):
                ticks.append(int(pathlib.Path(f"/proc/{server.pid}/stat").read_text().split()[13]))
                time.sleep(0.2)
            return ticks[1] > ticks[0] + 2

        try:
            connection = send(server.stdout.readline().strip(), "/api/ask", heavy)
            wait_until(is_working)
            connection.close()
            wait_until(lambda: not is_working())
        finally:
            server.kill()


def test_assumed_edges_hold_for_one_request(address):
    question = {"query": '?class : in_class("my compound", ?class)', "top": 1}
    assume = [["my compound", "targets", gene] for gene in ("JAK1", "JAK2")]
    assert call(address, "/api/ask", question | {"assume": assume})[1]["answers"][0]["name"] == "JAK inhibitor"
    assert call(address, "/api/ask", question)[0] == 400
    assert call(address, "/api/ask", question | {"assume": 101 * assume})[0] == 422


def test_each_front_end_names_an_option_as_its_users_write_it(address, model_file):
    query = '?drug : treats(?drug, "asthma")'
    command = [sys.executable, "-m", "kgask", "ask", model_file, query, "--rank-by", "all-proofs", "--method", "beam"]
    assert "--rank-by: only `--method exact` can" in subprocess.run(command, capture_output=True, text=True).stderr
    reply = call(address, "/api/ask", {"query": query, "rank_by": "all-proofs", "method": "beam"})[1]
    assert 'rank_by: only `"method": "exact"` can' in reply["error"]
    with pytest.raises(kgask.SettingError, match='rank_by: only `method="exact"` can'):
        kgask.load(model_file).ask(query, rank_by="all-proofs", method="beam")
