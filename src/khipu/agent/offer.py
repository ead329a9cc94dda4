"""What a host registers once: the policy, the skill and the tools."""

from pathlib import Path

from khipu.files import policy as policy_file
from khipu.operations import switch
from khipu.operations.workspace import Workspace

SKILL_NAME = "memory"
SKILL_DESCRIPTION = "Review, correct, archive or promote long-term memories."


def policy(workspace: Workspace) -> str:
    if switch.process_is_off():
        return "Long-term memory is switched off. Do not call the memory tools."
    return policy_file.in_force(workspace.root)


def skill() -> str:
    return Path(__file__).with_name("skill.md").read_text("utf-8")
