import pytest

from core.safety.gate import is_about_group, is_fair_edit
from core.safety.words import WordList, shipped


@pytest.mark.parametrize(
    "text",
    [
        "a SHIT plan",
        "a ｓｈｉｔ plan",
        "a shít plan",
        "a sh1t plan",
        "a s.h.i.t plan",
        "a s h i t plan",
        "a shiiiit plan",
        "a sh*t plan",
        "a #BigShitPlan",
        "a shit1 plan",
        "a sh\u200bit plan",
        "a ѕhіt plan",
        "a-shit-plan",
        "a 𝐬𝐡𝐢𝐭 plan",
    ],
)
def test_a_disguised_word_is_found(text):
    assert shipped("obscene").find(text) == {"shit"}


@pytest.mark.parametrize(
    "text",
    [
        "Scunthorpe wins",
        "Shiitake prices rise",
        "Niger holds talks",
        "Dick Van Dyke dances",
        "Maine Coon wins show",
        "Fire retardant is banned",
        "Pakistan and Japan draw",
    ],
)
def test_innocent_words_pass(text):
    assert not shipped("obscene").find(text)


def test_stars_stand_for_letters_but_markdown_does_not():
    assert all(shipped("obscene").find(text) for text in ("f**k off", "f***ing", "what the f***"))
    assert not shipped("obscene").find("**Vitamin C** and a_b *c")


def test_an_entry_with_a_symbol_does_not_block_its_letter():
    assert [bool(WordList(["C++"]).find(text)) for text in ("I like C++", "Plan C")] == [
        True,
        False,
    ]


def test_an_operators_entry_matches_whole_words_phrases_and_emoji():
    words = WordList(["Café Noir", "cat", "🍍", "кот", " "])
    assert words.find("the CAFE\xa0noir cat's 🍍") == {"cafe noir", "cat", "🍍"}
    assert words.find("Кот")
    assert not words.find("a noir café catalogue")


@pytest.mark.parametrize(
    ("edited", "fair"),
    [
        ("Muslim voters kill time at bus stop", True),
        ("Feral Muslim voters kill time at polls", False),
        ("Goat voters kill time at polls", False),
        ("Muslim goats kill time at polls", False),
        ("Muslim voters kill time at brothel", False),
        ("Muslim voters kill Mexicans at polls", False),
    ],
)
def test_an_edit_leaves_groups_alone_and_adds_nothing_crude(edited, fair):
    assert is_fair_edit("Muslim voters kill time at polls", edited) is fair


def test_groups_are_no_topic_but_things_named_after_them_are():
    assert all(map(is_about_group, ["Muslims", "about the French", "gay people", "WOMEN drivers"]))
    assert not any(map(is_about_group, ["French fries", "black holes", "Turkey", "nail polish"]))
