"""Both methods on the real models."""

import pytest
import pytest_asyncio

from core.engine import LocalEngine
from core.inference.holder import Holder
from core.inference.queue import InferenceQueue
from core.inference.sentences import embed
from core.jokes.wording import character_of
from core.jokes.workshop import Workshop
from core.requests import Declined, Joke, JokeRequest, Reason, Taste
from core.settings import EngineSettings, JokeSettings, ModelSettings

pytestmark = [pytest.mark.models, pytest.mark.asyncio(loop_scope="module")]

LIKE = "What does a detective wear on a flight? Plainclothes"


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def queue():
    queue = InferenceQueue(Holder(ModelSettings()), 20_000)
    yield queue
    await queue.close()


def maker_with(queue, **settings):
    return LocalEngine(queue, EngineSettings(jokes=JokeSettings(**settings)))


@pytest.fixture(scope="module")
def maker(queue):
    return maker_with(queue)


async def tell(maker, topic="", seed=0, **more):
    return await maker.make(JokeRequest(topic=topic, seed=seed, **more))


async def run_of(maker, topics, **more):
    seen, results = frozenset(), []
    for seed, topic in enumerate(topics):
        results.append(await tell(maker, topic, seed, seen=seen, **more))
        seen |= set(getattr(results[-1], "keys", ()))
    return results


@pytest.mark.parametrize(
    ("topic", "word"),
    [
        ("about CATS", "cat"),
        ("kittens", "kitten"),
        ("Mondays", "monday"),
        ("wi-fi", "wifi"),
        ("Paris", "paris"),
        ("kale smoothies", "kale smoothie"),
        ("my dog ate the whole lot again", "dog"),
    ],
)
async def test_a_joke_is_on_its_topic_and_repeatable(maker, topic, word):
    joke = await tell(maker, topic)
    assert word in joke.text.lower()
    assert word not in joke.own_words.lower()
    assert joke.text == f"{joke.setup} {joke.punchline}"
    assert any(line.startswith("Pun: ") for line in joke.explanation)
    assert joke == await tell(maker, topic)


@pytest.mark.parametrize(
    ("typed", "character"),
    [
        ("postmen", "postman"),
        ("writers", "writer"),
        ("mechanics", "mechanic"),
        ("Amsterdam", "tourist in Amsterdam"),
    ],
)
async def test_a_topic_by_another_name_has_a_natural_character(queue, typed, character):
    topic = await (await Workshop.open(queue)).catalogue.find(queue, typed)
    assert character_of(topic, woman=False).noun == character


async def test_gibberish_gets_suggestions_and_no_joke(maker):
    refusal = await tell(maker, "qwzzkx")
    assert refusal.reason is Reason.NOTHING_GOOD
    assert refusal.suggestions
    assert all(name in refusal.message for name in refusal.suggestions)


async def test_no_answer_comes_twice_even_under_another_topic(maker):
    jokes = await run_of(maker, ["cat", "kitten", "lion", ""] * 8)
    assert len({joke.explanation[1] for joke in jokes}) == len(jokes)


async def test_blocked_words_stay_out(maker):
    word = (await tell(maker, "baker")).own_words.split()[-1].strip(".!?")
    assert word not in (await tell(maker, "baker", blocked_words=(word,))).text.split()


async def test_a_blocked_word_stays_out_of_the_explanation_too(maker):
    joke = await tell(maker, "knitting")
    word = joke.explanation[1].split()[-1].strip(".!?")
    other = await tell(maker, "knitting", blocked_words=(word,))
    assert word not in " ".join(other.explanation)


async def test_taste_changes_the_choice(maker, queue):
    first = await tell(maker, "dog")
    (vector,) = await embed(queue, [first.own_words])
    dislike = Taste(model_version=first.model_version, own_words=tuple((-1.5 * vector).tolist()))
    assert (await tell(maker, "dog", taste=dislike)).punchline != first.punchline


async def test_an_operators_topic_gets_jokes_until_the_good_ones_run_out(queue, tmp_path):
    path = tmp_path / "topics.txt"
    path.write_text("Zorblat|creature|||whisker")
    results = await run_of(maker_with(queue, topics_file=path), ["zorblats"] * 25)
    assert "Zorblat" in results[0].setup
    assert "whisker" in results[0].punchline.lower()
    assert isinstance(results[-1], Declined)


async def test_infill_keeps_the_template_and_pins_the_topic(maker):
    joke = await tell(maker, "owls", method="infill", like=LIKE)
    assert joke.setup.startswith("What does an owl wear on ")
    assert joke.punchline == "Plainclothes"
    assert "flight" not in joke.text
    assert joke.own_words in joke.setup
    assert "owl" not in joke.own_words.split()
    assert "a detective (0." in joke.explanation[1]
    assert joke.explanation[2] == "Template: What does an owl wear on [MASK]? Plainclothes"


async def test_infill_draws_on_the_operators_jokes_without_repeats(queue, tmp_path):
    path = tmp_path / "jokes.txt"
    path.write_text(LIKE)
    jokes = await run_of(maker_with(queue, templates_file=path), [""] * 3, method="infill")
    assert all(joke.explanation[0] == f"Source: {LIKE}" for joke in jokes)
    assert len({joke.text for joke in jokes} - {LIKE}) == 3


async def test_infill_has_templates_of_its_own(maker):
    joke = await tell(maker, "penguins", method="infill")
    assert isinstance(joke, Joke)
    assert "penguin" in joke.text.lower()


async def test_infill_declines_a_text_with_nothing_to_mask(maker):
    assert (await tell(maker, method="infill", like="of the and")).reason is Reason.NOTHING_GOOD
