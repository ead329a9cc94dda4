"""Past sessions: a digest of each, which stays on this device, and their search."""
