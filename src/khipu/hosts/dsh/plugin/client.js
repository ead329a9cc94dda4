// Khipu in the page of `dsh web`: the board's element, and a few small parts in the chat.
// A throw from `apply`, or an absent service in `inject`, would stop the whole app.
/** @type {any} */ (window).__ModuleLoader__.load({
  id: 'dsh-khipu',
  factory: (/** @type {(name: string) => any} */ hostModule) => {
    const { createElement: h, Fragment, useEffect, useRef, useState, useSyncExternalStore } = hostModule('react')
    const api = new URL('api/khipu/', document.baseURI).href
    const RETRY_MS = 3000
    const TITLES_SHOWN = 3
    const STRINGS = {
      en: {
        title: 'Memory',
        loading: 'Loading…',
        down: 'Khipu is not running ({}). In a terminal, run “khipu install” and then “khipu doctor”.',
        'it stopped answering': 'it stopped answering',
        'its process ended': 'its process ended',
        'no connection': 'DSH cannot be reached',
        retry: 'Try again',
        close: 'Close',
        saved: 'Saved to memory: ',
        queued: 'Waiting for review: ',
        opening: 'Started with: ',
        recalled: 'Recalled: ',
        lessons: 'Lessons: ',
        separator: ', ',
        more: '{} more',
        remember: 'Remember this',
        rememberIn: 'Remember this in {}',
        remembered: 'Remembered in {}',
        rememberedMasked: 'Remembered in {}, with a secret masked',
        failed: 'Not saved. {}',
      },
      zh: {
        title: '记忆',
        loading: '正在加载…',
        down: 'Khipu 没有运行（{}）。请在终端运行 khipu install，再运行 khipu doctor。',
        'it stopped answering': '它不再响应',
        'its process ended': '它的进程已退出',
        'no connection': '连不上 DSH',
        retry: '重试',
        close: '关闭',
        saved: '已记住：',
        queued: '等待审阅：',
        opening: '开场带入：',
        recalled: '已想起：',
        lessons: '教训：',
        separator: '、',
        more: '另有 {} 条',
        remember: '记住这段',
        rememberIn: '记住这段（存入 {}）',
        remembered: '已记住（存入 {}）',
        rememberedMasked: '已记住（存入 {}），已遮蔽其中的密钥',
        failed: '未能保存。{}',
      },
    }
    const quiet = { color: 'var(--dsw-alias-label-secondary)', fontSize: 13, lineHeight: 1.7 }
    const asText = { font: 'inherit', color: 'inherit', padding: 0, border: 0, background: 'none', cursor: 'pointer' }
    const asLink = { ...asText, textDecoration: 'underline', textDecorationColor: 'var(--dsw-alias-border-l3)', textUnderlineOffset: 3 }
    const asButton = {
      ...asText, fontSize: 13, padding: '6px 12px', borderRadius: 16,
      color: 'var(--dsw-alias-label-primary-foreground)', background: 'var(--dsw-alias-button-primary-fill)',
    }
    const asPanel = { padding: '10px 14px', border: '1px solid var(--dsw-alias-border-l2)', borderRadius: 12, background: 'var(--dsw-alias-bg-layer-1)' }
    const asOutput = { whiteSpace: 'pre-wrap', overflowWrap: 'anywhere', fontSize: 14, lineHeight: 1.7 }

    /** A value that several parts follow. @template T @param {T} value */
    function shared(value) {
      const listeners = new Set()
      const subscribe = (/** @type {() => void} */ listener) => (listeners.add(listener), () => listeners.delete(listener))
      return {
        get: () => value,
        /** @returns {T} */
        use: () => useSyncExternalStore(subscribe, () => value),
        set(/** @type {T} */ next) {
          value = next
          for (const listener of listeners) listener()
        },
      }
    }

    /** @param {any} ctx */
    function mount(ctx) {
      ctx.locale.register('khipu', STRINGS)
      const translate = ctx.locale.bind('khipu')
      const t = (/** @type {string} */ key, /** @type {unknown} */ detail = '') => translate(key).replace('{}', () => detail)
      const language = () => ctx.locale.getSnapshot().active
      const useLanguage = () => useSyncExternalStore((/** @type {any} */ notify) => ctx.locale.subscribe(notify), language)

      /** Why Python is down; empty while it answers. */
      const fault = shared('')
      /** The board's page that a link in the chat has asked for. */
      const wanted = shared('')
      /** The last answer of `/memory`. */
      const answer = shared({ session: '', text: '' })
      let retrying = 0

      /**
       * Resolves to Python's JSON, to `{ error }`, or to nothing while it is down. Then it keeps trying.
       * @param {string} path @param {{ body?: URLSearchParams, atOnce?: boolean }} options @returns {Promise<any>}
       */
      async function ask(path, { body, atOnce } = {}) {
        const headers = { 'khipu-lang': language(), ...(atOnce && { 'khipu-retry': '1' }) }
        const reply = await fetch(api + path, { method: body ? 'POST' : 'GET', body, headers }).catch(() => undefined)
        const text = (await reply?.text().catch(() => '')) ?? ''
        if (!reply || reply.status === 503) return lose(text)
        clearTimeout(retrying)
        fault.set('')
        return parsed(text)
      }

      /** @param {string} text The body of the 503; empty if there was no answer. */
      function lose(text) {
        const { fault: why, error } = parsed(text)
        fault.set(why || error || 'no connection')
        clearTimeout(retrying)
        retrying = window.setTimeout(() => ask('status'), RETRY_MS)
      }

      /** A refusal is a page of the board, whose heading says why. @param {string} text */
      function parsed(text) {
        try {
          return JSON.parse(text)
        } catch {
          return { error: new DOMParser().parseFromString(text, 'text/html').querySelector('h1')?.textContent }
        }
      }

      /** @param {string} why */
      const explain = (why) => t('down', why in STRINGS.en ? t(why) : why)

      /** @param {{ why: string, style: object }} props */
      function Down({ why, style }) {
        const retry = h('button', { style: asLink, onClick: () => ask('status', { atOnce: true }) }, t('retry'))
        return h('div', { role: 'alert', style: { ...quiet, ...style } }, explain(why), ' ', retry)
      }

      /** @param {{ compact?: boolean }} props */
      function Board({ compact }) {
        const lang = useLanguage()
        const why = fault.use()
        const element = useRef(null)
        const [start] = useState(() => (compact ? '' : wanted.get()))
        const [stage, setStage] = useState('waiting')
        useEffect(() => {
          if (why) return
          if (!compact) wanted.set('')
          if (element.current) return void element.current.refresh()
          // A failed import is cached under its URL, so Python is asked first.
          const load = async () => (await ask('status')) && import(`${api}board.js?${Date.now()}`).then(() => setStage('loaded'))
          load().catch(() => ask('status'))
        }, [why])
        useEffect(() => {
          element.current?.addEventListener('khipu-down', (/** @type {CustomEvent} */ event) => lose(event.detail))
          element.current?.addEventListener('khipu-shown', () => setStage('shown'))
        }, [stage === 'waiting'])
        const options = compact ? { compact: '', home: 'memories?scope=all' } : { start: start || undefined }
        return h(Fragment, null,
          why && h(Down, { why, style: { ...asPanel, position: 'sticky', top: 12, zIndex: 4, margin: compact ? '0 0 12px' : 12 } }),
          !why && stage !== 'shown' && h('p', { role: 'status', style: { ...quiet, padding: 24 } }, t('loading')),
          stage !== 'waiting' && h('khipu-board', { ref: element, api, lang, ...options }),
          // The dialog's focus trap skips a shadow root unless something focusable follows it.
          compact && h('span', { tabIndex: 0 }))
      }

      /** @param {{ page: string, children: string }} props */
      function BoardLink({ page, children }) {
        const open = () => {
          wanted.set(page)
          ctx.get('layout')?.selectPanel('khipu')
        }
        return h('a', { href: '#', style: asLink, onClick: (/** @type {Event} */ event) => (event.preventDefault(), open()) }, children)
      }

      /** @param {any} props */
      function TurnLine({ sessionId, turn }) {
        useLanguage()
        const why = fault.use()
        const [done, setDone] = useState(null)
        const query = new URLSearchParams({ session: sessionId, turn: turn?.turn ?? turn })
        useEffect(() => {
          if (!why) void ask(`turn?${query}`).then((found) => found && setDone(found))
        }, [query.toString(), why])
        if (why && !done) return h(Down, { why, style: {} })

        /** @param {[string, any]} list */
        const describe = ([verb, memories]) => {
          const links = memories.slice(0, TITLES_SHOWN).map((/** @type {any} */ { page, title }) => h(BoardLink, { page }, title))
          const rest = memories.length - links.length
          if (rest) links.push(h(BoardLink, { page: done.page }, t('more', rest)))
          return h('div', { key: verb }, t(verb), ...links.flatMap((/** @type {any} */ link) => [t('separator'), link]).slice(1))
        }
        const lines = Object.entries(done?.lists ?? {}).map(describe)
        return h('div', { style: quiet, hidden: !lines.length, 'data-khipu-turn': '' }, lines)
      }

      /** What is selected in a conversation, and where on the screen. */
      function selectedInChat() {
        const selection = getSelection()
        const text = selection?.toString().trim()
        const chat = selection?.anchorNode?.parentElement?.closest('[data-chat-flow]')
        if (!selection || !text || !chat) return null
        const { left, bottom } = selection.getRangeAt(0).getBoundingClientRect()
        const session = chat.closest('[data-conversation-session]')?.getAttribute('data-conversation-session') ?? ''
        return { text, session, left, top: Math.min(bottom + 6, innerHeight - 48) }
      }

      /** @param {any} props */
      function RememberSelection({ useSessions }) {
        const [selected, setSelected] = useState(null)
        const directory = useSessions?.((/** @type {any} */ sessions) => sessions.byId[selected?.session]?.cwd) ?? ''
        useEffect(() => {
          // Under the pointer, the button would take the drag, and the selection would run on to it.
          let isDragging = false
          const follow = () => setSelected(isDragging ? null : selectedInChat())
          const press = (/** @type {PointerEvent} */ { button, target }) => {
            isDragging = button === 0 && !(target instanceof Element && target.closest('[data-khipu-remember]'))
            follow()
          }
          const release = () => {
            isDragging = false
            later()
          }
          // The selection does not say so when its text scrolls, or leaves the page with the chat.
          const later = () => getSelection()?.anchorNode && setTimeout(follow, 100)
          const listening = new AbortController()
          const options = { capture: true, signal: listening.signal }
          document.addEventListener('selectionchange', follow, options)
          document.addEventListener('pointerdown', press, options)
          for (const name of ['pointerup', 'pointercancel']) document.addEventListener(name, release, options)
          for (const name of ['click', 'scrollend']) document.addEventListener(name, later, options)
          return () => listening.abort()
        }, [])
        return selected && h(RememberButton, { ...selected, directory, key: selected.session })
      }

      /** @param {{ text: string, session: string, directory: string, left: number, top: number }} props */
      function RememberButton({ text, session, directory, left, top }) {
        useLanguage()
        const why = fault.use()
        const [place, setPlace] = useState('')
        const [sent, setSent] = useState({ text: '' })
        useEffect(() => {
          if (!why) void ask(`remember?${new URLSearchParams({ session, directory })}`).then((found) => setPlace(found?.place ?? ''))
        }, [directory, why])
        const save = async () => {
          setSent({ text })
          const saved = await ask('remember', { body: new URLSearchParams({ body: text, session, directory }) })
          setSent(saved ? { text, said: saved.id ? t(saved.masked ? 'rememberedMasked' : 'remembered', saved.place) : t('failed', saved.error) } : { text: '' })
        }
        const position = { position: 'fixed', left, top, maxWidth: `min(420px, 100vw - ${left + 12}px)`, pointerEvents: 'auto', userSelect: 'none' }
        const keepSelection = (/** @type {Event} */ event) => event.preventDefault()
        const isSent = sent.text === text
        const label = (isSent && sent.said) || (place ? t('rememberIn', place) : t('remember'))
        return h('div', { style: position, onMouseDown: keepSelection, 'data-khipu-remember': '' },
          why ? h(Down, { why, style: asPanel }) : h('button', { style: asButton, onClick: save, disabled: isSent, 'aria-live': 'polite' }, label))
      }

      /** An empty conversation shows its welcome screen, and no row of the chat. @param {any} props */
      function FirstAnswer({ sessionId, session }) {
        useLanguage()
        const { session: asked, text } = answer.use()
        if (!session?.blank || asked !== sessionId) return null
        const close = h('button', { style: { ...asText, ...quiet, float: 'right' }, onClick: () => answer.set({ session: '', text: '' }) }, t('close'))
        return h('div', { role: 'status', tabIndex: 0, style: { ...asPanel, ...asOutput, flex: 'none', maxHeight: '30vh', overflow: 'auto', margin: '0 16px 8px' } }, close, worded(text))
      }

      /** The host's half says in English that Python is down. @param {string} text */
      function worded(text) {
        const why = /^Khipu is not running \((.*)\)\. Install it/s.exec(text)?.[1]
        return why ? explain(why) : text
      }

      const CommandOutput = (/** @type {any} */ { node }) => h('div', { style: asOutput }, worded(node?.outcome?.text ?? '…'))
      const Page = () => h('div', { style: { height: '100%', overflow: 'auto' } }, h(Board))
      const Icon = () =>
        h('svg', { width: 16, height: 16, viewBox: '0 0 16 16', fill: 'none', stroke: 'currentColor', strokeWidth: 1.2, strokeLinecap: 'round' },
          h('path', { d: 'M2 2.5h12M4 2.5v4m0 3v4M8 2.5v7.5m4-7.5v1.5m0 3v5' }),
          ...[[4, 8], [8, 11.5], [12, 5.5]].map(([cx, cy]) => h('circle', { cx, cy, r: 1.4 })))

      const label = () => t('title')
      /** @type {[string, object, Function][]} */
      const slots = [
        ['settings.section', { id: 'khipu', order: 120, label }, () => h(Board, { compact: true })],
        ['sidebar.panellist', { id: 'khipu', order: 20, label }, Icon],
        ['main', { key: 'khipu' }, Page],
        ['conversation.chat.turnTail', { id: 'khipu' }, TurnLine],
        ['conversation.chat.commandview', { key: 'memory' }, CommandOutput],
        ['conversation.input.dock', { id: 'khipu' }, FirstAnswer],
        ['shell.overlay', { id: 'khipu' }, RememberSelection],
      ]
      for (const [name, options, view] of slots) ctx.slots.inject(name, () => ctx.slots.register({ name, ...options }, view))

      ctx.on('command/executed', (/** @type {string} */ session, /** @type {string} */ name, /** @type {any} */ result) => {
        if (name === 'memory') answer.set({ session, text: result.text ?? '' })
      })
      // This also tells Python in which language `/memory` is to answer.
      ctx.effect(() => ctx.locale.subscribe(() => void ask('status')))
      ctx.effect(() => () => clearTimeout(retrying))
      void ask('status')
    }

    return {
      inject: ['slots', 'locale'],
      apply(/** @type {any} */ ctx) {
        try {
          mount(ctx)
        } catch (error) {
          console.error('khipu:', error)
        }
      },
    }
  },
})
