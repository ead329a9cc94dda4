"""Faces for agent hosts. They translate events and hold no rules."""
