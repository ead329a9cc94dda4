"""Exchanges a store between devices through any git remote."""
