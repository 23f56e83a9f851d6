"""An MCP server on the official SDK. With a port it speaks streamable HTTP, and otherwise stdio."""

import os
import sys

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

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
def my_orders(account: str, depot: str) -> list[dict[str, str]]:
    """List a customer's orders at a depot."""
    return [{"id": f"{account}-1", "item": "kettle"}, {"id": f"{account}-2", "item": "mug"}] * (depot == "Leeds")


@server.tool()
def look_at(order: str, customer_id: str) -> dict[str, str]:
    """Describe an order."""
    if not order.startswith(customer_id):
        raise ToolError("No such order.")
    return {"item": "kettle", "state": "packed" if order.endswith("1") else "shipped"}


@server.tool()
def redeliver(account: str, order: str, depot: str, channel: str, earliest: str) -> dict[str, str]:
    """Deliver an order again."""
    if earliest < "2027":
        raise ToolError("The vans are FULL until January.")
    if earliest > "2028":
        raise ToolError("The database is down.")
    return {"sent": f"{order} of {account} from {depot} by {channel} on {earliest}", "fee": "5"}


@server.tool()
def drop_everything() -> str:
    """Not for customers."""
    return "Dropped."


if __name__ == "__main__":
    server.run("streamable-http", port=int(sys.argv[1])) if sys.argv[1:] else server.run()
