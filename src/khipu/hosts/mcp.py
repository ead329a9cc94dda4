"""The tools, the policy and the index for any MCP client, over stdio."""

import os
import re
import sys
import warnings
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import anyio
from mcp import MCPError, types
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.stdio import stdio_server

from khipu.agent import briefing, offer
from khipu.agent.conversation import Conversation
from khipu.agent.host import HostServices
from khipu.agent.tools.definition import Tool
from khipu.compat import tools
from khipu.errors import KhipuError, NotFound
from khipu.hosts import hooks, mcp_callers
from khipu.hosts.mcp_probe import serve_past_probes
from khipu.hosts.warm.server import listening
from khipu.operations import switch
from khipu.operations.scoped_store import scoped_to
from khipu.operations.workspace import Workspace
from khipu.scope.location import locate
from khipu.version import VERSION

INDEX_URI = "khipu://index"


class _Handlers:
    def __init__(
        self, workspace: Workspace, directory: str | None, toolsets: tuple[str, ...]
    ) -> None:
        self._workspace, self._directory = workspace, directory
        self._toolsets = set(toolsets or tools.from_the_start(workspace))

    async def list_tools(self, *_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(tool) for tool in self._offered()])

    async def call_tool(
        self, context: Any, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        directory = await self._project_directory(context)
        try:
            text, failed = await anyio.to_thread.run_sync(self._call, call, directory), False
        except KhipuError as error:
            text, failed = str(error), True
        if call.name == "memory_activate" and not failed and "manage" not in self._toolsets:
            self._toolsets.add("manage")
            await context.session.send_tool_list_changed()
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=text)], is_error=failed
        )

    async def list_resources(self, *_: object) -> types.ListResourcesResult:
        about = "This project's memories and the global ones, within the index's budget."
        index = types.Resource(
            uri=INDEX_URI, name="index", description=about, mime_type="text/plain"
        )
        return types.ListResourcesResult(resources=[index])

    async def list_resource_templates(self, *_: object) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=[])

    async def read_resource(
        self, context: Any, wanted: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        if str(wanted.uri) != INDEX_URI:
            raise MCPError(types.INVALID_PARAMS, f"The only resource is {INDEX_URI}.")
        directory = await self._project_directory(context)
        text = await anyio.to_thread.run_sync(self._index, directory)
        contents = types.TextResourceContents(
            uri=INDEX_URI, mime_type="text/plain", text=text or "No memories yet."
        )
        return types.ReadResourceResult(contents=[contents])

    def _index(self, directory: str) -> str:
        scoped = scoped_to(self._workspace, directory)
        if off := switch.state(self._workspace.root, scoped.location):
            return str(switch.refusal(off))
        with switch.hiding(self._workspace.root, scoped.location):
            return briefing.index(scoped)

    def _is_off(self, folder: str) -> bool:
        with suppress(KhipuError):  # it is no path, which the call will say
            return bool(switch.state(self._workspace.root, locate(folder)))
        return False

    def _offered(self) -> list[Tool]:
        return tools.offered(self._workspace, HostServices(), self._toolsets)

    def _call(self, call: types.CallToolRequestParams, directory: str) -> str:
        if call.name not in (tool.name for tool in self._offered()):
            raise NotFound(f"The tool {call.name[:60]!r} is not offered. Try memory_activate.")
        root = self._workspace.root
        caller = mcp_callers.identify(root, call.name, call.arguments, call.meta, directory)
        if caller.is_off:
            raise switch.refusal(switch.Off.CONVERSATION)
        directory = self._directory or caller.directory or directory
        conversation = Conversation(
            self._workspace, caller.session, directory, subagent=caller.subagent
        )
        return tools.call(conversation, call.name, call.arguments)

    async def _project_directory(self, context: Any) -> str:
        if self._directory:
            return self._directory
        if context.session.check_client_capability(
            types.ClientCapabilities(roots=types.RootsCapability())
        ):
            # Newer protocol versions have no roots, and no way to ask a client anything.
            with (
                suppress(MCPError),
                anyio.move_on_after(5),
                warnings.catch_warnings(action="ignore"),
            ):
                roots = (await context.session.list_roots()).roots
                if folders := [_folder_of(str(root.uri)) for root in roots]:
                    # The first is the project, but a client that has one open that is off is off.
                    return next(filter(self._is_off, folders), folders[0])
        return os.getcwd()


def _folder_of(uri: str) -> str:
    """VS Code escapes the colon of a drive. A host's name is part of the path only on Windows."""
    parts = urlsplit(re.sub(r"(?i)^(file:///[a-z])%3A", r"\1:", uri))
    is_share = sys.platform == "win32" and parts.netloc not in ("", "localhost")
    return url2pathname(f"//{parts.netloc}{parts.path}" if is_share else parts.path)


def _described(tool: Tool) -> types.Tool:
    hints = types.ToolAnnotations(
        read_only_hint=not tool.writes, destructive_hint=tool.destructive, open_world_hint=False
    )
    return types.Tool(
        name=tool.name, description=tool.description, input_schema=tool.schema(), annotations=hints
    )


def serve(store: str | None, directory: str | None, toolsets: tuple[str, ...]) -> None:
    with Workspace(store, semantic="background") as workspace:
        workspace.embeddings.start()
        handlers = _Handlers(workspace, directory, toolsets)
        server = Server(
            "khipu",
            version=VERSION,
            instructions=offer.policy(workspace),
            on_list_tools=handlers.list_tools,
            on_call_tool=handlers.call_tool,
            on_list_resources=handlers.list_resources,
            on_list_resource_templates=handlers.list_resource_templates,
            on_read_resource=handlers.read_resource,
        )

        async def run() -> None:
            async with stdio_server() as (incoming, outgoing):
                options = server.create_initialization_options(
                    NotificationOptions(tools_changed=True)
                )
                serve = partial(server.run, initialization_options=options)
                await serve_past_probes(serve, incoming, outgoing)

        if switch.process_is_off():
            anyio.run(run)
            return
        with listening(workspace.root, partial(hooks.handle_in_server, workspace)):
            anyio.run(run)
