"""The web app: see, check and mend memories, standalone or inside DSH."""
