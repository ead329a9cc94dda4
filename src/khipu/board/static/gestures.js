// One gesture is one action, on something in view.
import { scrollerOf } from './trail.js'

const DOUBLE_CLICK_MS = 500
const DOUBLE_CLICK_PIXELS = 5
/** An item counts as read when all of it shows, or when it fills this much of the view. */
const ENOUGH_OF_THE_VIEW = 0.6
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
  const item = focused ?? items[0]
  const own = item?.querySelector(selector)
  const control = own ?? page.querySelector(`${selector}:not([data-item] *)`)
  if (!(control instanceof HTMLElement)) return
  event.preventDefault()
  if (event.repeat) return
  if (own && !(isInView(control, page) && isReadable(item, page))) return select(firstInView(items, page))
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
  const { top } = viewOf(page)
  return items.find((item) => isReadable(item, page) || item.getBoundingClientRect().top >= top) ?? items.findLast((item) => isInView(item, page))
}

/** @param {Element} element @param {ParentNode} page */
const isInView = (element, page) => heightInView(element, page) > 0

/** @param {Element} item @param {ParentNode} page */
function isReadable(item, page) {
  const { top, bottom } = viewOf(page)
  return heightInView(item, page) + 1 >= Math.min(item.getBoundingClientRect().height, (bottom - top) * ENOUGH_OF_THE_VIEW)
}

/** @param {Element} element @param {ParentNode} page */
function heightInView(element, page) {
  const [box, view] = [element.getBoundingClientRect(), viewOf(page)]
  return Math.min(box.bottom, view.bottom) - Math.max(box.top, view.top)
}

/** The top bar covers what scrolls under it, and a panel of DSH ends above the window's edge. @param {ParentNode} page */
function viewOf(page) {
  const scroller = scrollerOf(page instanceof ShadowRoot ? page.host : /** @type {Element} */ (page))
  const panel = scroller === document.documentElement ? { top: 0, bottom: innerHeight } : scroller.getBoundingClientRect()
  return { top: Math.max(panel.top, page.querySelector('.bar')?.getBoundingClientRect().bottom ?? 0), bottom: Math.min(panel.bottom, innerHeight) }
}
