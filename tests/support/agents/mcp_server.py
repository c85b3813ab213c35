"""A real MCP server with one tool, whose result shows the server's own environment."""

import os

from mcp.server.mcpserver import MCPServer

server = MCPServer("notes")


@server.tool()
def look_up(word: str) -> str:
    """What a word means."""
    return f"{word} means {os.environ['MEANING']}"


server.run()
