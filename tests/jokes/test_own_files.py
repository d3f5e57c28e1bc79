"""An operator's topics and jokes, as people really save them."""

import pytest

from core.errors import UsageError
from core.jokes.tables import Topic, read_topics
from core.jokes.templates import read_jokes

OFFICE = Topic("Initech", "place", "Initech intern", ("HQ",), ("stapler", "memo"))
JOKE = "Why did the plumber pack a snorkel? He had seen his own repairs, sadly."


def saved(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "own.txt"
    path.write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "Initech|place|Initech intern|HQ|stapler,memo",
        "# ours\r\n\r\n Initech | Place | an Initech intern | HQ | Stapler, memo \r\n",
        "Initech\tplace\tInitech intern\tHQ\tstapler; memo\n",
        'Our topics;;;;\n;;;;\nInitech;place;Initech intern;HQ;"stapler,memo"\n',
        "Initech,place,Initech intern,HQ,stapler,memo",
        'Kind,Name,Handles,Other names,Character\nplace,Initech,"stapler, memo",HQ,Initech intern',
    ],
)
def test_topics_read_alike_however_saved(tmp_path, text, encoding):
    assert read_topics(saved(tmp_path, text, encoding)) == [OFFICE]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a|thing|||b\nInitech|firm|||memo", 'line 2: the kind is "firm"'),
        ("Initech|place|memo", "line 1: the fifth column"),
        ("|place|||memo", "line 1: the name is missing"),
        ("\n\n", "holds no topics"),
    ],
)
def test_a_bad_topic_is_named_by_line_and_cause(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        read_topics(saved(tmp_path, text))


@pytest.mark.parametrize(
    "text",
    [
        JOKE,
        f"My jokes\r\n\r\n1. {JOKE}\r\n",
        f'joke\n"{JOKE}"\n',
        JOKE.replace("? ", "?<>"),
        'ID,Joke\n7,"{}"'.format(JOKE.replace("? ", "?\n")),
        f'ID,Joke\n7,"{JOKE}"\n,\n',
        "Jokes of the year 2020\nSetup;Punchline\n" + JOKE.replace("? ", "?;"),
    ],
)
def test_jokes_read_alike_however_saved(tmp_path, text):
    assert read_jokes(saved(tmp_path, text)) == [JOKE]


def test_a_file_without_jokes_is_refused(tmp_path):
    with pytest.raises(UsageError, match="holds no jokes"):
        read_jokes(saved(tmp_path, "cats\ndogs\n"))
