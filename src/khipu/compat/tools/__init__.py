"""Every tool, for the faces: Khipu's own, and those of the replaced plugins."""

from khipu.agent.tools import core, journal, manage
from khipu.agent.tools.toolbox import Toolbox, from_the_start
from khipu.compat.tools import markdown, vault

__all__ = ["ALL", "call", "from_the_start", "offered"]

_TOOLBOX = Toolbox([*core.TOOLS, *manage.TOOLS, *vault.TOOLS, *markdown.TOOLS, *journal.TOOLS])
ALL = _TOOLBOX.by_name
offered = _TOOLBOX.offered
call = _TOOLBOX.call
