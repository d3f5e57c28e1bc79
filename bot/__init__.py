"""The wittiest command, its settings, and the assembly of the program."""
