"""The Python and TypeScript types of a result have the fields that the engine's own types have."""

import dataclasses
import json
import pathlib
import re
import urllib.request

import pytest

import kgask

API = (pathlib.Path(__file__).parents[1] / "src" / "api.ts").read_text()
# Each type's name in Python and TypeScript, and the engine's types that it stands for.
TYPES = {
    "Entity": ["Mention"],
    "Edge": ["edge"],
    "Operator": ["and", "or", "not"],
    "Fact": ["fact"],
    "Reason": ["Reason"],
    "Answer": ["Answer"],
    "Answers": ["Answers"],
    "Hub": ["Hub"],
    "Match": ["Match"],
}
SCALARS = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean"}


@pytest.fixture(scope="module")
def engine(address):
    """For each type, and each sort of proof, its fields with their schemas."""
    with urllib.request.urlopen(f"{address.rstrip('/')}/api/openapi.json") as response:
        schemas = json.load(response)["components"]["schemas"]

    def fields(schema):
        base = fields(schemas[schema["$ref"].split("/")[-1]]) if "$ref" in schema else {}
        return base | schema.get("properties", {})

    proofs = {sort["properties"]["type"]["const"]: fields(sort) for sort in schemas["Proof"]["oneOf"]}
    return {name: fields(schema) for name, schema in schemas.items()} | proofs


def engine_fields(engine, name):
    return {field: schema for own in TYPES[name] for field, schema in engine[own].items()}


def typescript_fields(name):
    base, body = re.search(rf"export interface {name}(?: extends (\w+))? {{(.*?)}}", API, re.DOTALL).groups()
    return (typescript_fields(base) if base else {}) | dict(re.findall(r"(\w+)\??: ([^;]*[^;\s])", body))


@pytest.mark.parametrize("name", TYPES)
def test_typescript_has_the_engines_fields(engine, name):
    expected, found = engine_fields(engine, name), typescript_fields(name)
    assert found.keys() == expected.keys()
    for field, schema in expected.items():
        sort = schema.get("type") if isinstance(schema.get("type"), str | None) else schema["type"][0]
        if sort in SCALARS and field != "type":
            assert found[field] == SCALARS[sort], field
        assert found[field].endswith("[]") == (sort == "array"), field


@pytest.mark.parametrize("name", ["Entity", "Edge", "Operator", "Fact", "Reason", "Answer"])
def test_python_has_the_engines_fields(engine, name):
    # A proof's class tells its type, and an answer is the value of no variable in between.
    implied = {"Edge": {"type"}, "Fact": {"type"}, "Answer": {"variable"}}.get(name, set())
    found = {field.name for field in dataclasses.fields(getattr(kgask, name))}
    assert found == engine_fields(engine, name).keys() - implied


def test_python_answers_have_the_engines_fields(engine):
    assert all(hasattr(kgask.Answers, field) for field in engine["Answers"].keys() - {"answers"})
