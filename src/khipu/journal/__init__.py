"""Journal archives: a diary, a status file, a growth log and an event stream, edited in place."""
