"""Through the official client."""

import json
import os
import sys
from contextlib import asynccontextmanager
from urllib.parse import quote

import anyio
import pytest
from mcp import Client, StdioServerParameters, types

from tests.support import dsh


@asynccontextmanager
async def connected(directory, *arguments, **options):
    server = StdioServerParameters(
        command=sys.executable,
        args=["-m", "khipu", *map(str, arguments)],
        env=dict(os.environ),
        cwd=directory,
    )
    async with Client(server, **options) as client:
        yield client


def call(directory, name, arguments, command=("mcp",), **options):
    async def once():
        async with connected(directory, *command, **options) as client:
            return await client.call_tool(name, arguments)

    return json.loads(anyio.run(once).content[0].text)


NOTE = {"topic": "Staging", "content": "Staging is on 8443.", "evidence": "ran curl"}


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_tools_policy_and_index(project, mode):
    async def session():
        async with connected(project, "mcp", mode=mode) as client:
            assert "long-term memory" in client.instructions
            saved = json.loads((await client.call_tool("memory_write", NOTE)).content[0].text)
            assert (saved["trust"], saved["scope"]) == ("claimed", "project")
            for name, arguments in [
                ("memory_write", NOTE | {"kind": "rule"}),
                ("memory_write", {}),
                ("memory_list", {}),
            ]:
                assert (await client.call_tool(name, arguments)).is_error
            assert "8443" in (await client.read_resource("khipu://index")).contents[0].text
            await client.call_tool("memory_activate", {})
            hints = {tool.name: tool.annotations for tool in (await client.list_tools()).tools}
            assert (
                hints["memory_search"].read_only_hint and hints["memory_archive"].destructive_hint
            )
            assert not hints["memory_write"].read_only_hint and "memory_summarize" not in hints
            assert all(hint.destructive_hint != hint.read_only_hint for hint in hints.values())
            assert (await client.list_resource_templates()).resource_templates == []

    anyio.run(session)


@pytest.mark.filterwarnings("ignore:.*roots")
def test_the_project_comes_from_the_flag_then_the_clients_roots(project, tmp_path, khipu, home):
    async def roots(_):
        as_vs_code_spells_it = f"file:///{quote(project.as_posix().lstrip('/'))}"
        return types.ListRootsResult(roots=[types.Root(uri=as_vs_code_spells_it)])

    call(home, "memory_write", NOTE, mode="legacy", list_roots_callback=roots)
    assert khipu("list")[0]["scope"] == "project"
    elsewhere = ("-C", tmp_path, "mcp", "--toolsets", "vault")
    assert call(project, "memory_recall", {"query": "staging"}, elsewhere)["count"] == 0
    assert "core, manage" in khipu.fails("mcp", "--toolsets", "nothing")


@pytest.mark.real_host
def test_what_one_agent_learns_the_other_knows(project, home):
    call(project, "memory_write", NOTE)
    dsh.install(home / ".dsh")
    with dsh.running(home / ".dsh", project) as host:
        last = host.turn(
            "We deploy on Fridays.",
            dsh.write("Deploys", "We deploy on Fridays.", "the user said so"),
        )
    assert "Staging is on 8443." in dsh.blocks(last)[0]
    assert call(project, "memory_search", {"query": "deploy"})["results"][0]["trust"] == "stated"
