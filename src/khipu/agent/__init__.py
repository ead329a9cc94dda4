"""One conversation with a model: what it is shown, and the tools it may call."""
