"""Brings a store of format 1, and files that come from one, to the present format."""
