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

/** @param {string} start @returns {string[]} */
export function keysFrom(start) {
  const keys = new Set(spare.keys())
  try {
    for (const key of Object.keys(sessionStorage)) if (key.startsWith(PREFIX)) keys.add(key.slice(PREFIX.length))
  } catch {
    // Then `spare` has them all.
  }
  return [...keys].filter((key) => key.startsWith(start)).sort()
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
