"""One reader for each other product's memory."""
