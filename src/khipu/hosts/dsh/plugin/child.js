// The Python child: one process, JSON lines over stdio in both directions, restarted when it dies.
import { spawn } from 'node:child_process'
import { existsSync } from 'node:fs'
import { homedir } from 'node:os'

const MAX_REQUEST_BYTES = 8 * 1024 * 1024
const CREDENTIAL = /KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL/i
const PING_MS = 3000
const STOP_MS = 4000
/** How long a person waits before the child is asked whether it lives, and how long it may take to start. */
const PATIENCE_MS = 2500
const GREETING_MS = 15_000
const HUNG = 'it stopped answering'

/** @typedef {{ resolve: (value: any) => void, reject: (error: Error) => void }} Waiter */

/** The child is not running. `fault` says why, so that a page can word it in its own language. */
export class Unavailable extends Error {
  /** @param {string} fault */
  constructor(fault) {
    super(`Khipu is not running (${fault}). Install it if need be, then run \`khipu install\` and \`khipu doctor\`.`)
    this.fault = fault
  }
}

export class Child {
  /** @type {import('node:child_process').ChildProcess | undefined} */
  #process
  /** @type {Map<number, Waiter>} */
  #waiting = new Map()
  /** Calls that passed their deadline and are still unanswered. @type {Set<number>} */
  #overdue = new Set()
  #lastId = 0
  #failures = 0
  #notBefore = 0
  #stopped = false
  #fault = ''
  #program = ''
  #greetedBy = 0

  /**
   * @param {object} options
   * @param {() => string[]} options.command Read at every start, so a repair needs no restart.
   * @param {object} options.hello The first request to every new process.
   * @param {(reply: any) => void} options.onHello
   * @param {(message: string, mayBeSlow: boolean) => void} options.onFault
   * @param {Record<string, (params: any) => Promise<unknown>>} options.services What Python may ask.
   */
  constructor(options) {
    this.options = options
  }

  /**
   * Rejects when the child is missing, dead, or later than `deadlineMs`.
   * @param {string} method @param {object} params @param {number} deadlineMs
   * @returns {Promise<any>}
   */
  call(method, params, deadlineMs) {
    return new Promise((resolve, reject) => {
      if (!this.#process) this.#start()
      const id = ++this.#lastId
      const timer = setTimeout(() => {
        this.#waiting.delete(id)
        this.#overdue.add(id)
        if (method !== 'ping') this.#killIfHung()
        reject(new Error('Khipu did not answer in time. A write may still complete.'))
      }, deadlineMs)
      /** @param {(value: any) => void} settle */
      const once = (settle) => (/** @type {any} */ value) => (clearTimeout(timer), settle(value))
      this.#waiting.set(id, { resolve: once(resolve), reject: once(reject) })
      try {
        this.#send({ id, method, params })
      } catch (error) {
        this.#settle(id, { error: /** @type {Error} */ (error).message })
      }
    })
  }

  /**
   * For a call that may take long while a person waits: a child that hangs meanwhile is replaced.
   * @param {string} method @param {object} params @param {number} deadlineMs
   */
  async callWatched(method, params, deadlineMs) {
    const watch = setInterval(() => this.#killIfHung(), PATIENCE_MS)
    try {
      return await this.call(method, params, deadlineMs)
    } finally {
      clearInterval(watch)
    }
  }

  /** A person has asked to try again, so the next call does not wait out the pause after a failure. */
  hurry() {
    this.#notBefore = 0
  }

  /** Whether an earlier call is still unanswered, so that a new one would only wait behind it. */
  get behind() {
    return this.#overdue.size > 0
  }

  /** Closing stdin lets the child finish what it has queued. */
  async stop() {
    this.#stopped = true
    const child = this.#process
    if (!child) return
    const timer = setTimeout(() => child.kill('SIGKILL'), STOP_MS)
    await new Promise((resolve) => {
      child.once('exit', resolve).once('error', resolve)
      child.stdin?.end()
    })
    clearTimeout(timer)
  }

  #start() {
    const [program, ...args] = this.options.command()
    const isRepaired = program !== this.#program
    if (this.#stopped || (Date.now() < this.#notBefore && !isRepaired)) throw new Unavailable(this.#fault)
    this.#program = program
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !CREDENTIAL.test(name)))
    const child = spawn(program, args, { cwd: existing(homedir()), env, windowsHide: true })
    this.#process = child
    this.#greetedBy = Date.now() + GREETING_MS * Math.min(8, 2 ** this.#failures) // on a busy machine it must get there in the end
    let unread = ''
    let lastWords = ''
    child.stdout.setEncoding('utf8').on('data', (chunk) => {
      const lines = (unread + chunk).split('\n')
      unread = lines.pop() ?? ''
      for (const line of lines) this.#receive(line)
    })
    child.stderr.setEncoding('utf8').on('data', (chunk) => (lastWords = (lastWords + chunk).slice(-2000)))
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream.on('error', () => {})
    child.on('error', (error) => this.#lost(child, error.message))
    child.on('close', () => this.#lost(child, lastWords.trim().split('\n').pop() || 'its process ended'))
    this.#waiting.set(++this.#lastId, {
      resolve: (reply) => {
        this.#failures = this.#greetedBy = 0
        this.options.onHello(reply)
      },
      reject: (error) => this.#lost(child, error.message),
    })
    this.#send({ id: this.#lastId, method: 'hello', params: this.options.hello })
  }

  /** @param {import('node:child_process').ChildProcess} child @param {string} cause */
  #lost(child, cause) {
    if (this.#process !== child) return
    this.#process = undefined
    child.kill('SIGKILL')
    this.#notBefore = Date.now() + Math.min(30_000, 500 * (2 ** this.#failures++ - 1))
    const isNews = cause !== this.#fault
    this.#fault = cause
    if (isNews && !this.#stopped) this.options.onFault(new Unavailable(cause).message, cause === HUNG)
    for (const id of [...this.#waiting.keys()]) this.#settle(id, { error: new Unavailable(cause) })
    this.#overdue.clear()
  }

  /** A busy child still answers a ping. One that does not is replaced. */
  #killIfHung() {
    if (Date.now() < this.#greetedBy) return
    const child = this.#process
    if (child) this.call('ping', {}, PING_MS).catch(() => this.#lost(child, HUNG))
  }

  /** @param {object} message */
  #send(message) {
    const line = `${JSON.stringify(message)}\n`
    if (Buffer.byteLength(line) > MAX_REQUEST_BYTES) {
      throw new Error('The request is over the limit of 8 MiB. Send less.')
    }
    this.#process?.stdin?.write(line)
  }

  /** An exception in a stream callback would kill the host. @param {string} line */
  async #receive(line) {
    try {
      const message = JSON.parse(line)
      if (!message.method) return this.#settle(message.id, message)
      const answer = await this.options.services[message.method](message.params).then(
        (result) => ({ result }),
        (error) => ({ error: String(error?.message ?? error) }),
      )
      this.#send({ id: message.id, ...answer })
    } catch {
      // Not ours: something in the child's environment printed it.
    }
  }

  /** @param {number} id @param {{ result?: unknown, error?: string | Error }} answer */
  #settle(id, { result, error }) {
    const waiter = this.#waiting.get(id)
    this.#waiting.delete(id)
    this.#overdue.delete(id)
    if (error === undefined) waiter?.resolve(result)
    else waiter?.reject(error instanceof Error ? error : new Error(error))
  }
}

/** @param {string} folder */
function existing(folder) {
  return existsSync(folder) ? folder : undefined
}
