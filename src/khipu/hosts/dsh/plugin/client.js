// Khipu in the page of `dsh web`: it mounts the board's element in the host's slots.
// A throw from `apply`, or an absent service in `inject`, would stop the whole app.
/** @type {any} */ (window).__ModuleLoader__.load({
  id: 'dsh-khipu',
  factory: (/** @type {(name: string) => any} */ hostModule) => {
    const { createElement: h, Fragment, useEffect, useState, useSyncExternalStore } = hostModule('react')
    const api = new URL('api/khipu/', document.baseURI).href
    const STRINGS = {
      en: {
        title: 'Memory',
        down: 'Khipu is not answering. In a terminal, run `khipu install` and then `khipu doctor`.',
        retry: 'Try again',
        saved: 'Saved to memory: ',
        queued: 'Waiting for review: ',
        recalled: 'Recalled: ',
        remember: 'Remember this',
        remembered: 'Remembered',
        failed: 'Not saved',
      },
      zh: {
        title: '记忆',
        down: 'Khipu 没有响应。请在终端运行 `khipu install`，再运行 `khipu doctor`。',
        retry: '重试',
        saved: '已记住：',
        queued: '等待审阅：',
        recalled: '已想起：',
        remember: '记住这段',
        remembered: '已记住',
        failed: '未能保存',
      },
    }
    const quiet = { color: 'var(--dsw-alias-label-tertiary)', fontSize: 13 }
    const button = {
      font: 'inherit', fontSize: 13, padding: '6px 12px', border: 0, borderRadius: 16, cursor: 'pointer',
      color: 'var(--dsw-alias-label-primary-foreground)', background: 'var(--dsw-alias-button-primary-fill)',
    }

    /** @param {any} ctx */
    function mount(ctx) {
      ctx.locale.register('khipu', STRINGS)
      const t = ctx.locale.bind('khipu')
      const useLanguage = () =>
        useSyncExternalStore((/** @type {any} */ notify) => ctx.locale.subscribe(notify), () => ctx.locale.getSnapshot().active)

      /** @param {{ compact?: boolean }} props */
      function Board({ compact }) {
        const lang = useLanguage()
        const [state, setState] = useState('loading')
        const [attempt, setAttempt] = useState(0)
        useEffect(() => {
          // A failed import is cached under its URL.
          import(`${api}board.js?attempt=${attempt && Date.now()}`).then(() => setState('ready'), () => setState('down'))
        }, [attempt])
        if (state === 'down') {
          const retry = h('button', { style: button, onClick: () => setAttempt(attempt + 1) }, t('retry'))
          return h('div', { role: 'alert', style: { padding: 24 } }, h('p', null, t('down')), retry)
        }
        // The dialog's focus trap skips a shadow root unless something focusable follows it.
        const board = h('khipu-board', { api, lang, compact: compact ? '' : undefined })
        return state === 'ready' ? h(Fragment, null, board, compact && h('span', { tabIndex: 0 })) : null
      }

      /** @param {any} props */
      function TurnLine({ sessionId, turn }) {
        useLanguage()
        const [done, setDone] = useState({})
        const number = turn?.turn ?? turn
        useEffect(() => {
          const query = new URLSearchParams({ session: sessionId, turn: number })
          fetch(`${api}activity?${query}`).then((reply) => (reply.ok ? reply.json() : {})).then(setDone, () => {})
        }, [sessionId, number])
        const parts = Object.entries(done).map(([verb, titles]) => t(verb) + /** @type {string[]} */ (titles).join(', '))
        return h('div', { style: quiet, hidden: !parts.length, 'data-khipu-session': sessionId }, parts.join(' · '))
      }

      function RememberSelection() {
        useLanguage()
        const [offer, setOffer] = useState(null)
        useEffect(() => {
          const follow = () => {
            const selection = getSelection()
            const text = selection?.toString().trim()
            const inChat = selection?.anchorNode?.parentElement?.closest('[data-chat-flow]')
            const box = text && inChat && selection?.getRangeAt(0).getBoundingClientRect()
            const session = inChat?.querySelector('[data-khipu-session]')?.getAttribute('data-khipu-session') ?? ''
            setOffer(box ? { text, session, label: 'remember', left: box.left, top: box.bottom + 6 } : null)
          }
          document.addEventListener('selectionchange', follow)
          return () => document.removeEventListener('selectionchange', follow)
        }, [])
        if (!offer) return null
        const save = async () => {
          const body = new URLSearchParams({ body: offer.text, session: offer.session })
          const saved = await fetch(`${api}add`, { method: 'POST', body }).then((reply) => reply.ok, () => false)
          setOffer({ ...offer, label: saved ? 'remembered' : 'failed' })
        }
        const style = { ...button, position: 'fixed', left: offer.left, top: offer.top, pointerEvents: 'auto' }
        return h('button', { style, onClick: save, onMouseDown: (/** @type {Event} */ event) => event.preventDefault() }, t(offer.label))
      }

      const Page = () => h('div', { style: { height: '100%', overflow: 'auto' } }, h(Board))
      const Icon = () =>
        h('svg', { width: 16, height: 16, viewBox: '0 0 16 16', fill: 'none', stroke: 'currentColor', strokeWidth: 1.2, strokeLinecap: 'round' },
          h('path', { d: 'M2 2.5h12M4 2.5v4m0 3v4M8 2.5v7.5m4-7.5v1.5m0 3v5' }),
          ...[[4, 8], [8, 11.5], [12, 5.5]].map(([cx, cy]) => h('circle', { cx, cy, r: 1.4 })))
      const CommandOutput = (/** @type {any} */ { node }) =>
        h('div', { style: { whiteSpace: 'pre-wrap', overflowWrap: 'anywhere', fontSize: 14, lineHeight: 1.7 } }, node?.outcome?.text ?? '…')

      const label = () => t('title')
      /** @type {[string, object, Function][]} */
      const slots = [
        ['settings.section', { id: 'khipu', order: 120, label }, () => h(Board, { compact: true })],
        ['sidebar.panellist', { id: 'khipu', order: 20, label }, Icon],
        ['main', { key: 'khipu' }, Page],
        ['conversation.chat.turnTail', { id: 'khipu' }, TurnLine],
        ['conversation.chat.commandview', { key: 'memory' }, CommandOutput],
        ['shell.overlay', { id: 'khipu' }, RememberSelection],
      ]
      for (const [name, options, view] of slots) ctx.slots.inject(name, () => ctx.slots.register({ name, ...options }, view))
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
