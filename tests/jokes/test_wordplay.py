"""Matching, spelling and grammar, which need no model."""

import random
from dataclasses import replace

import pytest

from core.jokes.catalogue import asked_for
from core.jokes.grammar import conjugated, plural, singular
from core.jokes.matching import Matcher, gist
from core.jokes.tables import Answer, Frame, Topic
from core.jokes.wording import Framer


def puns(topic, answer):
    matcher = Matcher([answer])
    found = matcher.candidates(topic)
    return [pun for row in range(len(found)) if (pun := matcher.pun(found, row))]


def spelt(handle, text):
    topic = Topic("zzz", "thing", "", (), (handle,))
    return [pun.text for pun in puns(topic, Answer("who", text, "sulks"))]


def told(topic, answer, setup, punchline):
    framer = Framer([Frame(answer.shape, setup, punchline)])
    framed = framer.frame(puns(topic, answer)[0], random.Random(0))
    return framed and " ".join(framed[1:])


@pytest.mark.parametrize(
    ("handle", "answer", "expected"),
    [
        ("spore", "a sore loser", "a spore loser"),
        ("purr", "perfect", "purr-fect"),
        ("paw", "impossible", "im-paw-sible"),
        ("cat", "a catastrophe", "a cat-astrophe"),
        ("egg", "excellent", "egg-cellent"),
        ("claw", "an awful mess", "a claw-ful mess"),
        ("shell", "selfish", "shell-fish"),
        ("koala", "qualified", "koala-fied"),
        ("knead", "needed a rest", "kneaded a rest"),
        ("lettuce", "Let us in!", "Lettuce in!"),
        ("cat", "an aristocrat", "an aristo-cat"),
        ("point", "pointless", "pointless"),
        ("draw", "drew a blank", "drew a blank"),
    ],
)
def test_a_pun_is_spelt_so_that_it_reads(handle, answer, expected):
    assert spelt(handle, answer) == [expected]


@pytest.mark.parametrize(
    ("handle", "answer"), [("fur", "a fundraiser"), ("whisker", "a sore loser"), ("qzx", "perfect")]
)
def test_a_far_or_unsayable_match_is_no_pun(handle, answer):
    assert spelt(handle, answer) == []


@pytest.mark.parametrize(
    ("topic", "expected"),
    [
        (("oven", "thing", ""), "An oven quit its job. It lost its cool."),
        (("waitress", "person", ""), "A waitress quit her job. She lost her cool."),
        (("winter", "subject", "snowman"), "A snowman quit his job. He lost his cool."),
        (("Elsa", "person", "Elsa (she)"), "Elsa quit her job. She lost her cool."),
    ],
)
def test_articles_and_pronouns_follow_the_character(topic, expected):
    answer = Answer("why", "lost its cool", "quit its job")
    assert told(Topic(*topic, (), ("cool",)), answer, "{a} {did}.", "{he} {answer}.") == expected


@pytest.mark.parametrize(
    ("name", "kind", "subject"), [("taxes", "subject", "taxes"), ("wolf", "creature", "wolves")]
)
def test_a_one_liner_needs_no_character(name, kind, subject):
    answer = Answer("verdict", "It's a scream.", "I love {topic}.")
    text = told(Topic(name, kind, "", (), ("scream",)), answer, "{cue}", "Honestly, {answer}")
    assert text == f"I love {subject}. Honestly, it's a scream."


def test_a_topper_follows_the_first_pun():
    topic = Topic("waitress", "person", "", (), ("tip", "table"))
    (first,) = puns(topic, Answer("why", "got a tip", "call the police"))
    second = puns(topic, Answer("why", "wanted its table back", "call the police"))[-1]
    framer = Framer([Frame("why", "Why did {the} {cue}?", "{he} {answer}.")])
    framed = framer.frame(replace(first, topper=second), random.Random(0))
    assert framed[2] == "She got a tip and wanted her table back."


def test_a_cue_in_the_past_stays_out_of_a_frame_in_the_present():
    topic = Topic("fridge", "thing", "", (), ("cool",))
    frame = "What does {a} say {timeless}?", '"{answer}"'
    assert told(topic, Answer("say", "Cool!", "when it won"), *frame) is None
    assert told(topic, Answer("say", "Cool!", "at a party"), *frame) == (
        'What does a fridge say at a party? "Cool!"'
    )


@pytest.mark.parametrize(
    ("action", "past", "present"),
    [
        ("stop early", "stopped early", "stops early"),
        ("never go out", "never went out", "never goes out"),
        ("apply twice", "applied twice", "applies twice"),
        ("visit home", "visited home", "visits home"),
        ("not reply", "didn't reply", "doesn't reply"),
        ("sit and sulk", None, None),
    ],
)
def test_cues_are_conjugated(action, past, present):
    assert (conjugated(action, past=True), conjugated(action, past=False)) == (past, present)


@pytest.mark.parametrize(
    ("one", "many"),
    [("puppy", "puppies"), ("fox", "foxes"), ("horse", "horses"), ("field mouse", "field mice")],
)
def test_nouns_change_number(one, many):
    assert (plural(one), singular(many), singular(one)) == (many, one, one)


@pytest.mark.parametrize("typed", ["cats", "CATS!", "about cats", "tell me a joke about the cats"])
def test_the_topic_is_found_in_what_was_typed(typed):
    assert asked_for(typed) == "cats"


def test_one_phrase_has_one_key_in_any_grammar():
    assert gist("was under pressure") == gist("I'm under pressure!") != gist("under the weather")
