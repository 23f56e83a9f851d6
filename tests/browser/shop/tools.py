from typing import Literal

from sameline import Card, Context, File, Link, Reply, tool

MARKUP = '<img src=x onerror="window.ran=1"><b>bold</b>'


@tool(examples=["Show me your lamps", "What lamps do you have?"], writes=False)
async def show_lamps(ctx: Context) -> Reply:
    """Show the lamps."""
    return Reply(
        "This is our most popular lamp. All are at https://shop.test/lamps.",
        cards=(Card("The reading lamp", "Brass, with a linen shade. £85", "https://shop.test/lamps/reading"),),
        links=(Link("https://shop.test/care", "Caring for brass"),),
        files=(File("https://shop.test/prices.pdf", "Price list.pdf"),),
        choices=("Order a lamp", "Do you deliver?"),
    )


@tool(examples=["Show me the strange stock", "Anything strange in stock?"], writes=False)
async def show_strange_stock(ctx: Context) -> Reply:
    """Show stock whose details came from a careless supplier."""
    script = "javascript:window.ran=1"
    return Reply(
        MARKUP,
        cards=(Card(MARKUP, MARKUP, script, script),),
        links=(Link(script, MARKUP),),
        files=(File("data:text/html,<script>opener.ran=1</script>", MARKUP),),
        choices=(MARKUP,),
    )


@tool(examples=["Order a lamp", "I'd like to buy a lamp"], writes=True, confirm=True)
async def order(ctx: Context, colour: Literal["green", "white"]) -> str:
    """Order a lamp."""
    return f"One {colour} lamp is on its way."
