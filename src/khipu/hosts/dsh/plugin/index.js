// Khipu in DeepSeek Harness. It forwards events to Python and decides nothing.
// A listener that throws ends the user's turn, so every one catches, and every wait is bounded.
import { randomUUID } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { Child } from './child.js'
import { Latecomers } from './latecomers.js'
import { forwardRoutes } from './routes.js'
import { clipped, hostServices } from './services.js'
import { Switches, switchIn } from './switches.js'

export const name = 'khipu'
export const inject = ['tools', 'systemPrompt']

const SOURCE = 'plugin:khipu'
const START_MS = 10_000
const EVENT_MS = 4000
const BEHIND_MS = 100
const TOOL_MS = 45_000
const MAX_PROMPT_CHARS = 1_000_000
/** It is there without Python, or `/memory off` would go to the model as a prompt. */
const COMMAND = {
  name: 'memory',
  description: 'List, search, add, show or archive memories',
  input: { hint: '[words | add TEXT | show ID | rm ID | off | on | help]' },
}
const OFF = 'Khipu is off for this conversation. `/memory on` brings it back.'

/** @param {any} ctx @param {Record<string, any> | undefined} config */
export async function apply(ctx, config) {
  const { python, ...settings } = config ?? {}
  const home = ctx.get('profileContext')?.home ?? process.env.DSH_HOME ?? join(homedir(), '.dsh')
  /** @type {Map<string, any>} */
  const agents = new Map()
  const unlocked = new WeakSet()
  /** What Python offers, once it has answered. @type {any} */
  let offer
  const latecomers = new Latecomers()
  const switches = new Switches()
  let hasFailed = false

  const child = new Child({
    command: () => bridgeCommand(python, home),
    hello: { settings, home, off: switches },
    onHello: (reply) => guarded(() => register(reply)),
    onFault: (message, mayBeSlow) => {
      console.error(`khipu: ${message}`)
      if (offer || mayBeSlow) return
      hasFailed = true
      latecomers.releaseAll() // whoever repairs it wants the tools, with no restart
    },
    services: hostServices(ctx, agents),
  })
  ctx.effect(() => () => child.stop())
  ctx.effect(() => () => latecomers.releaseAll())

  // A variable's value stays text. Older hosts ignore `interpolate: false`, and a `{{` there ends the turn.
  ctx.systemPrompt.variable('khipu_policy', (/** @type {any} */ context) => {
    if (!offer && !hasFailed) latecomers.add(context?.agent)
    return offer && !latecomers.has(context?.agent) ? offer.policy : ''
  })
  ctx.systemPrompt.section({ name: 'khipu', order: 90, text: '{{khipu_policy}}' })

  /** @param {any} agent */
  function about(agent) {
    const parent = firstAncestor(agent)
    const persons = parent ? agents.get(parent) : agent
    const forkedFrom = persons?.session.header.parentSession
    return {
      session: agent?.id ?? '',
      cwd: agent && (ctx.get('workingDirectory')?.get(agent.session) ?? agent.session.header.cwd),
      subagent: agent?.session.header.origin === 'subagent',
      parent,
      origin: firstAncestor(agents.get(forkedFrom)) ?? forkedFrom,
      off: switches.isOff(persons),
    }
  }

  /** The session of the person, for a subagent at any depth. @param {any} agent @returns {string | undefined} */
  function firstAncestor(agent) {
    const { origin, parentSession } = agent?.session.header ?? {}
    return origin === 'subagent' ? (firstAncestor(agents.get(parentSession)) ?? parentSession) : undefined
  }

  /**
   * Resolves to the blocks that Python wants appended, and its reason to refuse a call; to neither if anything goes wrong.
   * @param {string} event @param {any} agent @param {() => object} params @returns {Promise<{ blocks: object[], refusal?: string }>}
   */
  async function forward(event, agent, params = () => ({})) {
    try {
      agents.set(agent.id, agent)
      const reply = await child.call(event, { ...about(agent), ...params() }, child.behind ? BEHIND_MS : EVENT_MS)
      if (reply.unlocked) unlock(agent)
      return { blocks: (reply.blocks ?? []).map(asMessage), refusal: reply.refusal }
    } catch {
      return { blocks: [] }
    }
  }

  /** @param {any} spec */
  const asTool = ({ extraMs = 0, ...spec }) => ({
    ...spec,
    output: {
      schema: { type: 'string' },
      render: (/** @type {unknown} */ _args, /** @type {string} */ text) => [{ type: 'text', text }],
    },
    execute: async (/** @type {unknown} */ args, /** @type {any} */ { agent }) => {
      const reply = await child.call('tool', { ...about(agent), name: spec.name, args }, TOOL_MS + extraMs)
      if (reply.unlocked && agent) unlock(agent)
      return reply.text
    },
  })

  /** @param {any} agent */
  function unlock(agent) {
    if (unlocked.has(agent) || latecomers.has(agent) || !offer) return
    unlocked.add(agent)
    for (const spec of offer.lockedTools) guarded(() => ctx.effect(() => agent.ctx.tools.register(asTool(spec))))
  }

  /** Once only: the tools and the system prompt must not change under a cached prefix. @param {any} reply */
  function register(reply) {
    if (offer) return
    offer = reply
    /** @type {string[]} */
    const names = []
    for (const spec of offer.tools) {
      guarded(() => {
        ctx.tools.register(asTool(spec))
        names.push(spec.name)
      })
    }
    guarded(() => latecomers.hide(names))
    ctx.inject(['skills'], (/** @type {any} */ { skills }) => guarded(() => skills.register({ ...offer.skill, source: 'runtime' })))
  }

  ctx.inject(['commands'], (/** @type {any} */ { commands }) => guarded(() => commands.register({ ...COMMAND, handler })))

  /** @param {any} invocation */
  async function handler({ agent, rawInput }) {
    const typed = switchIn(rawInput)
    if (typed) switches.set(agent, typed === 'off')
    const reply = await child
      .call('command', { ...about(agent), text: rawInput }, typed === 'off' ? EVENT_MS : TOOL_MS)
      .catch((error) => ({ text: typed === 'off' ? OFF : error.message }))
    return { kind: 'success', text: reply.text }
  }

  /** As a command, so that the person sees it and the host's log keeps it. @param {any} agent @param {() => boolean} isDue */
  async function carryOff(agent, isDue) {
    try {
      if (agent.session.header.origin === 'subagent' || !isDue() || switches.isOff(agent)) return
      switches.set(agent, true)
      await ctx.get('commands').execute(agent, '/memory off', [], new AbortController().signal)
    } catch (error) {
      console.error(`khipu: ${error}. Run \`khipu doctor\`.`)
    }
  }

  ctx.on('agent/created', async (/** @type {any} */ { agent, source }) => {
    await carryOff(agent, () => source !== 'resume' && switches.isInherited(agent))
    await forward('started', agent, () => ({ source }))
  })
  ctx.on('agent/disposed', (/** @type {any} */ { agent }) => {
    void forward('ended', agent)
    agents.delete(agent.id)
    guarded(() => latecomers.release(agent))
  })

  ctx.on('agent/pre-step', async (/** @type {any} */ { agent, messages, turn, step }, /** @type {any} */ next) => {
    const decision = await next() // first, so that any compaction is done
    // Adding to an empty first step would force a model call.
    if (decision.kind === 'reject' || (step <= 1 && !decision.messages?.length)) return decision
    await carryOff(agent, () => turn <= 1 && step <= 1 && switches.endsWait(agent))
    const { blocks } = await forward('prompted', agent, () => ({
      turn,
      prompt: clipped(textsFrom(messages, 'user').join('\n'), MAX_PROMPT_CHARS),
      visible: visibleTo(agent),
    }))
    return blocks.length ? { ...decision, messages: [...decision.messages, ...blocks] } : decision
  })

  ctx.on('tools/pre-execute', async (/** @type {any} */ exec, /** @type {any} */ next) => {
    const { refusal } = await forward('toolRequested', exec.agent, () => ({ call: callOf(exec), visible: visibleTo(exec.agent) }))
    return refusal ? { kind: 'deny', reason: refusal } : next() // the host's own checks decide the rest
  })

  ctx.on('tools/post-execute', async (/** @type {any} */ exec, /** @type {any} */ result, /** @type {any} */ next) => {
    const decision = await next()
    const { blocks } = await forward('toolFinished', exec.agent, () => ({
      call: callOf(exec),
      result: clipped(result),
      visible: visibleTo(exec.agent),
    }))
    return blocks.length ? { ...decision, additionalContexts: [...(decision.additionalContexts ?? []), ...blocks] } : decision
  })

  ctx.on('session/event', (/** @type {any} */ session, /** @type {any} */ event) => {
    const agent = agents.get(session?.id)
    if (agent && event?.type === 'turn/end') void forward('turnEnded', agent, () => ({ answer: lastAnswer(agent) }))
    if (agent && event?.type === 'compaction/start') {
      guarded(() => latecomers.release(agent))
      void forward('compacted', agent)
    }
  })

  forwardRoutes(ctx, child)

  await child.call('ready', {}, START_MS).catch(() => {}) // the tools arrive later, if Python does
}

/** `khipu install` records its interpreter. A bundle without that record looks on the PATH. */
function bridgeCommand(/** @type {string | undefined} */ python, /** @type {string} */ home) {
  /** @type {{ python?: string, store?: string }} */
  let installed = {}
  try {
    installed = JSON.parse(readFileSync(join(home, 'plugins', 'khipu', 'installed.json'), 'utf8'))
  } catch {
    // Not installed that way.
  }
  const interpreter = python ?? installed.python
  const store = installed.store ? ['--store', installed.store] : []
  return [...(interpreter ? [interpreter, '-P', '-m', 'khipu'] : ['khipu']), ...store, 'dsh-bridge']
}

/** @param {string} text */
function asMessage(text) {
  return { id: randomUUID(), role: 'user', content: [{ type: 'text', text }], source: { kind: SOURCE } }
}

/** @param {any} exec */
function callOf(exec) {
  return { id: exec.callId, name: exec.name, args: clipped(exec.arguments) }
}

/** @param {any} agent */
function lastAnswer(agent) {
  const last = agent.session.deriveMessages().at(-1)
  return last?.role === 'assistant' ? clipped(textsOf([last]).join('\n')) : ''
}

/** @param {any} agent */
function visibleTo(agent) {
  return textsFrom(agent.session.deriveMessages(), SOURCE)
}

/** @param {any[]} messages @param {string} kind @returns {string[]} */
function textsFrom(messages, kind) {
  return textsOf(messages.filter((message) => message.source?.kind === kind))
}

/** @param {any[]} messages @returns {string[]} */
function textsOf(messages) {
  const blocks = messages.flatMap((message) => message.content)
  return blocks.filter((block) => block.type === 'text').map((block) => block.text)
}

/** One part that the host refuses, such as a tool name that is taken, must not cost the rest. */
function guarded(/** @type {() => unknown} */ action) {
  try {
    action()
  } catch (error) {
    console.error(`khipu: ${error}. Run \`khipu doctor\`.`)
  }
}
