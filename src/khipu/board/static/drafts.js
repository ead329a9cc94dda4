// What is typed into a form with `data-draft` stays until that form has been sent.
// A draft has only the fields that the person changed, so the others show what the store now has.
// It also has the fields with `data-seen`: the revision that they saw when they began.
import { keep, recall } from './storage.js'

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */
/** @typedef {{ typed: Record<string, string | boolean>, seen: Record<string, string> }} Draft */

/** @param {HTMLFormElement} form */
export function save(form) {
  if (!form.dataset.draft) return
  const typed = Object.fromEntries(fieldsOf(form).filter(isChanged).map((field) => [field.name, valueOf(field)]))
  const seen = Object.fromEntries(seenOf(form).map((field) => [field.name, field.value]))
  keep(keyOf(form), Object.keys(typed).length ? { typed, seen } : null)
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
      else field.value = value
      reveal(field)
    }
  }
}

/** The person has now been shown what changed. @param {HTMLFormElement} form */
export function rebase(form) {
  const draft = recall(keyOf(form))
  if (draft) keep(keyOf(form), { ...draft, seen: {} })
}

/** With `data-forgets`, the drafts about that memory go too. @param {HTMLFormElement} form */
export function drop(form) {
  keep(keyOf(form), null)
  const { forgets } = form.dataset
  if (forgets) for (const kind of ['edit', 'review']) keep(`draft ${kind} ${forgets}`, null)
}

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

/** @param {Element} field */
function reveal(field) {
  for (let fold = field.closest('details'); fold; fold = fold.parentElement?.closest('details') ?? null) fold.open = true
}
