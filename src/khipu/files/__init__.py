"""The store on disk: note format, guarded write, history and logs."""
