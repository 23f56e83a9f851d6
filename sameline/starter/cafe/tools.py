"""What the agent can do. The docstring says what a tool is for, and the annotations say what to ask."""

from typing import Annotated, Literal

from sameline import Ask, Choices, Context, Refuse, tool

POUNDS = {"small": 3, "large": 4}


@tool(examples=["I'd like to order a coffee", "Can I get a large latte?", "One tea, please"], writes=True)
async def order_drink(
    ctx: Context,
    drink: Literal["latte", "cappuccino", "tea"],
    size: Annotated[Literal["small", "large"], Ask("Small or large?")],
) -> str:
    """Order a drink to collect."""
    order = await ctx.records.create("order", f"a {size} {drink}")
    return f"That's {order.summary}, for £{POUNDS[size]}. Your reference is {order.reference}."


async def open_orders(ctx: Context) -> dict[str, str]:
    """Each choice's value, and how it is said."""
    orders = [order for order in await ctx.records.list("order") if "status" not in order.fields]
    if not orders:
        raise Refuse("You have no order waiting.")
    return {order.reference: order.summary for order in orders}


@tool(examples=["Cancel my order", "I don't want that drink any more", "Please cancel the tea"], confirm=True)
async def cancel_order(ctx: Context, order: Annotated[str, Choices(open_orders)]) -> str:
    """Cancel an order."""
    cancelled = await ctx.records.update(order, fields={"status": "cancelled"})
    return f"I've cancelled your order for {cancelled.summary}."
