"""What people say to any agent, whatever its business."""

from enum import StrEnum, auto


class Talk(StrEnum):
    HELLO = auto()
    HOW_ARE_YOU = auto()
    THANKS = auto()
    GOODBYE = auto()
    ROBOT = auto()
    ABILITIES = auto()
    QUESTION = auto()
    REPEAT = auto()
    EXPLAIN = auto()
    CANCEL = auto()
    WAIT = auto()
    THERE = auto()
    MORE = auto()
    UPSET = auto()
    NOTED = auto()
    UNSURE = auto()


_EXAMPLES = {
    Talk.HELLO: "hello|hi|hi there|hey|hiya|good morning|good afternoon|good evening",
    Talk.HOW_ARE_YOU: "how are you?|hi, how's it going?|how are you doing today?",
    Talk.THANKS: "thanks|thank you very much|cheers|great, thank you|that's really helpful|thanks for your help"
    "|lovely, thanks|I appreciate it",
    Talk.GOODBYE: "goodbye|bye|that's all, thanks|see you later|nothing else|thanks, bye",
    Talk.ROBOT: "are you a robot?|am I talking to a real person?|are you human?|is this an AI?|who are you?"
    "|what's your name?|is this a machine?|who am I speaking to?|are you real?",
    Talk.ABILITIES: "what can you do?|help|what can I ask you?|what can you help me with?|what are my options?"
    "|what do you offer?|what do you do?",
    Talk.QUESTION: "I have a question|can you help me?|can I ask you something?|I need some help|one more thing",
    Talk.REPEAT: "can you repeat that?|say that again|pardon?|sorry?|what?|what did you say?|I didn't catch that"
    "|come again?|sorry, what was that?|repeat that please",
    Talk.EXPLAIN: "what do you mean?|I don't understand|why do you need that?|what does that mean?"
    "|why do you ask?|what do you need it for?|I'm not with you|could you explain that?|I don't get it|I'm confused",
    Talk.CANCEL: "cancel|cancel that|never mind|forget it|stop|start again|I've changed my mind|don't bother"
    "|leave it for now|I don't want that any more",
    Talk.WAIT: "hold on|one moment|just a second|let me check|wait a minute|hang on|let me think|bear with me"
    "|just a sec|give me a moment|let me go and look|let me find my glasses",
    Talk.THERE: "are you there?|can you hear me?|are you still there?|is anyone there?",
    Talk.MORE: "tell me more|go on|carry on|what else?|more details please",
    Talk.UPSET: "this is useless|you're not listening|that's not what I asked|that's wrong|you're no help at all"
    "|I want to make a complaint",
    Talk.NOTED: "okay|I see|alright|got it|great|fine|perfect|that's good|oh right|that sounds good"
    "|yes, that works for me|good choice",
    Talk.UNSURE: "I don't know|I'm not sure|no idea|which do you recommend?|what's the difference?",
}
EXAMPLES = {talk: examples.split("|") for talk, examples in _EXAMPLES.items()}

OFF_TOPIC = (
    "I'd like to learn the violin",
    "can I get a tattoo of a dragon?",
    "I need a new hobby",
    "how much does an elephant weigh?",
    "do you sell moon rocks?",
    "what is the tallest mountain in the world?",
    "who won the match last night?",
    "write me a poem about the sea",
    "my neighbour's parrot keeps shouting",
    "where do penguins live?",
    "when did the Roman empire fall?",
    "is it true that bats are blind?",
    "can you show me how to juggle?",
    "I want to know why the sky is blue",
    "please give me a list of famous painters",
    "erase the drawing from the blackboard",
    "delete the second paragraph of my essay",
    "it was on the table by the window",
)
"""Everyday ways of asking, about nothing that a business does: they teach that "I'd like" alone picks no tool."""
