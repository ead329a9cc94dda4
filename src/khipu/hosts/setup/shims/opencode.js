// Khipu's plugin for opencode. `khipu install opencode` writes this file.

import { commands, send, textOf } from "./khipu/hook.mjs";

/**
 * @param {any} host
 * @returns {Promise<Record<string, (input: any, output: any) => Promise<void>>>}
 */
export async function Khipu({ client, directory }) {
  /** @type {Map<string, object>} */
  const identities = new Map();
  /** @type {Map<string, string>} */
  const answers = new Map();
  /** The sessions whose next message is the body of a slash command. */
  const expanding = new Set();
  let latest = "";

  /** A subagent has a session of its own, whose parent is the person's. @param {string} id */
  async function identify(id) {
    if (!identities.has(id)) {
      const parent = (await client.session.get({ path: { id } })).data?.parentID;
      identities.set(id, parent ? { session_id: parent, agent_id: id } : { session_id: id });
    }
    return identities.get(id);
  }

  /** @param {string} name @param {string} id */
  function forward(name, id, fields = {}) {
    latest = id;
    const event = { hook_event_name: name, cwd: directory, ...fields };
    return send(identify(id).then((identity) => ({ ...event, ...identity }), () => ({})));
  }

  return {
    async config(config) {
      config.mcp = { khipu: { type: "local", command: commands.mcp }, ...config.mcp };
    },
    async event({ event: { type, properties } }) {
      const { sessionID, part } = properties ?? {};
      if (type === "session.created" || type === "session.compacted") {
        await forward(type, sessionID);
      } else if (type === "session.idle") {
        const answer = answers.get(sessionID);
        answers.delete(sessionID);
        await forward(type, sessionID, { last_assistant_message: answer });
      } else if (type === "message.part.updated" && part.state?.status === "error") {
        const { input, error } = part.state;
        await forward("tool.error", part.sessionID, { ...callOf(part, input), error });
      }
    },
    async "command.execute.before"({ sessionID }) {
      expanding.add(sessionID);
    },
    async "chat.message"({ sessionID }, { message, parts }) {
      const prompt = textOf(parts.filter((/** @type {any} */ part) => !part.synthetic));
      const typed = expanding.delete(sessionID) ? "" : prompt;
      if (!parts.length) return;
      const { context } = await forward("chat.message", sessionID, { prompt, typed });
      // Parts are ordered by their ids.
      const place = { id: `${parts.at(-1).id}k`, sessionID, messageID: message.id };
      if (context) parts.push({ ...place, type: "text", text: context, synthetic: true });
    },
    async "tool.execute.before"(call, { args }) {
      const { refusal } = await forward("tool.execute.before", call.sessionID, callOf(call, args));
      if (refusal) throw new Error(refusal);
    },
    async "tool.execute.after"(call, result) {
      if (!result) return;
      const fields = { ...callOf(call, call.args), tool_response: result };
      const { context } = await forward("tool.execute.after", call.sessionID, fields);
      if (!context) return;
      if (Array.isArray(result.content)) result.content.push({ type: "text", text: context });
      else result.output += `\n\n${context}`;
    },
    async "experimental.text.complete"({ sessionID }, { text }) {
      answers.set(sessionID, text);
    },
    async dispose() {
      if (latest) await forward("dispose", latest);
    },
  };
}

/** @param {any} call @param {object} input */
function callOf({ callID, tool }, input) {
  return { tool_use_id: callID, tool_name: tool, tool_input: input };
}
