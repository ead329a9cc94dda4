// The board's routes and the old plugins'. A route of `webServer` has no login unless it asks.

const PREFIXES = ['/api/khipu', '/api/memory', '/dsh-memory']
const MAX_BODY_BYTES = 4 * 1024 * 1024 // escaped as JSON, it still has to fit into one request

/** @param {any} ctx @param {(request: object) => Promise<any>} ask */
export function forwardRoutes(ctx, ask) {
  ctx.inject(['webServer', 'connection'], (/** @type {any} */ web) => {
    /** @param {import('node:http').IncomingMessage} request @param {import('node:http').ServerResponse} response */
    async function handler(request, response) {
      /** @param {number} status @param {string} error */
      const refuse = (status, error) =>
        void response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ error }))
      try {
        const rejection = web.connection.requestRejection(request)
        if (rejection) return refuse(rejection, 'Log in to DSH first.')
        const chunks = []
        let size = 0
        for await (const chunk of request) if ((size += chunk.length) <= MAX_BODY_BYTES) chunks.push(chunk)
        if (size > MAX_BODY_BYTES) return refuse(413, 'The request is over the limit of 4 MiB. Send less.')
        const language = request.headers['khipu-lang'] ?? request.headers['accept-language']
        const reply = await ask({ method: request.method, url: request.url, language, body: Buffer.concat(chunks).toString() })
        response.writeHead(reply.status, reply.headers).end(reply.body)
      } catch (error) {
        if (!response.headersSent) refuse(503, /** @type {Error} */ (error).message)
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
