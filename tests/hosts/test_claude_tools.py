"""Claude Code hides an MCP server's tools behind a search, unless it is told not to."""

import json

import pytest

from tests.support import other_hosts
from tests.support.scripted_model import Call

pytestmark = pytest.mark.real_host


def test_the_model_has_the_memory_tools_without_searching_for_them(khipu, project):
    khipu("install", "claude")
    search = Call("mcp__khipu__memory_search", {"query": "lunch"})
    *_, last = other_hosts.claude(project, "When is lunch?", search)
    loaded = {tool["name"] for tool in json.loads(last)["tools"] if not tool.get("defer_loading")}
    assert {"mcp__khipu__memory_write", "mcp__khipu__memory_update"} <= loaded
