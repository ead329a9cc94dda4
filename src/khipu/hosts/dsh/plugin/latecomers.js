// Conversations that sent a request while Python was still starting. Tools or a policy that came
// later would change their cached prefix, so they get neither until compaction rewrites it anyway.
// Memories reach them all the same, since those are appended.

export class Latecomers {
  /** Each with what lifts its restriction, once it has one. @type {Map<any, (() => void) | undefined>} */
  #agents = new Map()

  /** @param {any} agent */
  add(agent) {
    if (agent) this.#agents.set(agent, undefined)
  }

  /** @param {any} agent */
  has(agent) {
    return this.#agents.has(agent)
  }

  /** @param {string[]} names Tools that have just been registered for everyone. */
  hide(names) {
    for (const agent of this.#agents.keys()) this.#agents.set(agent, agent.ctx.tools.restrict({ deny: names }))
  }

  /** @param {any} agent */
  release(agent) {
    const lift = this.#agents.get(agent)
    this.#agents.delete(agent)
    lift?.()
  }

  releaseAll() {
    for (const agent of [...this.#agents.keys()]) this.release(agent)
  }
}
