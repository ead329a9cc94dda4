"""What happened in a session, as events that are the same for every host."""
