"""The one rule that says what may be learned from, for export, tuning and the statistics alike.

Discord forbids training on message content without its permission, which leaves the bot's own
words. Telegram requires the consent of everyone involved, given for that chat.
"""

from enum import StrEnum


class Use(StrEnum):
    WHOLE = "whole_text"
    OWN_WORDS = "own_words_only"
    NOT_DELIVERED = "not_delivered"
    VOTER = "voter_not_opted_in"
    REQUESTER = "requester_not_opted_in"
    AUTHOR = "author_not_opted_in"


USABLE = (Use.WHOLE, Use.OWN_WORDS)


def _lacks_consent(person: str) -> str:
    return (
        "replies.platform = 'telegram' AND NOT EXISTS (SELECT 1 FROM consents"
        f" WHERE consents.community = replies.community AND consents.user = {person})"
    )


def use_of(voter: str) -> str:
    """SQL for the `Use` of a signal from `voter` on a row of `replies`. It needs `:permitted`."""
    return f"""CASE
        WHEN replies.message IS NULL THEN '{Use.NOT_DELIVERED}'
        WHEN {_lacks_consent(voter)} THEN '{Use.VOTER}'
        WHEN {_lacks_consent("replies.requester")} THEN '{Use.REQUESTER}'
        WHEN replies.author NOT NULL AND {_lacks_consent("replies.author")} THEN '{Use.AUTHOR}'
        WHEN replies.platform = 'discord' AND replies.source != 'ours' AND NOT :permitted
            THEN '{Use.OWN_WORDS}'
        ELSE '{Use.WHOLE}' END"""
