// Lets a scripted model type a slash command, which the SDK offers no way to do.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'

export const inject = ['tools', 'commands']

export function apply(ctx) {
  const type = (agent, line) => ctx.commands.execute(agent, line, [], new AbortController().signal)
  ctx.tools.register({
    name: 'slash',
    description: 'Type a slash command.',
    parameters: { type: 'object', properties: { line: { type: 'string' }, when_idle: { type: 'boolean' } } },
    output: { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text }] },
    async execute({ line, when_idle: whenIdle }, { agent }) {
      if (!whenIdle) return `typed: ${JSON.stringify(await type(agent, line))}`
      void agent.whenIdle().then(() => type(agent, line)).catch(String).then((outcome) => {
        writeFileSync(join(process.env.DSH_HOME, 'slash-done'), JSON.stringify(outcome))
      })
      return 'queued'
    },
  })
}
