// What Python may ask of the host.

/** @param {any} ctx @param {Map<string, any>} agents The live agents, by session id. */
export function hostServices(ctx, agents) {
  return {
    /** One answer from the host's model. @param {any} request */
    async complete({ session, system, text, provider, model, max_tokens: maxTokens, timeout_ms: timeoutMs }) {
      const route = provider ? { provider, model } : agents.get(session)?.session.requestHeader()?.config
      if (!route?.provider) throw new Error('the host has no model for this session')
      const signal = AbortSignal.timeout(timeoutMs)
      const messages = [{ role: 'user', content: [{ type: 'text', text }] }]
      const request = { provider: route.provider, model: route.model, system, messages, maxTokens, signal }
      let answer = ''
      for await (const chunk of ctx.get('llm').stream({ ...request, reasoningEffort: 'off' })) {
        if (chunk.type === 'text-delta') answer += chunk.text
        if (chunk.type === 'finish') return { answer, reason: chunk.reason, late: signal.aborted }
      }
      return { answer, reason: { kind: 'error' }, late: signal.aborted }
    },

    /** The messages and tool events of a session that hold `sought`. @param {any} request */
    async events({ session, sought, seqs }) {
      const { events } = await ctx.get('sessionQuery').readSession(session)
      const holds = (/** @type {any} */ event) =>
        /^(tool\/(call|result)|user\/message)$/.test(event.type) && JSON.stringify(event.data).includes(sought)
      return events
        .filter((/** @type {any} */ event) => (sought ? holds(event) : seqs.includes(event.seq)))
        .slice(0, 20)
        .map((/** @type {any} */ event) => clipped(event))
    },
  }
}

/**
 * A copy in which no string or list is long, so that a huge result still fits into a request.
 * @param {any} value @returns {any}
 */
export function clipped(value, chars = 200_000, depth = 6) {
  if (typeof value === 'string') {
    return value.length > chars ? `${value.slice(0, chars / 2)}\n${value.slice(-chars / 2)}` : value
  }
  if (value === null || typeof value !== 'object') return typeof value === 'bigint' ? String(value) : value
  if (depth === 0) return null
  const entries = Object.entries(value).slice(0, 40)
  const each = Math.max(200, Math.floor(chars / Math.max(1, entries.length / 8)))
  const copies = entries.map(([key, item]) => [key, clipped(item, each, depth - 1)])
  return Array.isArray(value) ? copies.map(([, item]) => item) : Object.fromEntries(copies)
}
