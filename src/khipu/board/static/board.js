// Python renders every page. This swaps them in place, so that nothing typed or scrolled is lost.
// With `api`, as in DSH, it fetches its pages into a shadow root; without, it holds the first.
import * as drafts from './drafts.js'
import { ignoreDoubleClicks, onKey } from './gestures.js'
import { Trail } from './trail.js'

const TYPING_MS = 120
const POLL_MS = 700
/** They say what has just happened, so neither Back nor a reload repeats them. */
const PASSING = ['done', 'undo', 'lang']

/** @typedef {'top' | 'same' | 'remembered'} Scroll */
/** @typedef {{ page: Document, url: URL, isAddress: boolean }} Answer */

class Board extends HTMLElement {
  static observedAttributes = ['lang']
  /** @type {HTMLElement | ShadowRoot} */
  #root = this
  #url = new URL(location.href)
  #trail = new Trail(this, 'board')
  #started = false
  #sending = false
  #latest = 0
  #typing = 0

  connectedCallback() {
    document.addEventListener('scroll', this.#mark, { capture: true, passive: true })
    if (this.#started) return
    this.#started = true
    const api = this.getAttribute('api')
    if (api) this.#startInHost(api)
    else this.#startAlone()
    const root = this.#root
    const keys = api ? root : document
    keys.addEventListener('keydown', (event) => this.#onKey(/** @type {KeyboardEvent} */ (event)))
    ignoreDoubleClicks(root)
    root.addEventListener('click', (event) => this.#onClick(/** @type {MouseEvent} */ (event)))
    root.addEventListener('input', (event) => this.#onInput(event))
    root.addEventListener('compositionend', (event) => this.#onInput(event))
    root.addEventListener('reset', (event) => this.#onReset(/** @type {HTMLFormElement} */ (event.target)))
    root.addEventListener('submit', (event) => this.#onSubmit(/** @type {SubmitEvent} */ (event)))
  }

  disconnectedCallback() {
    document.removeEventListener('scroll', this.#mark, { capture: true })
  }

  attributeChangedCallback() {
    if (this.#started) void this.refresh()
  }

  /** The same page, as the store now has it. */
  refresh() {
    return this.#visit(this.#url, this.#find('.board') ? 'same' : 'remembered')
  }

  /** `start` is the page to open, and `home` the one for a first visit. @param {string} api */
  #startInHost(api) {
    this.#root = this.attachShadow({ mode: 'open' })
    this.#trail = new Trail(this, this.hasAttribute('compact') ? 'compact' : 'board')
    this.#url = new URL(this.getAttribute('start') ?? this.#trail.latest ?? this.getAttribute('home') ?? '', api)
    const style = Object.assign(document.createElement('link'), { rel: 'stylesheet', href: `${api}board.css` })
    this.#root.append(style, document.createElement('div'))
    style.onload = style.onerror = () => this.refresh()
  }

  #startAlone() {
    history.scrollRestoration = 'manual'
    addEventListener('popstate', () => this.#visit(new URL(location.href), 'remembered'))
    const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType('navigation'))
    this.#arrive(this.#url, true)
    this.#complete(navigation?.type === 'navigate' ? 0 : this.#trail.positionAt(this.#url))
  }

  /** @param {string} selector @returns {HTMLElement | null} */
  #find(selector) {
    return this.#root.querySelector(selector)
  }

  get #project() {
    return this.#find('main')?.dataset.project ?? ''
  }

  #mark = () => {
    if (this.#find('.board')) this.#trail.mark(this.#url)
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (event.key !== 'Escape' || !this.#find('#complaint > *')) return onKey(event, this.#root)
    event.stopPropagation()
    this.#find('#complaint')?.replaceChildren()
  }

  /** @param {MouseEvent} event */
  #onClick(event) {
    const link = /** @type {HTMLElement | null} */ (/** @type {Element} */ (event.target).closest('a:not([target])'))
    if (!link || (this.#root === this && (event.metaKey || event.ctrlKey || event.shiftKey))) return
    event.preventDefault()
    const url = new URL(link.getAttribute('href') ?? '', this.#url)
    if (link.dataset.language) {
      const translated = new URL(this.#url)
      translated.searchParams.set('lang', link.dataset.language)
      void this.#visit(translated, 'same')
    } else if ('resume' in link.dataset && url.pathname !== this.#url.pathname) {
      void this.#visit(this.#trail.resumed(url, this.#project), 'remembered')
    } else {
      void this.#visit(url, 'inPlace' in link.dataset ? 'same' : 'top')
    }
  }

  /** @param {Event} event */
  #onInput(event) {
    const { form } = /** @type {HTMLInputElement} */ (event.target)
    if (!form) return
    drafts.save(form)
    if ('auto' in form.dataset) return form.requestSubmit()
    if (!('live' in form.dataset) || (event instanceof InputEvent && event.isComposing)) return
    clearTimeout(this.#typing)
    this.#typing = window.setTimeout(() => form.isConnected && form.requestSubmit(), TYPING_MS)
  }

  /** @param {HTMLFormElement} form */
  #onReset(form) {
    drafts.drop(form)
    void this.refresh()
  }

  /** @param {SubmitEvent} event */
  #onSubmit(event) {
    event.preventDefault()
    clearTimeout(this.#typing)
    const form = /** @type {HTMLFormElement} */ (event.target)
    const url = new URL(form.getAttribute('action') ?? '', this.#url)
    const values = new URLSearchParams(/** @type {any} */ (new FormData(form, event.submitter)))
    for (const field of drafts.foldedIn(form)) values.delete(field.name)
    if (form.getAttribute('method') === 'post') return void this.#send(form, url, values)
    for (const [name, value] of values) {
      if (value) url.searchParams.set(name, value)
      else url.searchParams.delete(name)
    }
    if ('live' in form.dataset) void this.#visit(url, 'same', '#results')
    else void this.#visit(url, 'top')
  }

  /** @param {URL} url @param {Scroll} scroll @param {string} [part] */
  async #visit(url, scroll, part) {
    const ticket = ++this.#latest
    const answer = await this.#fetch(url)
    if (!answer || ticket !== this.#latest) return
    const refusal = answer.page.querySelector('[data-refusal]')
    if (refusal && this.#find('#complaint')) this.#complain(refusal)
    else this.#show(answer, scroll, part)
  }

  /** @param {HTMLFormElement} form @param {URL} url @param {URLSearchParams} values */
  async #send(form, url, values) {
    if (this.#sending) return
    this.#sending = true
    const ticket = ++this.#latest
    const sent = drafts.inView(form)
    const buttons = [.../** @type {NodeListOf<HTMLButtonElement>} */ (form.querySelectorAll('button:enabled'))]
    for (const button of buttons) button.disabled = true
    values.set('back', `${this.#url.pathname.split('/').pop()}?${this.#url.searchParams}`)
    try {
      const answer = await this.#fetch(url, values)
      const refusal = /** @type {HTMLElement | null | undefined} */ (answer?.page.querySelector('[data-refusal]'))
      if (refusal) return await this.#refused(form, refusal)
      if (!answer) return
      drafts.dropSent(form, sent, answer.page)
      if (ticket !== this.#latest) return
      this.#show(answer, answer.url.pathname === this.#url.pathname ? 'same' : 'top')
    } finally {
      this.#sending = false
      for (const button of buttons) button.disabled = false
    }
  }

  /** @param {HTMLFormElement} form @param {HTMLElement} refusal */
  async #refused(form, refusal) {
    if (refusal.dataset.refusal === 'stale') {
      drafts.rebase(form, refusal.dataset)
      await this.refresh()
    }
    this.#complain(refusal)
  }

  /** @param {URL} url @param {URLSearchParams} [body] @returns {Promise<Answer | undefined>} */
  async #fetch(url, body) {
    this.setAttribute('aria-busy', 'true')
    try {
      const reply = await fetch(url, { method: body ? 'POST' : 'GET', body, headers: this.#headers })
      if (!reply.headers.get('content-type')?.includes('html')) return void this.#unanswered(reply.status, await reply.text())
      const page = new DOMParser().parseFromString(await reply.text(), 'text/html')
      return { page, url: new URL(reply.url), isAddress: reply.redirected || !body }
    } catch {
      this.#unanswered(0, '')
    } finally {
      this.removeAttribute('aria-busy')
    }
  }

  get #headers() {
    return this.lang ? { 'khipu-lang': this.lang } : undefined
  }

  /** The host's page hears of it, since only that can say why and try again. @param {number} status @param {string} text */
  #unanswered(status, text) {
    const isDown = status === 0 || status === 503
    if (isDown && this.#root !== this) return void this.dispatchEvent(new CustomEvent('khipu-down', { detail: text }))
    const message = document.createElement('p')
    const { down, tooLarge } = this.#find('.board')?.dataset ?? {}
    message.textContent = (isDown && down) || (status === 413 && tooLarge) || text
    this.#complain(message)
  }

  /** @param {Answer} answer @param {Scroll} scroll @param {string} [part] */
  #show({ page, url, isAddress }, scroll, part) {
    const old = part ? this.#find(part) : this.#root.lastElementChild
    const fresh = page.querySelector(part ?? '.board')
    if (!old || !fresh) return
    const position = this.#trail.position
    const place = this.#placeOfFocus()
    const isFirst = !this.#find('.board')
    this.#mark()
    old.replaceWith(fresh)
    if (isAddress) this.#arrive(url, scroll === 'same')
    if (this.#root === this) {
      document.title = page.title
      document.documentElement.lang = page.documentElement.lang
    }
    if (!part && !(isFirst && this.hasAttribute('compact'))) this.#focus(scroll === 'same' ? place : -1)
    this.#complete({ top: 0, same: position, remembered: this.#trail.positionAt(this.#url) }[scroll], fresh)
    this.dispatchEvent(new CustomEvent('khipu-shown'))
  }

  /** Which item has the focus; -1 for none. */
  #placeOfFocus() {
    return [...this.#root.querySelectorAll('[data-item]')].findIndex((item) => item.matches(':focus-within'))
  }

  /** @param {number} place */
  #focus(place) {
    const items = /** @type {NodeListOf<HTMLElement>} */ (this.#root.querySelectorAll('[data-item][tabindex]'))
    const target = items[Math.min(place, items.length - 1)] ?? this.#find('main')
    target?.focus({ preventScroll: true })
  }

  /** @param {URL} url @param {boolean} replacing */
  #arrive(url, replacing) {
    this.#url = new URL(url)
    for (const name of PASSING) this.#url.searchParams.delete(name)
    this.#trail.arrive(this.#url, this.#project)
    if (this.#root !== this) return
    if (replacing || this.#url.href === location.href) history.replaceState(null, '', this.#url)
    else history.pushState(null, '', this.#url)
  }

  /** @param {number} position @param {ParentNode} fresh */
  #complete(position, fresh = this.#root) {
    drafts.restore(fresh)
    this.#trail.position = position
    if (!position) fresh.querySelector('[data-sought]')?.scrollIntoView({ block: 'start' })
    for (const part of fresh.querySelectorAll('[data-later]')) void this.#fillIn(/** @type {HTMLElement} */ (part))
  }

  /** A slow part comes after the page. One that is at work says so with `data-again`. @param {HTMLElement} part */
  async #fillIn(part, wasAtWork = 'atWork' in part.dataset) {
    const reply = await fetch(new URL(part.dataset.later ?? '', this.#url), { headers: this.#headers }).catch(() => undefined)
    const page = new DOMParser().parseFromString((await reply?.text()) ?? '', 'text/html')
    const fresh = page.querySelector('#later, [data-refusal]')
    if (!part.isConnected) return
    if (wasAtWork && fresh && !fresh.hasAttribute('data-again')) return void this.refresh()
    part.replaceChildren(fresh ?? this.#find('.board')?.dataset.down ?? '')
    if (fresh?.hasAttribute('data-again')) setTimeout(() => this.#fillIn(part, true), POLL_MS)
  }

  /** @param {Element} message */
  #complain(message) {
    const panel = this.#find('#complaint') ?? /** @type {HTMLElement} */ (this.#root.lastElementChild)
    const close = Object.assign(document.createElement('button'), { className: 'quiet close', textContent: panel.dataset.close ?? '×' })
    close.onclick = () => panel.replaceChildren()
    panel.replaceChildren(close, message)
    this.#find('.toast')?.remove()
    // The button that sent the form was off for a moment, and lost the focus.
    if (!this.#find(':focus')) close.focus({ preventScroll: true })
  }
}

if (!customElements.get('khipu-board')) customElements.define('khipu-board', Board)
