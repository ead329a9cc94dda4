"""The settings of the replaced plugins' tools. They stand in `khipu.toml` beside Khipu's own."""

from khipu.config import Settings, SettingsTable, setting
from khipu.frozen import frozen

_POSITIVE = range(1, 10**9)


@frozen
class PluginSettings(SettingsTable):
    recall_limit: int = setting(10, "Default and most results of `memory_recall`.", range(1, 51))
    summarize_provider: str = setting("", "With `summarizeModel`: who writes summaries.")
    summarize_model: str = setting("", "Empty: the conversation's own model.")
    summarize_max_input_bytes: int = setting(24_576, "Longest text to summarize.", _POSITIVE)
    summarize_max_output_tokens: int = setting(512, "Longest summary.", _POSITIVE)
    summarize_timeout_ms: int = setting(60_000, "How long to wait for a summary.", _POSITIVE)


def among(settings: Settings) -> PluginSettings:
    """From the keys that Khipu left unread. What is still unread then means nothing to anyone."""
    found = PluginSettings()
    for unread in settings.unread:
        found = found.overlaid({unread.key: unread.value}, unread.origin)
    return found
