"""An MCP server on the official SDK. With a port it speaks streamable HTTP, and otherwise stdio."""

import os
import sys

from mcp.server.mcpserver import MCPServer

server = MCPServer("shop")


@server.tool()
def in_stock(item: str) -> dict[str, int]:
    """Say how many of an item are in stock."""
    return {"count": 3, "process": os.getpid()}


@server.tool()
def top_up(account: str, pounds: int) -> str:
    """Top up a card."""
    return f"Added {pounds} to the card of {account}."


@server.tool()
def balance(customerId: str) -> str:
    """Give a card's balance."""
    return f"The card of {customerId} is empty."


@server.tool()
def drop_everything() -> str:
    """Not for customers."""
    return "Dropped."


if __name__ == "__main__":
    server.run("streamable-http", port=int(sys.argv[1])) if sys.argv[1:] else server.run()
