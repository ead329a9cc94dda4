"""Every tool, for the faces: Khipu's own, and those of the replaced plugins."""

from khipu.agent.tools import core, journal, manage
from khipu.agent.tools.toolbox import Toolbox, from_the_start
from khipu.compat.tools import layered, markdown, vault

__all__ = ["ALL", "call", "from_the_start", "offered"]

_TOOLBOX = Toolbox([*core.TOOLS, *manage.TOOLS, *journal.TOOLS])
_TOOLBOX.add(*layered.TOOLS, *vault.TOOLS, *markdown.TOOLS)
_TOOLBOX.add(layered.activation(_TOOLBOX.by_name["memory_activate"]))
ALL = _TOOLBOX.by_name
offered = _TOOLBOX.offered
call = _TOOLBOX.call
