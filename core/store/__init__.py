"""SQLite: replies, votes, each community's rules and its taste."""
