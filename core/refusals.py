"""What a chat member is told when a request is declined."""

from core.requests import Declined, Reason
from core.text import MAX_CHARACTERS

_MESSAGES = {
    Reason.EMPTY: "That was empty, so give me a headline to work with.",
    Reason.NO_WORDS: "I can't find any words in that to play with.",
    Reason.LINK_ONLY: "That is only a link and I don't open links, so paste its words instead.",
    Reason.NOT_ENGLISH: "That doesn't look like English, the only language I can joke in.",
    Reason.TOO_LONG: f"That is too long for me, so keep it to {MAX_CHARACTERS} characters.",
    Reason.TRAGEDY: "That sounds like sad or serious news, so I'll leave it be.",
    Reason.HATEFUL: "That could come across as hurtful or explicit, so I'll sit this one out.",
    Reason.BLOCKED_WORD: "That has a word which is blocked here, so I'll sit this one out.",
    Reason.PROTECTED_GROUP: "I don't joke about who people are, but do try another topic.",
    Reason.NOTHING_GOOD: "I couldn't come up with anything good and new for that one.",
}


def decline(reason: Reason) -> Declined:
    return Declined(reason=reason, message=_MESSAGES[reason])
