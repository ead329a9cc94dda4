"""The HTTP routes of the replaced plugins. The board mounts them, behind its login."""

from khipu.compat.routes import journal, vault

PREFIXES = (journal.PREFIX, vault.PREFIX)
ROUTES = vault.ROUTES | journal.ROUTES


def failure(path: str, message: str) -> dict[str, object]:
    """The body of an error, in the shape of the plugin that had that path."""
    return {"error": message} | ({"ok": False} if path.startswith(journal.PREFIX) else {})
