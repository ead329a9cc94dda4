"""Khipu's own tools, each defined once for every host."""
