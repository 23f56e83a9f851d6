"""What may follow a yes, and what people say about the exchange itself. Patterns are for `Clause.words`."""

import re
from enum import Enum, auto

from agent.language.en.small_talk import Talk


class Stance(Enum):
    AGREES = auto()
    REFUSES = auto()
    HOLDS_BACK = auto()
    """Puts it off, sets a condition, or wants something changed."""
    ASKS = auto()
    """A question or a new request, which leaves the answer as it was."""
    HARMLESS = auto()
    """A goodbye, or a day, a time or a number with no sign that it differs. It is no yes by itself."""
    UNKNOWN = auto()


_HOLDS_BACK = re.compile(
    r"^(?:but |only |just )*(?:if|when (?:i|we|my)|once|after|as long|so long|provid(?:ed|ing)"
    r"|assuming)\b|\b(?:only if|unless|except|apart from|instead|rather|meant?|mistake|wrong|chang\w+|swap|switch"
    r"|resched\w+|cancel\w*|move|push|amend|later|earlier|sooner|different|better|prefer|wait(?! time)|hang on"
    r"|hold (?:on|off)|not yet|scratch|never ?mind|forget|stop|leave it|(?<!ask )first|before (?:you|i|we|that|booking)"
    r"|think (?:about|it over|on)|make (?:it|that|this|them)|should (?:be|have)|supposed to|let me(?! know| have)"
    r"|let you know|(?:get|come) back to|(?:call|ring) (?:you )?back|(?:ask|check with|talk to|speak to) my"
    r"|(?:an)?other (?:day|time|date|one|slot)|(?:anything|something) (?:else|cheaper)"
    r"|too (?:late|early|much|soon|expensive|dear)|repeat|(?:say|read) (?:that|it)|did you say"
    r"|hold (?:it|that)|(?:to|ill|will|must|(?:can|could) i) (?:check|see|think|confirm|decide))\b"
    r"|\b(?:can|could|shall) (?:we|i|you) (?:do|have|get|book|try) (?:it|that)\b|\b(?:can|could) (?:it|that) be\b"
    r"|\b(?:want|like|need) (?:it|that) \w"
    # A request to add to it or take from it changes what was read back, though no argument may hold that.
    r"|\b(?:can|could|may|please|to|and) (?:(?:i|we|you|u) )?(?:also |just |please )?(?:add|remove|include|split"
    r"|take off|leave (?:off|out)|(?:put|seat|sit) us)\b|\bjoin us\b|\b(?:pay|just|only) (?:half|part|some|less)\b"
    r"|\b(?:bring|have|get|need|want|like|do) (?:\w+ ){0,2}(?:more|extra|fewer|less)\b"
    r"(?! (?:info\w*|details?|questions?|things?|about|help))"
)
_OPENS_A_QUESTION = re.compile(
    r"(?:but |just )?(?:(?:what|where|when|who|which|why|how)s?\b(?! (?:about|if)\b)"
    r"|(?:do|does|did|is|are|was|can|could|may|will|would|should|have|has) "
    r"(?:i|we|you|u|they|he|she|it|there|the|that|this|their|your|my|also|someone)\b"
    r"|(?:tell|give|send|text|email|show|remind) (?:me|us)\b|let me (?:know|have)"
    r"|(?:find|provide|share|look up|get me|check|see) (?:out|if|whether|the|their|his|her|its|me)\b"
    r"|(?:im|i am) (?:curious|wondering|interested in knowing)|i (?:was )?wonder"
    r"|(?:i|we)(?:d|ll|m| would| will| am)?(?: also)? (?:like|want|need|needing)\b"
    r"|(?:(?:ive|i have|i had|got) )?(?:got )?(?:a|one|some|another)(?: more| quick| other| few)? (?:questions?"
    r"|thing)$)"
)
_VALUE = (
    r"\d\w*|[ap] ?m|oclock|(?:mon|tues|wednes|thurs|fri|satur|sun)days?|today|tomorrow|tonight|noon|half|past|quarter"
    r"|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirty|morning|afternoon|evening|people"
    r"|january|february|march|april|may|june|july|august|september|october|november|december"
)
_REPEATS = re.compile(
    rf"(?=.*\b(?:{_VALUE})\b)(?:(?:{_VALUE}|at|on|for|the|of|in|us|me|is|it|fine|good|great|perfect|ok|okay|works"
    r"|suits|right|correct|please|then|thanks|this|next|table|a)(?: |$))+"
)
_NEGATIVE = re.compile(r"\b(?:not|no|never|cannot|(?:do|does|did|is|are|was|ca|wo|would|could|should|have)nt)\b")

_STANCES = {
    Stance.AGREES: "that is what I want|that suits me well|that sounds like a plan|you have it right|I agree to that"
    "|all the details are correct|I'm happy with that|that's the one I wanted|go ahead and book it|you can confirm it"
    "|we're all set for the booking|looking forward to it|that will do nicely|please finalise the reservation"
    "|count me in|you nailed it|that is exactly it|I'll take it|make the booking|I approve|sign me up|I love it"
    "|that would be a great help|I'll be there|all set for the visit|everything is in order|that works for us"
    "|let's get it done|that is my wish|that fits my plans",
    Stance.REFUSES: "that is not what I want|that doesn't suit me|you have it wrong|I don't want it|I'll pass"
    "|the details are incorrect|I can't make that|don't book it|I'm not happy with that|that's no use to me",
    Stance.HOLDS_BACK: "I'll think about it|I need to ask my wife|I have to look at my diary|I'll sleep on it"
    "|give me a minute|I'll shop around|that's a lot of money|I want a different time|the reservation is for Friday"
    "|it's for three people|book it for the evening|I'm busy then|almost right|nearly|one thing is off|I see"
    "|I'm just looking|I only wanted the price|my husband decides|it is under another name|I'd like the large one"
    "|that's interesting|good morning|I have work|the address is new|I'll do it myself|I already have one|whatever"
    "|goodbye",
    Stance.ASKS: "their address|the phone number please|the price|directions|contact details|the opening hours"
    "|their rating|some more information",
    Stance.UNKNOWN: "the boiler is broken|my name is Sam|I live in the city|the restaurant is on the high street"
    "|a table|an appointment|the weather is nice|a pizza|the doctor",
}
STANCES = {stance: examples.split("|") for stance, examples in _STANCES.items()}

_MOMENT = (
    r"(?:a|one|1|two|2|a few|a couple of) (?:quick |little )?(?:sec|second|moment|mo|minute|min|tick|jiffy|bit|while)s?"
)
_REPAIR_PATTERNS = {
    Talk.WAIT: rf"(?:(?:can|could|would) you )?(?:just )?(?:(?:hang|hold) (?:on|the line)|hold|wait|bear with(?: me)?"
    rf"|(?:give|gimme)(?: me| us)?(?= )|{_MOMENT})(?: (?:for |just )?{_MOMENT})?(?: (?:while|whilst|let me|ill|im) .*)?"
    r"|(?:let me|lemme|ill just|ill have to|i (?:just )?(?:need|have) to|im just going to)(?: just| go and| quickly)? "
    r"(?:(?:think|see|look|check|have a (?:look|think))(?: (?:about|for|at) (?:it|that)| that| it)?"
    r"|(?:find|get|grab|fetch|dig|look) (?:it|that|a pen)(?: up| out)?"
    r"|(?:check|look (?:at|in)) (?:my|the) (?:diary|calendar))"
    r"|(?:let me|lemme|ill just)(?: just| go and| quickly)? (?:find|get|grab|fetch|check|look|ask"
    r"|see)\b(?! you)(?: \w+){0,5}|(?:im )?(?:just|still) (?:checking|looking|thinking|finding it)|brb|be right back",
    Talk.REPEAT: r"(?:i beg your )?pardon(?: me)?|what|huh|eh|come again|you what|say what|what was that(?: again)?"
    r"|(?:(?:can|could|would) you )?(?:please )?(?:repeat(?: that| it| the question| yourself)?"
    r"|(?:say|ask)(?: me)?(?: that| it)? (?:again|one more time|once more"
    r"|(?:a (?:bit|little) )?(?:slower|louder|more \w+ly)))"
    r"|(?:you|youre|you are|you were|the line|the lines) (?:broke|breaking|cut|cutting) (?:up|out)(?: there| a bit)?"
    r"|what did you (?:just )?(?:say|ask)|what was the question(?: again)?|(?:one more time|once more)"
    r"|i (?:didnt|did not|couldnt|cant) (?:quite )?(?:catch|hear|get) (?:that|you|it|what you said)|i missed that",
    Talk.EXPLAIN: r"what do (?:you|u) mean(?: (?:by )?\w+(?: \w+){0,2})?|what does (?:that|this|it) mean"
    r"|how do you mean|meaning|i (?:dont|do not) (?:really |quite )?(?:understand|follow|get it)"
    r"(?: (?:you|that|the question|what you\w*(?: \w+){1,2}))?|why"
    r"|why (?:do|would) you (?:need|want|ask)(?: \w+){0,4}|what do you (?:need|want) (?:\w+ ){1,3}for|what for"
    r"|(?:can|could) you (?:explain|clarify)(?: that| what you mean)?|im confused|like what|such as",
    Talk.CANCEL: r"(?:just |lets )?(?:cancel|stop|forget(?: about)?|scrap|drop|leave) (?:it|that|this)(?: for now"
    r"| there)?|cancel|stop|quit|abort|never ?mind(?: that)?|nvm|dont (?:bother|worry(?: about it)?)"
    r"|(?:lets )?start (?:again|over)|i(?:ve| have)? changed my mind|ill leave it(?: for now)?|forget i asked"
    r"|i (?:dont|do not) (?:want|need) (?:it|that|this|to)(?: do this)? (?:any ?more|after all|now)"
    r"|i (?:dont|do not) want to (?:carry on|go on|continue|go ahead|bother)(?: with (?:it|this|that))?",
    Talk.THERE: r"(?:are )?(?:you|u) (?:still )?(?:there|with me|listening)|(?:can|do) you hear me|still there"
    r"|(?:is )?any(?:one|body) (?:there|home)",
}
_REPAIRS = {
    talk: re.compile(rf"(?:{pattern})(?: (?:please|thanks|then|sorry|mate))*")
    for talk, pattern in _REPAIR_PATTERNS.items()
}
_REPAIR_EXAMPLES = {
    Talk.WAIT: "hold on a moment|give me a second|I'm looking for it now|I'll be right with you|I need a minute"
    "|I'm just getting it|stay on the line|I've got it here somewhere|I won't be a moment|I'll go and look",
    Talk.REPEAT: "can you repeat that?|I didn't hear what you said|you're breaking up|say that more slowly"
    "|could you go over that again?|you cut out|what was the last part?|run that by me again|can you speak up?",
    Talk.EXPLAIN: "what do you mean?|I don't understand the question|why are you asking?|what are you asking for?"
    "|I'm not sure what you mean|that makes no sense|what should I say?|can you give me an example?|you've lost me"
    "|what do you want to know?|what's that for?|can you rephrase that?|is that necessary?",
    Talk.CANCEL: "never mind|forget the whole thing|I've changed my mind|let's not bother|I don't want to continue"
    "|I'll do this another time|I give up|I'm no longer interested|let's stop here|I don't want to go ahead",
    Talk.THERE: "are you still there?|can you hear me?|have I lost you?|did you hang up?|is anybody listening?",
    None: "cancel my appointment|cancel the order|stop my subscription|it stopped working|I have to wait for hot water"
    "|I can't hear the speaker|I don't understand my bill|it keeps cutting out|I've been waiting all week|I don't know"
    "|I lost my key|what time do you open?|how much is it?|can you help me?|yes|no|thanks|it's broken"
    "|I forgot my password|call me back|I want to talk to a person|change it|are you open?|are you a robot?"
    "|the second one|I don't mind|repeat my order|leave it at the door|what do you have?|goodbye|I need it now"
    "|it makes no sound|the line is dead|I'll be there|ten minutes|any time|I'm not sure|nothing else"
    "|what are the options?|can you come again?|it's here",
}
REPAIRS = {talk: examples.split("|") for talk, examples in _REPAIR_EXAMPLES.items()}
"""Under None, answers and requests that use the same words."""


def stance_of(words: str, *, asking: bool) -> Stance | None:
    """Of a clause that is no plain yes or no, if its form shows it. `asking` is for one with a question mark."""
    if _HOLDS_BACK.search(words):
        return Stance.HOLDS_BACK
    if re.fullmatch(r"(?:good)?bye(?: bye| now| for now)?", words):
        return Stance.HARMLESS
    if _REPEATS.fullmatch(words):
        return Stance.HOLDS_BACK if asking else Stance.HARMLESS
    if re.match(rf"(?:but )?(?:(?:what|how) about|(?:can|could) (?:we|you|i) do) (?:the )?(?:{_VALUE}|next)\b", words):
        return Stance.HOLDS_BACK
    if asking or _OPENS_A_QUESTION.match(words) or re.match(r"(?:but )?(?:what|how) about (?:the|their|your) ", words):
        return Stance.ASKS
    return Stance.HOLDS_BACK if re.search(r"\b(?:but|though|although|however|if)\b", words) else None


def is_negative(words: str) -> bool:
    return bool(_NEGATIVE.search(words))


def repair_of(words: str) -> Talk | None:
    return next((talk for talk, pattern in _REPAIRS.items() if pattern.fullmatch(words)), None)
