// One gesture is one action, on something in view.

const DOUBLE_CLICK_MS = 500
const DOUBLE_CLICK_PIXELS = 5
const STEPS = /** @type {Record<string, number>} */ ({ j: 1, k: -1 })

/** After an action the next item moves under the pointer, where a second click would hit it. @param {Node} root */
export function ignoreDoubleClicks(root) {
  /** @type {MouseEvent | undefined} */
  let acted
  const listen = (/** @type {Event} */ event) => {
    const click = /** @type {MouseEvent} */ (event)
    if (!click.detail) return // it came from a key
    const isNear = acted && Math.hypot(click.clientX - acted.clientX, click.clientY - acted.clientY) <= DOUBLE_CLICK_PIXELS
    if (acted && isNear && (click.detail > 1 || click.timeStamp - acted.timeStamp < DOUBLE_CLICK_MS)) {
      click.preventDefault()
      return click.stopImmediatePropagation()
    }
    const button = /** @type {Element} */ (click.target).closest('button')
    acted = button?.form?.getAttribute('method') === 'post' ? click : undefined
  }
  root.addEventListener('click', listen, { capture: true })
}

/** @param {KeyboardEvent} event @param {ParentNode} page */
export function onKey(event, page) {
  const target = /** @type {HTMLElement} */ (event.target)
  if (event.isComposing) return
  if (event.repeat && event.key === 'Enter' && (event.ctrlKey || event.metaKey || !target.matches('textarea'))) {
    return event.preventDefault()
  }
  if (target.matches('input:not([type=checkbox]), textarea, select')) return whileTyping(event, target)
  if (event.ctrlKey || event.metaKey || event.altKey) return

  const items = [.../** @type {NodeListOf<HTMLElement>} */ (page.querySelectorAll('[data-item]'))]
  const focused = /** @type {HTMLElement | null} */ (target.closest('[data-item]'))
  if (event.key in STEPS) {
    event.preventDefault()
    return select(focused && isInView(focused, page) ? items[items.indexOf(focused) + STEPS[event.key]] : firstInView(items, page))
  }
  const selector = `[data-key="${CSS.escape(event.key)}"]`
  const own = (focused ?? items[0])?.querySelector(selector)
  const control = own ?? page.querySelector(`${selector}:not([data-item] *)`)
  if (!(control instanceof HTMLElement)) return
  event.preventDefault()
  if (event.repeat) return
  if (own && !isInView(control, page)) return select(firstInView(items, page))
  press(control)
}

/** @param {HTMLElement | undefined} item */
export function select(item) {
  const target = /** @type {HTMLElement | null | undefined} */ (item?.querySelector('[data-focus]') ?? item)
  target?.focus({ preventScroll: true })
  item?.scrollIntoView({ block: 'nearest' })
}

/** @param {KeyboardEvent} event @param {HTMLElement} field */
function whileTyping(event, field) {
  if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return
  event.preventDefault()
  const form = field.closest('form')
  form?.requestSubmit(form.querySelector('button'))
}

/** @param {HTMLElement} control */
function press(control) {
  if (!control.matches('button, summary, [type=checkbox]')) return control.focus()
  control.click()
  if (control.matches('summary')) control.parentElement?.querySelector('textarea')?.focus()
}

/** @param {HTMLElement[]} items @param {ParentNode} page */
function firstInView(items, page) {
  return items.find((item) => item.getBoundingClientRect().top >= topOf(page)) ?? items.findLast((item) => isInView(item, page))
}

/** @param {Element} element @param {ParentNode} page */
function isInView(element, page) {
  const { top, bottom } = element.getBoundingClientRect()
  return bottom > topOf(page) && top < innerHeight
}

/** The top bar covers what scrolls under it. @param {ParentNode} page */
function topOf(page) {
  return Math.max(0, page.querySelector('.bar')?.getBoundingClientRect().bottom ?? 0)
}
