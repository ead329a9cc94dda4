"""The hosts, one module each."""

from khipu.hosts.description import Host
from khipu.hosts.descriptions import claude, codex, dsh, hermes

HOSTS: dict[str, Host] = {module.HOST.name: module.HOST for module in (dsh, claude, codex, hermes)}
