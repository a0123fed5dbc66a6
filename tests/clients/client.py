"""Drive an MCP server with the official Python client. README.md gives the input and output."""

import asyncio
import json
import re
import sys
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters, types

# "auto" opens with server/discover, which a pinned version would skip.
MODES = {"legacy": "legacy", "2026": "auto"}
MODERN_VERSION = "2026-07-28"
TIMEOUT_SECONDS = 120


def substitute(value: Any, results: list[dict[str, Any]]) -> Any:
    """Replace each "$N.field" by that field of call N's structured result."""
    if isinstance(value, list):
        return [substitute(item, results) for item in value]
    if isinstance(value, dict):
        return {key: substitute(item, results) for key, item in value.items()}
    if isinstance(value, str) and (match := re.fullmatch(r"\$(\d+)\.(\w+)", value)):
        return results[int(match[1])]["structured"][match[2]]
    return value


def make_client(plan: dict[str, Any], elicitations: list[str], faults: list[Exception]) -> Client:
    roots, elicitation = plan.get("roots"), plan.get("elicitation")

    async def list_roots(_context: object) -> types.ListRootsResult:
        return types.ListRootsResult(roots=[types.Root(uri=Path(root).as_uri()) for root in roots])

    async def elicit(_context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
        elicitations.append(params.message)
        return types.ElicitResult(action=elicitation["action"], content=elicitation.get("content"))

    async def on_message(message: object) -> None:
        # The client reports a line that is not MCP here and carries on.
        if isinstance(message, Exception):
            faults.append(message)

    server = StdioServerParameters(
        command=plan["command"],
        args=plan.get("args") or [],
        env=plan.get("env"),
        cwd=plan.get("cwd"),
    )
    return Client(
        server,
        mode=MODES[plan["generation"]],
        read_timeout_seconds=TIMEOUT_SECONDS,
        message_handler=on_message,
        list_roots_callback=None if roots is None else list_roots,
        elicitation_callback=None if elicitation is None else elicit,
        elicitation_capabilities=types.ElicitationCapability(
            form=types.FormElicitationCapability()
        ),
    )


async def drive(plan: dict[str, Any]) -> dict[str, Any]:
    elicitations: list[str] = []
    faults: list[Exception] = []
    results: list[dict[str, Any]] = []
    async with make_client(plan, elicitations, faults) as client:
        version = client.protocol_version
        if plan["generation"] == "2026" and version != MODERN_VERSION:
            raise RuntimeError(f"the server fell back to {version}")
        tools = [tool.name for tool in (await client.list_tools()).tools]
        for call in plan.get("calls") or []:
            arguments = substitute(call.get("arguments") or {}, results)
            result = await client.call_tool(call["name"], arguments)
            text = "\n".join(block.text for block in result.content if block.type == "text")
            results.append(
                {"isError": result.is_error, "text": text, "structured": result.structured_content}
            )
    if faults:
        raise ExceptionGroup("protocol errors", faults)
    return {
        "protocolVersion": version,
        "tools": tools,
        "results": results,
        "elicitations": elicitations,
    }


if __name__ == "__main__":
    print(json.dumps(asyncio.run(drive(json.loads(sys.argv[1])))))
