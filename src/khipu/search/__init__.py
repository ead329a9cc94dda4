"""The index over the notes, ranking, and the relevance gate."""
