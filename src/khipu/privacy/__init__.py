"""What may leave this device or this project. `guard.py` lists every way out."""
