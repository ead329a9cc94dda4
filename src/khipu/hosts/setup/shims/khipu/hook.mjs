// Runs Khipu's hook for a host that has plugins and no command hooks. `khipu install` writes this.

import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";

/** @typedef {{ context?: string, refusal?: string }} Reply */

const TIMEOUT_MS = 10_000;

/** @type {{ hook: string[], mcp: string[] }} */
export const commands = JSON.parse(readFileSync(new URL("commands.json", import.meta.url), "utf8"));

/** @type {Promise<Reply>} */
let previous = Promise.resolve({});

/**
 * Events arrive in the order in which they were sent. Whatever goes wrong, the reply is empty.
 * @param {object | Promise<object>} event
 * @returns {Promise<Reply>}
 */
export function send(event) {
  previous = previous
    .then(async () => JSON.parse(await run(JSON.stringify(await event))))
    .catch(() => ({}));
  return previous;
}

/**
 * @param {string} input
 * @returns {Promise<string>}
 */
function run(input) {
  const [program, ...options] = commands.hook;
  return new Promise((resolve) => {
    const child = execFile(program, options, { timeout: TIMEOUT_MS, windowsHide: true }, (_, out) =>
      resolve(out),
    );
    child.stdin?.on("error", () => {}); // it has left without reading
    child.stdin?.end(input);
  });
}

/** @param {{ type: string, text?: string }[]} blocks */
export function textOf(blocks) {
  return blocks.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
}
