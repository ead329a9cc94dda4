// `/memory off` as the host knows it. Python decides what is off, but may be down when a person types
// that, so it is told again with every event, and whenever it starts.

export class Switches {
  /** Whether the last switch that was typed in a session is `off`, by its id. @type {Map<string, boolean>} */
  #typed = new Map()
  /**
   * The workspace in which it was typed before any prompt. Choosing another replaces the session, and the host keeps no link.
   * @type {string | undefined}
   */
  #waitsIn

  /** @param {any} agent @param {boolean} isOff */
  set(agent, isOff) {
    this.#typed.set(agent.id, isOff)
    if (isBlank(agent)) this.#waitsIn = isOff ? agent.session.header.cwd : undefined
  }

  /** The host's log has each command, so this outlives a restart, and a fork inherits it. @param {any} agent */
  isOff(agent) {
    if (agent && !this.#typed.has(agent.id)) {
      const commands = eventsOf(agent).filter(({ type, data }) => type === 'command/run' && data.name === 'memory')
      this.#typed.set(agent.id, commands.map(({ data }) => switchIn(data.args)).findLast(Boolean) === 'off')
    }
    return this.#typed.get(agent?.id) ?? false
  }

  /** Whether a session that has just been created continues one that is off. @param {any} agent */
  isInherited(agent) {
    const { parentSession } = agent.session.header
    return parentSession ? (this.#typed.get(parentSession) ?? false) : this.#hasMoved(agent) && isBlank(agent)
  }

  /** Whether a switch was waiting for this first prompt. @param {any} agent */
  endsWait(agent) {
    if (agent.session.header.parentSession || !(this.#hasMoved(agent) || this.isOff(agent))) return false
    this.#waitsIn = undefined
    return true
  }

  /** @param {any} agent */
  #hasMoved(agent) {
    return this.#waitsIn !== undefined && this.#waitsIn !== agent.session.header.cwd
  }

  /** The sessions that are off, for Python's greeting. */
  toJSON() {
    return [...this.#typed].filter(([, isOff]) => isOff).map(([id]) => id)
  }
}

/** @param {string | undefined} text What follows `/memory`. */
export function switchIn(text) {
  return /^\s*(off|on)\s*$/i.exec(text ?? '')?.[1].toLowerCase()
}

/** @param {any} agent */
function isBlank(agent) {
  return !eventsOf(agent).some(({ type }) => type === 'turn/start')
}

/** @param {any} agent @returns {any[]} */
function eventsOf(agent) {
  return agent.session.snapshotEvents?.() ?? agent.session.events ?? []
}
