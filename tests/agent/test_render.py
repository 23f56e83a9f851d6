from agent.language.catalogue import Catalogue
from agent.render import as_text
from agent.reply import Link, Reply
from gateway.channel import PHONE, CallerId
from tests.support import messages
from tests.support.firm import MOBILE

TOOLS = '''
from sameline import Card, Reply, tool

@tool(examples=["Show me the brochure"], writes=False)
def brochure() -> Reply:
    """Show the brochure."""
    return Reply("Here it is.", cards=(Card("Oak doors", "From £400", "https://example.com/oak"),))
'''
ASK, TEXT = "Show me the brochure", "Oak doors: https://example.com/oak"


def test_text_repeats_nothing_that_it_already_says():
    say = Catalogue()
    link = Link("https://example.com/a", "A")
    assert as_text(Reply("See https://example.com/a.", links=(link,)), say) == "See https://example.com/a."
    assert as_text(Reply("See.", links=(link, Link(link.url))), say) == "See.\n\nA: https://example.com/a"
    assert as_text(Reply("Oak or pine?", choices=("oak", "pine")), say) == "Oak or pine?"
    assert as_text(Reply("Which?", choices=("oak", "ash", "elm")), say) == "Which?\n\nYou can say: oak, ash or elm."


async def test_a_phone_reads_a_card_out_and_texts_its_link_only_when_asked_to(make_firm):
    firm = await make_firm(tools=TOOLS)
    async with firm.talk() as chat:
        assert await chat.say(ASK) == "Here it is."
    async with firm.talk(CallerId(MOBILE), channel=PHONE) as call:
        assert await call.say(ASK) == f"Here it is. Oak doors. From £400. {messages.OFFER_LINK}"
        await call.say("No thanks")
        await firm.served.notifier.close()
        assert firm.sent == []
        answers = [await call.say(ASK, "Yes please") for _ in range(6)]
        assert [answer.startswith(messages.TOO_MANY_TEXTS) for answer in answers] == [False] * 5 + [True]
    async with firm.talk(CallerId("+441134960000"), channel=PHONE) as landline:
        assert await landline.say(ASK, "Yes") == messages.ASK_WHERE_TO_TEXT
        await landline.say("07700 900456")
    await firm.served.notifier.close()
    assert firm.sent == [(MOBILE, TEXT)] * 5 + [("+447700900456", TEXT)]

    firm.served.notifier.sms = None
    async with firm.talk(CallerId(MOBILE), channel=PHONE) as call:
        assert await call.say(ASK) == "Here it is. Oak doors. From £400."
