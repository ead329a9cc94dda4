"""The command. It starts every other face."""
