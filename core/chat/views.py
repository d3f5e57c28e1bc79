"""How results look in a chat."""

from core.chat.messages import Button, Buttons, Line, Message, Span, say
from core.chat.values import Action, JokeOrder, Place, Press, Reply, Rules, SatireOrder
from core.requests import Change, Joke, Satire

# On the same line as the headline, so that it survives a forward, a preview and a crop.
SATIRE = "🎭 Satire, not news: "
OPT_IN = Button("🧠 Learn from my votes and texts here", Press(Action.OPTIN))
OPT_OUT = Button("Stop learning from me here", Press(Action.OPTOUT))


def needs_consent(place: Place) -> bool:
    return place.platform == "telegram"


def shown(reply: Reply) -> Message:
    result, order = reply.result, reply.order
    if isinstance(result, Joke):
        lines: list[Line] = [(Span(result.setup),), (_punchline(reply, result),)]
    else:
        lines = [
            (SATIRE, Span(result.text, "bold")),
            ("Original: ", Span(result.original)),
            ("Changed: ", *_changes(result.changes)),
        ]
    if isinstance(order, SatireOrder) and order.credit:
        link = (" ", Span(order.link, "link")) if order.link else ()
        lines.append(("Original from ", Span(order.credit), *link))
    return Message(
        tuple(line for line in lines if line != (Span(""),)), buttons(reply), None, reply
    )


def buttons(reply: Reply) -> Buttons:
    def button(label: str, action: Action) -> Button:
        return Button(label, Press(action, reply.id))

    rows: Buttons = (
        (
            button(f"👍 {reply.up}", Action.UP),
            button(f"👎 {reply.down}", Action.DOWN),
            button("🔁 Another", Action.ANOTHER),
        ),
        (
            button("🔍 How", Action.HOW),
            button(
                f"🚩 Reported ({reply.reports})" if reply.reports else "🚩 Report", Action.REPORT
            ),
            button("🗑 Remove", Action.REMOVE),
        ),
    )
    return (*rows, (OPT_IN,)) if needs_consent(reply.place) else rows


def explanation(reply: Reply) -> Message:
    result = reply.result
    if isinstance(result, Joke):
        style = _punchline(reply, result).style  # the explanation gives the punchline away
        steps = ((Span(step, style),) for step in result.explanation)
        return say(f"How it was made ({result.method}):", *steps)
    return say(
        f"How this satire was made ({result.method}). The Pareto front is the funniest edit "
        "found for each number of changes, scored from 0 to 3:",
        *(
            (f"{point.distance} changed, {point.score:.2f}: ", Span(point.text))
            for point in result.front
        ),
    )


def best(replies: list[Reply]) -> Message:
    if not replies:
        return say("Nothing here has been voted up yet. Laugh at a reply and it will show up.")
    ranks = ((f"👍 {reply.up} 👎 {reply.down} · ", *summary(reply)) for reply in replies)
    return say("🏆 The best here:", *ranks)


def summary(reply: Reply) -> Line:
    result = reply.result
    if isinstance(result, Satire):
        return (SATIRE, Span(result.text))
    return (Span(result.setup), " ", _punchline(reply, result))


def report(reply: Reply, link: str, *, private: bool) -> Line:
    """Remove and /forget cannot reach a copy of the text, so none is made in public."""
    text = (": ", *summary(reply)) if private else ()
    where = (" ", Span(link, "link")) if link else ()
    return (f"🚩 Reply {reply.id} (reports: {reply.reports})", *text, *where)


def channels(rules: Rules) -> Line:
    listed = [part for id_ in sorted(rules.channels) for part in (", ", Span(str(id_), "channel"))]
    return ("I answer only in: ", *listed[1:]) if listed else ("I answer in every channel.",)


def _punchline(reply: Reply, joke: Joke) -> Span:
    hidden = isinstance(reply.order, JokeOrder) and reply.order.spoiler
    return Span(joke.punchline, "spoiler" if hidden else "plain")


def _changes(changes: tuple[Change, ...]) -> Line:
    parts: list[str | Span] = []
    for change in changes:
        old, new = Span(change.old, "strike"), Span(change.new, "bold")
        if change.old and change.new:
            parts += [", ", old, " → ", new]
        else:
            parts += [", ", "added ", new] if change.new else [", ", "dropped ", old]
    return tuple(parts[1:])
