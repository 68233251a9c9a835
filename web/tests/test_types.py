"""The Python types of a result, and the page's types, have the fields that the engine's own types have."""

import dataclasses
import json
import pathlib
import re
import urllib.request

import pytest

import kgask

API = (pathlib.Path(__file__).parents[1] / "src" / "api.ts").read_text()
INTERFACES = dict(re.findall(r"export interface (\w+) {(.*?)}", API, re.DOTALL))
# The page has no use for some fields of these.
PARTLY_USED = {"Question", "Outline", "Judged", "Metrics"}
# The engine's types that a Python type stands for, where its name differs.
TYPES = {"Entity": ["Mention"], "Edge": ["edge"], "Operator": ["and", "or", "not"], "Fact": ["fact"]}
SCALARS = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean"}


@pytest.fixture(scope="module")
def engine(address):
    """For each type, and each sort of proof, its fields with their schemas."""
    bare, token = address.split("#token=")
    request = urllib.request.Request(f"{bare}api/openapi.json", headers={"Authorization": f"Bearer {token}"})
    with urllib.request.urlopen(request) as response:
        schemas = json.load(response)["components"]["schemas"]

    def fields(schema):
        base = fields(schemas[schema["$ref"].split("/")[-1]]) if "$ref" in schema else {}
        return base | schema.get("properties", {})

    proofs = {sort["properties"]["type"]["const"]: fields(sort) for sort in schemas["Proof"]["oneOf"]}
    return {name: fields(schema) for name, schema in schemas.items()} | proofs


def engine_fields(engine, name):
    return {field: schema for own in TYPES.get(name, [name]) for field, schema in engine[own].items()}


@pytest.mark.parametrize("name", INTERFACES)
def test_typescript_has_the_engines_fields(engine, name):
    expected, found = engine[name], dict(re.findall(r"(\w+)\??: ([^;]*[^;\s])", INTERFACES[name]))
    assert found.keys() <= expected.keys() if name in PARTLY_USED else found.keys() == expected.keys()
    for field, written in found.items():
        schema = expected[field]
        sort = schema.get("type") if isinstance(schema.get("type"), str | None) else schema["type"][0]
        if sort in SCALARS:
            assert written == SCALARS[sort], field
        assert written.endswith("[]") == (sort == "array"), field


@pytest.mark.parametrize("name", ["Entity", "Edge", "Operator", "Fact", "Reason", "Answer"])
def test_python_has_the_engines_fields(engine, name):
    # A proof's class tells its type, and an answer is the value of no variable in between.
    implied = {"Edge": {"type"}, "Fact": {"type"}, "Answer": {"variable"}}.get(name, set())
    found = {field.name for field in dataclasses.fields(getattr(kgask, name))}
    assert found == engine_fields(engine, name).keys() - implied


def test_python_answers_have_the_engines_fields(engine):
    assert all(hasattr(kgask.Answers, field) for field in engine["Answers"].keys() - {"answers", "query"})
