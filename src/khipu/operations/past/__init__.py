"""What can be done with past sessions: find, learn, search and forget them."""
