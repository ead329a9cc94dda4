"""What failures teach: found in a session's events, with no model and no review."""
