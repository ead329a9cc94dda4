"""What really happened in a session, and what that says about a memory."""
