"""The native host and the ways in to it: panel, local socket and MCP."""
