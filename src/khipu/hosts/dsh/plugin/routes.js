// The board's routes and the old plugins'. A route of `webServer` has no login unless it asks.
import { Unavailable } from './child.js'

const PREFIXES = ['/api/khipu', '/api/memory', '/dsh-memory']
const MAX_BODY_BYTES = 4 * 1024 * 1024 // escaped as JSON, it still has to fit into one request
const PAGE_MS = 300_000 // a page may run a sync or a merge script

/** @param {any} ctx @param {import('./child.js').Child} child */
export function forwardRoutes(ctx, child) {
  /** A GET changes nothing, so it is sent again to the child that replaces a lost one. @param {Record<string, unknown>} request */
  const ask = (request) =>
    child.callWatched('http', request, PAGE_MS).catch((error) => {
      if (request.method === 'GET' && error instanceof Unavailable) return child.callWatched('http', request, PAGE_MS)
      throw error
    })

  ctx.inject(['webServer', 'connection'], (/** @type {any} */ web) => {
    /** @param {import('node:http').IncomingMessage} request @param {import('node:http').ServerResponse} response */
    async function handler(request, response) {
      /** @param {number} status @param {string} error @param {string} [fault] */
      const refuse = (status, error, fault) =>
        void response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ error, fault }))
      try {
        const rejection = web.connection.requestRejection(request)
        if (rejection) return refuse(rejection, 'Log in to DSH first.')
        const chunks = []
        let size = 0
        for await (const chunk of request) if ((size += chunk.length) <= MAX_BODY_BYTES) chunks.push(chunk)
        if (size > MAX_BODY_BYTES) return refuse(413, 'The request is over the limit of 4 MiB. Send less.')
        const language = request.headers['khipu-lang'] ?? request.headers['accept-language']
        if (request.headers['khipu-retry']) child.hurry()
        const reply = await ask({ method: request.method, url: request.url, language, body: Buffer.concat(chunks).toString() })
        response.writeHead(reply.status, reply.headers).end(reply.body)
      } catch (error) {
        const { message, fault } = /** @type {Unavailable} */ (error)
        if (!response.headersSent) refuse(503, message, fault)
      }
    }
    for (const path of PREFIXES) {
      try {
        web.effect(() => web.webServer.register({ kind: 'prefix', path, handler }))
      } catch {
        // An old plugin that is still enabled keeps its own routes.
      }
    }
  })
}
