"""The rules of the bot, the same on every platform."""
