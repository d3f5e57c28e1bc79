"""Asks a small chat model for the same jobs, and prints its answers as `--json` would.

python -m llama_cpp.server --model smollm2-1.7b-instruct-q4_0.gguf --host 127.0.0.1 --port 8080
python -m bench.peer satirize|joke INPUTS.txt > peer.jsonl
"""

import json
import time
from pathlib import Path

import click
import httpx

from core.files import read_text

JOBS = {
    "satirize": (
        "Turn the headline into clean satire by replacing one to three words. "
        "Reply with the new headline only.",
        {
            "Rail firm promises faster trains": "Rail firm promises faster apologies",
            "Bank of England raises interest rates": "Bank of England raises white flag",
            "Archaeologists unearth Roman villa": "Archaeologists unearth Roman planning complaint",
        },
    ),
    "joke": (
        "Tell one short clean pun about the topic. Reply with the joke only.",
        {
            "mushrooms": "What do you call a mushroom that sulks after a game? A spore loser.",
            "tyres": "Why did the tyre quit its job? It was under too much pressure.",
            "gamers": "What did the gamer win for coming last? A console-ation prize.",
        },
    ),
}


@click.command(help=__doc__)
@click.argument("job", type=click.Choice(list(JOBS)))
@click.argument("inputs", type=Path)
@click.option("--port", default=8080)
def main(job: str, inputs: Path, port: int) -> None:
    task, examples = JOBS[job]
    prompt = [{"role": "system", "content": task}]
    for given, answer in examples.items():
        prompt += [{"role": "user", "content": given}, {"role": "assistant", "content": answer}]
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as server:
        for line in read_text(inputs).splitlines():
            started = time.perf_counter()
            messages = [*prompt, {"role": "user", "content": line}]  # the server caches the prompt
            body = {"messages": messages, "max_tokens": 60, "temperature": 0.7, "seed": 0}
            reply = server.post("/v1/chat/completions", json=body).raise_for_status().json()
            text = reply["choices"][0]["message"]["content"].strip()
            click.echo(
                json.dumps({"input": line, "text": text, "seconds": time.perf_counter() - started})
            )


if __name__ == "__main__":
    main()
