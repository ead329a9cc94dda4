"""Readers that turn files from elsewhere into memories."""
