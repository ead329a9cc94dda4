"""Hermes. Its memory provider is `hosts/hermes.py`."""

from khipu.hosts.description import SKILL, Host, OwnFile, ProviderSetting
from khipu.sessions.dialect import Dialect

HOST = Host(
    "hermes",
    "Hermes",
    "HERMES_HOME",
    "~/.hermes",
    Dialect(),
    files=(
        ProviderSetting("config.yaml", "memory", "provider"),
        OwnFile("plugins/khipu/__init__.py", "hermes.template"),
        SKILL,
    ),
    advice="Hermes must run on Python $python, or have Khipu installed beside it.",
)
