// What this browser tab remembers. It ends with the tab, so no typed secret outlives that.

const PREFIX = 'khipu '
/** For a browser that refuses storage, or a text that does not fit. @type {Map<string, string>} */
const spare = new Map()

/** @param {string} key @returns {any} */
export function recall(key) {
  try {
    return JSON.parse(spare.get(key) ?? sessionStorage.getItem(PREFIX + key) ?? 'null')
  } catch {
    return null
  }
}

/** `null` forgets. @param {string} key @param {unknown} value */
export function keep(key, value) {
  spare.delete(key)
  try {
    if (value === null) sessionStorage.removeItem(PREFIX + key)
    else sessionStorage.setItem(PREFIX + key, JSON.stringify(value))
  } catch {
    spare.set(key, JSON.stringify(value))
  }
}
