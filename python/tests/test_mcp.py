"""`kgask mcp`, through the protocol's official Python client."""

import asyncio
import sys

from mcp import ClientSession, StdioServerParameters, stdio_client

QUERY = '?drug : targets(?drug, ?p), associated_with(?p, "{}")'


def converse(model, folder, talk):
    model.save(folder / "model.kgask")
    server = StdioServerParameters(command=sys.executable, args=["-m", "kgask", "mcp", str(folder / "model.kgask")])

    async def run():
        async with stdio_client(server, errlog=sys.__stderr__) as streams, ClientSession(*streams) as session:
            await session.initialize()

            async def call(tool, fails=False, **arguments):
                result = await session.call_tool(tool, arguments)
                assert result.is_error == fails, result
                return result.content[0].text

            await talk(session, call)

    asyncio.run(run())


def test_a_client_goes_from_a_misspelt_name_to_an_explained_answer(model, tmp_path):
    async def talk(session, call):
        tools = (await session.list_tools()).tools
        assert [tool.name for tool in tools] == ["schema", "search", "ask", "explain", "describe", "paths", "score"]
        assert all(tool.annotations.read_only_hint for tool in tools)
        assert "associated_with" in await call("schema")

        error = await call("ask", fails=True, query=QUERY.format("cystik fibrosis"))
        assert "cystic fibrosis" in error and '`"cystik fibrosis"`' in error
        found = (await call("search", text="cystik fibrosis")).splitlines()[1].split()[0]
        known, predicted = (await call("ask", query=QUERY.format(found))).split("Predicted answers")
        assert "ivacaftor" in known and "predicted" not in known and "1. tezacaftor" in predicted

        why = await call("explain", query=QUERY.format(found), entity="tezacaftor")
        assert why.startswith("tezacaftor is a predicted answer, at rank 1") and "because" in why
        assert "CFTR modulator" in await call("paths", start="tezacaftor", end="CFTR")
        assert "predicted: CFTR" in await call("describe", entity="tezacaftor")
        scored = await call("score", triples=[["ivacaftor", "targets", "CFTR"], ["tezacaftor", "targets", "CFTR"]])
        assert [line.split()[-1] for line in scored.splitlines()] == ["status", "known", "predicted"]

    converse(model, tmp_path, talk)


def test_replies_are_bounded_and_wrong_arguments_are_named(model, tmp_path):
    async def talk(session, call):
        long = await call("ask", query="?drug, ?effect : causes(?drug, ?effect)", top=1000)
        assert len(long) < 25_000 and long.count("[Cut here") == 2 and "Predicted answers" in long
        assert "tpo" in await call("ask", fails=True, query=QUERY.format("asthma"), tpo=3)
        assert "entity" in await call("describe", fails=True)

    converse(model, tmp_path, talk)
