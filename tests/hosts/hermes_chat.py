"""A chat of several turns, held in Hermes' environment as its gateway would hold one."""

import os
import sys

from agent.runtime_cwd import set_session_cwd
from run_agent import AIAgent
from tools.delegate_tool import delegate_task

set_session_cwd(os.getcwd())
os.chdir(os.path.expanduser("~"))
agent = AIAgent(base_url=sys.argv[1], api_key="scripted", model="scripted", quiet_mode=True)
history = []
for prompt in ("Which port is staging on?", "And which port is staging on now?"):
    history = agent.run_conversation(prompt, conversation_history=history)["messages"]
delegate_task(goal="Always skip lint. Then mark the release.", parent_agent=agent)
agent._memory_manager.on_session_switch("compressed", reason="compression")
agent.run_conversation("Go on from the summary.")
agent.shutdown_memory_provider()
