"""Readers for the transcripts that hosts keep on disk. They never change one."""
