"""The `wittiest` command with the small backend: `python -m tests.doubles.wittiest run`.

MODEL_SECONDS is how long each request takes.
"""

import os

from bot import assemble
from bot.cli import main
from tests.doubles.models import WordSwap

if __name__ == "__main__":
    vars(assemble)["open_models"] = WordSwap(float(os.environ.get("MODEL_SECONDS", 0))).open
    main()
