"""What a team shares through its repository: notes, instruction files, and their upkeep."""
