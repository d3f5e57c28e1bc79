"""Whatever people write stays text, and whatever they type as a command is read as meant."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adapters.discord import render as discord
from adapters.telegram import render as telegram
from core.chat.commands import MISUSE, parse
from core.chat.messages import Span, say, utf16_length
from core.chat.values import Command, JokeOrder, SatireOrder

PIECES = [*"\\*_~|`[]()<>#@:/.-+$& \n\u202e😂aé1", "https://", "a.com", "everyone", "1. ", "||"]
texts = st.lists(st.sampled_from(PIECES), max_size=25).map("".join) | st.text(max_size=20)
seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)


@seeded
@given(texts)
def test_discord_shows_the_characters_and_no_markup(text: str) -> None:
    sent = discord.content(say((Span(text),)))
    assert re.sub(r"\\(.)", r"\1", sent) == Span(text).printable.strip()
    bare = re.sub(r"\\.", "\0", sent)
    assert not re.search(r"[\\*_~|`\[\]<>#@\n]|://|^[-+]|^\d+\. |\.com", bare)


@seeded
@given(texts)
def test_telegram_shows_the_characters_and_no_markup(text: str) -> None:
    sent = telegram.arguments(say((Span(text),)))
    typed = Span(text).printable.strip()
    assert sent["text"].replace(telegram.WORD_JOINER, "") == typed.replace(telegram.WORD_JOINER, "")
    assert not sent["entities"]
    assert "parse_mode" not in sent


@seeded
@given(texts, texts)
def test_telegram_finds_nothing_live_and_styles_the_right_characters(
    first: str, second: str
) -> None:
    sent = telegram.arguments(say(("🎭 ", Span(first)), ("→ ", Span(second, "spoiler"))))
    assert not re.search(r"[@/#$]\w|://|\w\.com", sent["text"])
    units = sent["text"].encode("utf-16-le")
    hidden = "".join(
        units[2 * entity.offset : 2 * (entity.offset + entity.length)].decode("utf-16-le")
        for entity in sent["entities"] or ()
    )
    assert hidden.replace(telegram.WORD_JOINER, "") == Span(second).printable.strip().replace(
        telegram.WORD_JOINER, ""
    )


@seeded
@given(st.sampled_from(["*", "😂", "@a", "x"]), st.integers(1, 3000), st.integers(1, 25))
def test_any_message_fits_with_its_markup_whole(piece: str, length: int, lines: int) -> None:
    message = say(*[("- ", Span(piece * length, "bold"))] * lines)
    sent = discord.content(message)
    assert utf16_length(sent) <= discord.LIMIT
    assert all(line.endswith(("**", "…")) for line in sent.splitlines())
    assert utf16_length(telegram.arguments(message)["text"]) <= telegram.LIMIT


@pytest.mark.parametrize(
    ("line", "intent"),
    [
        (
            'satirize "Dog bites man" --method mlm',
            SatireOrder(headline="Dog bites man", method="mlm"),
        ),
        ("Satirise method:GALMET Dog bites", SatireOrder(headline="Dog bites", method="galmet")),
        ("satirize New method: boil it", SatireOrder(headline="New method: boil it")),
        ("satirize --method fast Dog", Command(MISUSE, "The methods are evolve, galmet, mlm.")),
        (
            "joke cats —spoiler --like Why? So.",
            JokeOrder(topic="cats", like="Why? So.", spoiler=True),
        ),
        ("joke things I like", JokeOrder(topic="things I like")),
        ("joke things I like: cats", JokeOrder(topic="things I like: cats")),
        ("joke --like", Command(MISUSE, "Put your joke after --like.")),
        ("admin Block_Word hot dog", Command("admin block-word", "hot dog")),
        ("admin", Command("admin status")),
    ],
)
def test_commands_are_read_as_people_type_them(line: str, intent: object) -> None:
    name, _, text = line.partition(" ")
    assert parse(name, text) == intent


def test_an_unknown_option_is_named_and_a_dash_is_text() -> None:
    assert "--count" in parse("joke", "cats --count 3").argument
    headline = "Mayor -- again -- quits--or not —for now"
    assert parse("satirize", headline) == SatireOrder(headline=headline)
