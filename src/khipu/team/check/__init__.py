"""Finds what is no longer true in team notes and instruction files. It runs none of it."""
