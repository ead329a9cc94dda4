import json
import subprocess

from tests.support.command import PROGRAM


def test_a_client_that_gave_up_on_its_probe_can_still_shake_hands(project):
    """Copilot CLI does so when the server is slow to start."""
    client = {"name": "impatient", "version": "1"}
    envelope = {"protocolVersion": "2026-07-28", "clientCapabilities": {}, "clientInfo": client}
    probe = {"_meta": {f"io.modelcontextprotocol/{key}": value for key, value in envelope.items()}}
    handshake = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
    with subprocess.Popen(
        [*PROGRAM, "mcp"], cwd=project, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:
        for number, (method, params) in enumerate(
            [("server/discover", probe), ("initialize", handshake)]
        ):
            request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            server.stdin.write(json.dumps(request).encode() + b"\n")
        server.stdin.flush()
        found, opened = (json.loads(server.stdout.readline()) for _ in "ab")
    assert "2026-07-28" in found["result"]["supportedVersions"]
    assert opened["result"]["protocolVersion"] == "2025-11-25" and server.returncode == 0
