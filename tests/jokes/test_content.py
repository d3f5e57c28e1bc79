"""The shipped frames, answers, topics and template jokes are well formed."""

import random
import re
from collections import Counter

from core.jokes.matching import Pun
from core.jokes.sound_index import Join
from core.jokes.tables import (
    CONTENT,
    KINDS,
    SHAPES,
    read_topics,
    rows,
    shipped_answers,
    shipped_frames,
    shipped_topics,
)
from core.jokes.templates import read_jokes
from core.jokes.wording import Framer, slots_in
from core.safety.gate import is_about_group, unfit_words


def repeated(values):
    return [value for value, count in Counter(values).items() if count > 1]


def test_there_is_enough_content_and_none_of_it_twice():
    frames, answers, topics = shipped_frames(), shipped_answers(), shipped_topics()
    assert len(frames) >= 300
    assert len(answers) >= 12_000
    assert len(topics) >= 2_000
    assert not repeated((frame.shape, frame.setup, frame.punchline) for frame in frames)
    assert not repeated((answer.shape, answer.text.lower()) for answer in answers)
    assert not repeated(topic.name.lower() for topic in topics)


def test_every_frame_has_a_cue_a_topic_and_a_place_for_the_answer():
    for frame in shipped_frames():
        slots = slots_in(frame)
        assert frame.shape in SHAPES
        assert set(frame.kinds) <= {*KINDS, "man", "woman"}
        assert "{answer}" in frame.punchline
        assert slots & {"cue", "did", "does", "timeless", "scene", "occasion", "knock"}
        assert slots & {"a", "the", "one", "topic", "knock"} or frame.shape == "verdict"


def test_every_frame_can_be_told():
    rng, topics = random.Random(0), shipped_topics()
    answers = {shape: [a for a in shipped_answers() if a.shape == shape] for shape in SHAPES}
    for frame in shipped_frames():
        framer = Framer([frame])
        for _ in range(500):
            answer = rng.choice(answers[frame.shape])
            first = answer.text.split()[0]
            pun = Pun(rng.choice(topics), answer, first, first, Join.WORD, first, answer.text)
            if told := framer.frame(pun, rng):
                break
        assert told, frame
        assert re.fullmatch(r'[A-Z0-9"][^{}|]*[.?!]"?', " ".join(told[1:]))


def test_every_story_is_a_frame_that_can_be_told():
    (cat,) = (topic for topic in shipped_topics() if topic.name == "cat")
    for answer in (answer for answer in shipped_answers() if answer.shape == "story"):
        pun = Pun(cat, answer, "", "", Join.SENSE, "", answer.text)
        _, setup, punchline = Framer([]).frame(pun, random.Random(0))
        assert "cat" in f"{setup} {punchline}".lower()
        assert answer.text.lower().rstrip(".") in punchline.lower()
        assert re.fullmatch(r'[A-Z"][^{}|/]*[.?!]"?', f"{setup} {punchline}")


def test_answers_keep_to_their_class():
    for answer in shipped_answers():
        assert answer.text
        if answer.shape == "story":
            continue
        assert answer.cue.count("{topic}") == answer.cue.count("{") == (answer.shape == "verdict")
        if answer.shape in ("say", "verdict"):
            assert answer.text[-1] in ".?!", answer


def test_topics_would_pass_as_an_operators_own():
    files = sorted((CONTENT / "topics").glob("*.txt"))
    assert [topic for path in files for topic in read_topics(path)] == shipped_topics()
    assert all(len(topic.handles) >= 8 for topic in shipped_topics())


def test_no_topic_is_a_protected_group_and_nothing_is_crude():
    assert not [topic.name for topic in shipped_topics() if is_about_group(topic.name)]
    lines = (" ".join(cells) for path in CONTENT.rglob("*.txt") for cells in rows(path))
    assert not [line for line in lines if unfit_words(line)]


def test_every_template_joke_is_read():
    path = CONTENT / "templates.txt"
    assert read_jokes(path) == [joke for (joke,) in rows(path)]
