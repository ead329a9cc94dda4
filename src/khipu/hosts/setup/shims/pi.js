// Khipu's extension for pi. `khipu install pi` writes this file.

import { commands, send, textOf } from "./khipu/hook.mjs";

/** @param {any} pi */
export default function (pi) {
  const [command, ...args] = commands.mcp;
  pi.registerMcpServer?.("khipu", { command, args, exposure: "direct" });
  let answer = "";

  /**
   * @param {string} name
   * @param {(event: any, context: any) => object} describe
   * @param {(reply: import("./khipu/hook.mjs").Reply, event: any) => unknown} [act]
   */
  function forward(name, describe, act) {
    pi.on(name, async (/** @type {any} */ event, /** @type {any} */ context) => {
      const session = { session_id: context.sessionManager.getSessionId(), cwd: context.cwd };
      const reply = await send({ hook_event_name: name, ...session, ...describe(event, context) });
      return act?.(reply, event);
    });
  }

  forward("session_start", (_, { sessionManager }) => {
    const hasPast = sessionManager.getBranch().some((/** @type {any} */ entry) => entry.message);
    return { source: hasPast ? "resume" : "startup" };
  });
  forward(
    "input",
    ({ text, source }) => ({ prompt: text, typed: source === "extension" ? "" : text }),
    ({ context }, { streamingBehavior }) => {
      const message = { customType: "khipu", content: context, display: false };
      if (context) pi.sendMessage(message, { deliverAs: streamingBehavior ?? "nextTurn" });
    },
  );
  forward("tool_call", callOf, ({ refusal }) => refusal && { block: true, reason: refusal });
  forward(
    "tool_result",
    (event) => ({ ...callOf(event), tool_response: textOf(event.content), is_error: event.isError }),
    ({ context }, { content, structuredContent }) =>
      context && { content: [...content, { type: "text", text: `\n${context}` }], structuredContent },
  );
  pi.on("message_end", (/** @type {any} */ { message }) => {
    if (message.role === "assistant") answer = textOf(message.content);
  });
  forward("agent_settled", () => ({ last_assistant_message: answer }));
  for (const name of ["session_compact", "session_tree", "session_shutdown"]) {
    forward(name, () => ({}));
  }
}

/** @param {any} event */
function callOf({ toolCallId, toolName, input }) {
  return { tool_use_id: toolCallId, tool_name: toolName, tool_input: input };
}
