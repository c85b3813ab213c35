"""Ways in besides the command line: skills, the MCP server and the local web page."""
