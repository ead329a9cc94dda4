// Where the person has been: each page's last filters, and how far it was scrolled.
import { keep, recall } from './storage.js'

/** In DSH, a panel scrolls and the window does not. @param {Element} board @returns {Element} */
export function scrollerOf(board) {
  for (let box = board.parentElement; box && box !== document.body; box = box.parentElement) {
    if (/auto|scroll/.test(getComputedStyle(box).overflowY)) return box
  }
  return document.documentElement
}

export class Trail {
  /** @param {HTMLElement} board @param {string} name Two boards in one tab have a trail each. */
  constructor(board, name) {
    this.board = board
    this.name = name
  }

  get position() {
    return scrollerOf(this.board).scrollTop
  }

  set position(top) {
    scrollerOf(this.board).scrollTop = top
  }

  /** @returns {string | null} */
  get latest() {
    return recall(`${this.name} latest`)
  }

  /** @param {URL} url @param {string} project */
  arrive(url, project) {
    keep(`${this.name} latest`, url.href)
    keep(`${this.name} last ${url.pathname} ${project}`, url.href)
  }

  /** That page as it was left. @param {URL} url @param {string} project */
  resumed(url, project) {
    return new URL(recall(`${this.name} last ${url.pathname} ${project}`) ?? url)
  }

  /** @param {URL} url */
  mark(url) {
    keep(`${this.name} position ${url}`, this.position)
  }

  /** @param {URL} url @returns {number} */
  positionAt(url) {
    return recall(`${this.name} position ${url}`) ?? 0
  }
}
