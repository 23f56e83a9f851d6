from typing import Annotated, Literal

from sameline import Ask, tool


@tool(examples=["I'd like a large latte", "Can I order a coffee?"], writes=True)
async def order(
    size: Annotated[Literal["small", "large"], Ask("Small or large?")],
    drink: Annotated[Literal["latte", "mocha"], Ask("Latte or mocha?")],
) -> str:
    """Order a drink."""
    return f"One {size} {drink} coming up."
