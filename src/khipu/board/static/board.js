// Python renders every page. This swaps them in place, and adds live search and keys.
// With `api`, as in DSH, it fetches its pages into a shadow root; without, it holds the first.

class Board extends HTMLElement {
  static observedAttributes = ['lang']
  /** @type {HTMLElement | ShadowRoot} */
  #root = this
  #url = new URL(location.href)
  #latest = 0
  #typing = 0
  #started = false

  connectedCallback() {
    if (this.#started) return
    this.#started = true
    const api = this.getAttribute('api')
    if (api) {
      this.#root = this.attachShadow({ mode: 'open' })
      const style = Object.assign(document.createElement('link'), { rel: 'stylesheet', href: `${api}board.css` })
      this.#root.append(style, document.createElement('div'))
      this.#url = new URL(api)
      style.onload = style.onerror = () => this.#load(this.#url)
    } else {
      addEventListener('popstate', () => this.#load(new URL(location.href), { quietly: true }))
      this.#fillIn()
    }
    const keys = api ? this.#root : document
    keys.addEventListener('keydown', (event) => this.#onKey(/** @type {KeyboardEvent} */ (event)))
    this.#root.addEventListener('click', (event) => this.#onClick(/** @type {MouseEvent} */ (event)))
    this.#root.addEventListener('input', (event) => this.#onInput(event))
    this.#root.addEventListener('submit', (event) => {
      event.preventDefault()
      this.#submit(/** @type {HTMLFormElement} */ (event.target), /** @type {SubmitEvent} */ (event).submitter)
    })
  }

  attributeChangedCallback() {
    if (this.#started) void this.#load(this.#url)
  }

  /** @param {string} selector @returns {HTMLElement | null} */
  #find(selector) {
    return this.#root.querySelector(selector)
  }

  /** @param {MouseEvent} event */
  #onClick(event) {
    const link = /** @type {Element} */ (event.target).closest('a:not([target])')
    if (!link || (this.#root === this && (event.metaKey || event.ctrlKey))) return
    event.preventDefault()
    void this.#load(new URL(link.getAttribute('href') ?? '', this.#url))
  }

  /** @param {Event} event */
  #onInput(event) {
    const form = /** @type {HTMLInputElement} */ (event.target).form
    if (!form?.hasAttribute('data-live') || (event instanceof InputEvent && event.isComposing)) {
      return void event.target?.addEventListener('compositionend', (ended) => this.#onInput(ended), { once: true })
    }
    clearTimeout(this.#typing)
    this.#typing = window.setTimeout(() => this.#submit(form, null, '#results'), 120)
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const target = /** @type {HTMLElement} */ (event.target)
    const modified = event.ctrlKey || event.metaKey || event.altKey
    if (target.matches('input, textarea, select')) {
      if (event.key === 'Enter' && modified) target.closest('form')?.requestSubmit()
      return
    }
    const selector = `[data-key="${CSS.escape(event.key)}"]`
    const item = target.closest('article') ?? this.#find('article')
    const control = modified ? null : /** @type {HTMLElement | null} */ (item?.querySelector(selector) ?? this.#find(`${selector}:not(article *)`))
    if (!control) return
    event.preventDefault()
    if (control instanceof HTMLButtonElement) control.click()
    else control.focus()
  }

  /** @param {HTMLFormElement} form @param {HTMLElement | null} submitter @param {string} [only] */
  #submit(form, submitter, only) {
    clearTimeout(this.#typing)
    const url = new URL(form.getAttribute('action') ?? '', this.#url)
    const values = new URLSearchParams(/** @type {any} */ (new FormData(form, submitter)))
    if (form.getAttribute('method') === 'post') return void this.#load(url, { body: values })
    url.search = values.toString()
    void this.#load(url, { only: only ?? (form.hasAttribute('data-live') ? '#results' : undefined) })
  }

  /** @param {URL} url @param {{ body?: URLSearchParams, only?: string, quietly?: boolean }} options */
  async #load(url, { body, only, quietly } = {}) {
    const ticket = ++this.#latest
    this.#find('.board')?.setAttribute('aria-busy', 'true')
    try {
      const { reply, page } = await this.#fetch(url, body)
      if (ticket !== this.#latest) return
      const fresh = page.querySelector(only ?? '.board')
      // After a refusal the page stays, and with it whatever was typed.
      const refusal = page.querySelector('[data-refusal]')?.textContent
      if (refusal || !fresh) return this.#complain(refusal ?? page.body.textContent ?? '')
      const old = only ? this.#find(only) : this.#root.lastElementChild
      old?.replaceWith(fresh)
      this.#find('.board')?.classList.toggle('compact', this.hasAttribute('compact'))
      if (!body || reply.redirected) this.#arrive(new URL(reply.url), Boolean(only || quietly))
      if (!only && old?.matches('.board')) this.#find('[autofocus], main')?.focus({ preventScroll: Boolean(body) })
      void this.#fillIn()
    } catch {
      this.#complain(this.#find('.board')?.dataset.down ?? 'Khipu is not answering. Run `khipu doctor`.')
    } finally {
      this.#find('.board')?.removeAttribute('aria-busy')
    }
  }

  /** @param {URL} url @param {URLSearchParams} [body] */
  async #fetch(url, body) {
    const headers = this.lang ? { 'khipu-lang': this.lang } : undefined
    const reply = await fetch(url, { method: body ? 'POST' : 'GET', body, headers })
    if (reply.status === 503) throw new Error('down')
    return { reply, page: new DOMParser().parseFromString(await reply.text(), 'text/html') }
  }

  /** @param {URL} url @param {boolean} replacing */
  #arrive(url, replacing) {
    this.#url = url
    if (this.#root !== this) return
    history[replacing ? 'replaceState' : 'pushState'](null, '', url)
    document.documentElement.lang = this.#find('.board')?.lang ?? ''
  }

  /** Parts that are slow to make come after the page. */
  async #fillIn() {
    const part = this.#find('[data-later]')
    if (!part) return
    const answer = await this.#fetch(new URL(part.dataset.later ?? '', this.#url)).catch(() => undefined)
    part.replaceChildren(answer?.page.querySelector('#later, [data-refusal]') ?? this.#find('.board')?.dataset.down ?? '')
  }

  /** @param {string} message */
  #complain(message) {
    const line = this.#find('#complaint') ?? /** @type {HTMLElement} */ (this.#root.lastElementChild)
    line.textContent = message
    line.scrollIntoView({ block: 'nearest' })
  }
}

if (!customElements.get('khipu-board')) customElements.define('khipu-board', Board)
