import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.intake import find_headline
from core.requests import Declined, Reason
from core.satire.grammar import Context
from core.satire.headline import Edit, Headline, changes, edit_between, word_distance
from core.sounds import article
from core.text import tidy

CLEAN = "Council approves plan to repair bridge"
seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def plain(text):
    return Headline(text, text)


@pytest.mark.parametrize(
    "pasted",
    [
        f"  {CLEAN}\r\n",
        f"{CLEAN} - BBC News",
        f"{CLEAN} | Politics | The Guardian",
        f"{CLEAN} – The Times of India https://example.org/a?b=1",
        f"https://example.org/story\n{CLEAN}\n" + "The story goes on. " * 100,
        f"BREAKING:\n{CLEAN}",
        f"[{CLEAN}](https://example.org)",
        f"**{CLEAN}**",
        f"\x1b[32m{CLEAN}\x1b[0m",
        f"“{CLEAN}”",
        "> " * 1200 + CLEAN,
        CLEAN + " | A" * 2000,
        "\ufeff" + CLEAN.replace(" ", "\xa0").replace("plan", "pl\u200ban"),
    ],
)
def test_a_pasted_headline_reads_as_the_clean_one(pasted):
    assert find_headline(pasted) == CLEAN


@pytest.mark.parametrize(
    "headline",
    [
        "Retirement is a strange day for sport - Nadal",
        "Week in pictures: 2 - 8 July",
        "Opinion | Trump Is Wrong Again",
        "AT&T says 3 < 5, a_b *c [",
        "Bundesliga: Borussia Dortmund beat Werder Bremen",
        "Beyoncé opens café in São Paulo 🎉",
    ],
)
def test_a_headline_keeps_all_that_belongs_to_it(headline):
    assert find_headline(headline) == headline


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        ("", Reason.EMPTY),
        (" \n\u200b", Reason.EMPTY),
        ("?!? 123 🎉", Reason.NO_WORDS),
        ("https://example.org/big-news", Reason.LINK_ONLY),
        ("<www.example.org>", Reason.LINK_ONLY),
        ("Die Regierung beschließt ein neues Gesetz", Reason.NOT_ENGLISH),
        ("El gobierno sube los impuestos a los bancos", Reason.NOT_ENGLISH),
        ("Правительство приняло закон", Reason.NOT_ENGLISH),
        ("Police say мальчик погиб in the city centre today", Reason.NOT_ENGLISH),
        ("&#" + "9" * 5000 + ";", Reason.TOO_LONG),
        ("word " * 61, Reason.TOO_LONG),
        ("short line\n" * 10_000, Reason.TOO_LONG),
    ],
    ids=range(12),
)
def test_unusable_input_is_declined_with_its_cause(typed, reason):
    assert find_headline(typed).reason == reason


@seeded
@given(st.text(max_size=80))
def test_any_text_gives_one_tidy_line_or_a_refusal(typed):
    found = find_headline(typed)
    assert isinstance(found, Declined) or (found == tidy(found) and "\n" not in found)


@pytest.mark.parametrize(
    ("text", "old", "new", "expected"),
    [
        ("Firm buys a rival, again", "rival", "empty shed", "Firm buys an empty shed, again"),
        ("An owl visits school", "owl", "union rep", "A union rep visits school"),
        ("Firm calls deal a 'triumph'", "triumph", "error", "Firm calls deal an 'error'"),
        (
            "Bank of Spain Raises Rates",
            "Rates",
            "cost of tapas",
            "Bank of Spain Raises Cost of Tapas",
        ),
        (
            "Bank Of Spain Raises Rates",
            "Rates",
            "cost of tapas",
            "Bank Of Spain Raises Cost Of Tapas",
        ),
        ("BANK RAISES A RATE", "RATE", "eyebrow", "BANK RAISES AN EYEBROW"),
        ("Vitamin A Pills Are Recalled", "Pills", "onions", "Vitamin A Onions Are Recalled"),
        ("Ministers resign in row", "Ministers", "office plants", "Office plants resign in row"),
        ("Minister thanks Brussels", "Brussels", "own driver", "Minister thanks own driver"),
        ("Firm’s boss sells shares", "shares", "nan's car", "Firm’s boss sells nan’s car"),
    ],
)
def test_new_words_take_the_headlines_style(text, old, new, expected):
    start = text.index(old)
    assert plain(text).apply(Edit(start, start + len(old), new)) == expected


@pytest.mark.parametrize(
    ("text", "tag", "expected"),
    [
        ("Firm cuts pay", ", says landlord", "Firm cuts pay, says landlord"),
        ("Firm cuts pay.", " out of spite", "Firm cuts pay out of spite."),
        ("Firm Cuts Pay by 5%", " out of spite", "Firm Cuts Pay by 5% Out of Spite"),
        ("FIRM LEAVES THE U.S.", ", sighs", "FIRM LEAVES THE U.S., SIGHS"),
        ("Firm calls cut 'a gift'", " for boss", "Firm calls cut 'a gift' for boss"),
        ("will pay rise?", "? Not yours", "will pay rise? not yours"),
    ],
)
def test_a_tag_joins_the_end_in_the_headlines_style(text, tag, expected):
    (tail,) = plain(text).tails
    edit = Edit(*tail, tag)
    assert plain(text).apply(edit) == expected
    (change,) = changes(text, expected)
    assert (change.old, change.new.lower()) == ("", edit.words.lower())
    assert word_distance(text, expected) == len(edit.words.split())


@pytest.mark.parametrize("text", ["Firm cuts pay 🎉", "Boss asks 'why not?'", "Firm cuts pay..."])
def test_no_tag_follows_an_ending_that_it_cannot_join(text):
    assert not plain(text).tails


def test_a_change_is_shown_without_the_punctuation_around_it():
    (change,) = changes("Trader blames 'flash crash', again", "Trader blames 'old cat', again")
    assert (change.old, change.new) == ("flash crash", "old cat")


def test_no_place_cuts_a_name_a_number_or_a_possessive():
    text = "Why Rishi Sunak's £4.5bn plan for players' pay cut 20% of 3 million U.S. jobs"
    olds = {text[start:end] for start, end in plain(text).spans}
    assert {"plan", "jobs", "3 million", "pay cut"} <= olds
    assert olds.isdisjoint(
        {"Rishi", "Sunak", "Sunak's", "4.5bn", "players", "20", "3", "million", "U.S"}
    )


def test_no_place_ends_before_a_possessive_or_inside_an_amount_or_a_title():
    text = "Nurses say 'no' to teachers' pay of 5 per cent, says Gov. Smith"
    olds = {text[start:end] for start, end in plain(text).spans}
    assert {"no", "5 per cent"} <= olds
    assert olds.isdisjoint({"teachers", "cent", "5 per", "Gov"})


@seeded
@given(
    st.lists(
        st.sampled_from([*CLEAN.split(), "a", "An", "café,", "'odd'", "£3m", "🎉", "it's", "-"]),
        max_size=9,
    )
)
def test_an_edit_changes_only_its_own_words(words):
    headline = plain(" ".join(words))
    for start, end in headline.spans:
        edited = headline.apply(Edit(start, end, "old sock"))
        before, after = edited.lower().split("old sock")
        assert edited.endswith(headline.text[end:])
        assert after == headline.text[end:].lower()
        assert before.replace("an ", "a ") == headline.text[:start].lower().replace("an ", "a ")
        assert not before[-1:].isalnum()
        assert not after[:1].isalnum()


@pytest.mark.parametrize(
    ("text", "old", "new", "admitted"),
    [
        ("Firm hires a lawyer", "lawyer", "spare chair", True),
        ("Firm hires a lawyer", "lawyer", "spare chairs", False),
        ("Firm hires a lawyer", "lawyer", "the cat", False),
        ("Firm hires 40 lawyers", "lawyers", "spare chair", False),
        ("Prices are rising", "Prices", "blood pressure", False),
        ("Police are called", "Police", "geese", True),
        ("Firm hires a top lawyer", "lawyer", "a goose", False),
        ("Firm hires lawyers", "lawyers", "other firms", False),
    ],
)
def test_grammar_rules_out_bad_agreement_and_stutters(text, old, new, admitted):
    start = text.index(old)
    assert Context(plain(text), start, start + len(old)).admits(new) is admitted


@pytest.mark.parametrize(
    ("edited", "old", "new"),
    [
        ("Council approves plan to repair Toaster .", "bridge", "Toaster"),
        ("Council approves cunning plan to repair bridge", "plan", "cunning plan"),
        ("Council approves plan to repair", "repair bridge", "repair"),
        (
            "Cat approves plan to eat bridge",
            "Council approves plan to repair",
            "Cat approves plan to eat",
        ),
    ],
)
def test_the_edit_between_two_headlines_is_found(edited, old, new):
    edit = edit_between(plain(CLEAN), plain(edited))
    assert (CLEAN[edit.start : edit.end], edit.new) == (old, new)


def test_articles_go_by_sound():
    phrases = ["hour", "unicorn", "MP", "UFO", "80s revival", "18-year-old", "one-off", "egg"]
    assert [article(p) for p in phrases] == ["an", "a", "an", "a", "an", "an", "a", "an"]
