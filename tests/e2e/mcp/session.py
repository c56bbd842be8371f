"""Talks to `semaprax-client mcp` through the official SDK, and prints what it was told.

Usage: session.py CLIENT CALLS, where CALLS is a JSON list of [tool, arguments].
An argument "$last" stands for the previous answer.
"""

import asyncio
import json
import os
import sys

from mcp import ClientSession, MCPError, StdioServerParameters, stdio_client


async def main():
    server = StdioServerParameters(
        command=sys.argv[1], args=["mcp"], env=dict(os.environ)
    )
    answers = []
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        tools = (await session.list_tools()).tools
        for name, arguments in json.loads(sys.argv[2]):
            for key, value in arguments.items():
                if value == "$last":
                    arguments[key] = answers[-1]["text"]
            try:
                result = await session.call_tool(name, arguments)
                answers.append(
                    {"text": result.content[0].text, "is_error": result.is_error}
                )
            except MCPError as error:
                answers.append({"text": str(error), "is_error": "protocol"})
    schemas = {tool.name: tool.input_schema for tool in tools}
    json.dump({"tools": schemas, "answers": answers}, sys.stdout)


asyncio.run(main())
