// What is typed into a form with `data-draft` stays until that form has been sent.
// A draft has only the fields that the person changed, so the others show what the store now has.
// It also has the fields with `data-seen`: the revision that they saw when they began.
import { keep, keysFrom, recall } from './storage.js'

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */
/** @typedef {{ typed: Record<string, string | boolean>, seen: Record<string, string>, about?: string }} Draft */

/** @param {HTMLFormElement} form */
export function save(form) {
  if (!form.dataset.draft) return
  const typed = Object.fromEntries(fieldsOf(form).filter(isChanged).map((field) => [field.name, valueOf(field)]))
  const seen = Object.fromEntries(seenOf(form).map((field) => [field.name, field.value]))
  keep(keyOf(form), Object.keys(typed).length ? { typed, seen, about: form.dataset.about } : null)
}

/** @param {ParentNode} page */
export function restore(page) {
  for (const form of page.querySelectorAll('form')) {
    /** @type {Draft | null} */
    const draft = form.dataset.draft ? recall(keyOf(form)) : null
    if (!draft) continue
    for (const field of seenOf(form)) field.value = draft.seen[field.name] ?? field.value
    for (const field of fieldsOf(form).filter((field) => field.name in draft.typed)) {
      const value = draft.typed[field.name]
      if (typeof value === 'boolean') Object.assign(field, { checked: value })
      else if (isOffered(field, value)) field.value = value
      reveal(field)
    }
  }
  for (const place of page.querySelectorAll('[data-strays]')) showStrays(/** @type {HTMLElement} */ (place), page)
}

/** The person has now been shown how `was` became `now`. @param {HTMLFormElement} form @param {DOMStringMap} shown */
export function rebase(form, { was, now }) {
  /** @type {Draft | null} */
  const draft = recall(keyOf(form))
  if (!draft || !was || !now) return
  const seen = Object.entries(draft.seen).map(([name, value]) => [name, value === was ? now : value])
  keep(keyOf(form), { ...draft, seen: Object.fromEntries(seen) })
}

/** The fields that the person has folded away, which are not sent. @param {HTMLFormElement} form */
export const foldedIn = (form) => fieldsOf(form).filter((field) => form.contains(field.closest('details:not([open])')))

/** What the person sees as they send the form. @param {HTMLFormElement} form */
export function inView(form) {
  const folded = foldedIn(form)
  return new Map(fieldsOf(form).filter((field) => !folded.includes(field)).map((field) => [field.name, valueOf(field)]))
}

/**
 * What was folded away, or typed since, stays if the next page has the form too.
 * @param {HTMLFormElement} form @param {ReturnType<typeof inView>} sent @param {ParentNode} next
 */
export function dropSent(form, sent, next) {
  /** @type {Draft | null} */
  const draft = recall(keyOf(form))
  const names = fieldsOf(form).map((field) => field.name)
  const unsent = Object.entries(draft?.typed ?? {}).filter(([name, value]) => names.includes(name) && sent.get(name) !== value)
  drop(form)
  if (unsent.length && keysIn(next).includes(keyOf(form))) keep(keyOf(form), { ...draft, typed: Object.fromEntries(unsent) })
}

/** With `data-forgets`, the drafts about that memory go too. @param {HTMLFormElement} form */
export function drop(form) {
  keep(keyOf(form), null)
  const { forgets } = form.dataset
  if (forgets) for (const kind of ['edit', 'review']) keep(`draft ${kind} ${forgets}`, null)
}

/** A text whose form has left the page stays in view. @param {HTMLElement} place @param {ParentNode} page */
function showStrays(place, page) {
  const present = keysIn(page)
  for (const key of keysFrom(`draft ${place.dataset.strays}`).filter((key) => !present.includes(key))) {
    /** @type {Draft} */
    const { typed, about = '' } = recall(key)
    const card = /** @type {HTMLElement} */ (place.querySelector('template')?.content.firstElementChild?.cloneNode(true))
    const texts = Object.values(typed).filter((value) => typeof value === 'string')
    card.querySelector('.title')?.append(about)
    card.querySelector('textarea')?.append(texts.join('\n\n'))
    card.querySelector('button')?.addEventListener('click', () => (keep(key, null), card.remove()))
    place.append(card)
  }
}

/** @param {ParentNode} page */
const keysIn = (page) => [...page.querySelectorAll('form')].map(keyOf)

/** @param {HTMLFormElement} form */
const keyOf = (form) => `draft ${form.dataset.draft}`

/** @param {HTMLFormElement} form @returns {Field[]} */
const fieldsOf = (form) => [.../** @type {NodeListOf<Field>} */ (form.querySelectorAll('input:not([type=hidden]), textarea, select'))]

/** @param {HTMLFormElement} form @returns {Field[]} */
const seenOf = (form) => [.../** @type {NodeListOf<Field>} */ (form.querySelectorAll('[data-seen]'))]

/** @param {Field} field */
function valueOf(field) {
  return field instanceof HTMLInputElement && field.type === 'checkbox' ? field.checked : field.value
}

/** @param {Field} field */
function isChanged(field) {
  if (field instanceof HTMLSelectElement) return !field.selectedOptions[0]?.defaultSelected
  if (field instanceof HTMLInputElement && field.type === 'checkbox') return field.checked !== field.defaultChecked
  return field.value !== field.defaultValue
}

/** @param {Field} field @param {string} value */
function isOffered(field, value) {
  return !(field instanceof HTMLSelectElement) || [...field.options].some((option) => option.value === value)
}

/** @param {Element} field */
function reveal(field) {
  for (let fold = field.closest('details'); fold; fold = fold.parentElement?.closest('details') ?? null) fold.open = true
}
