"""Which project and branch a directory belongs to."""
