"""Discord, Telegram and the terminal: events in, messages out."""
