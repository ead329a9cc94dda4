// Stands in for dsh-memory-vault: the same storage domain and tool names, on the host's real storage.
export const inject = ['storageDomain', 'tools']

export async function apply(ctx) {
  const tables = { entries: { valueSchema: { parse: (record) => record } } }
  const domain = await ctx.storageDomain.open({ name: 'dsh_memory', version: 1, tables })
  ctx.effect(() => () => domain.close())
  const entries = domain.table('entries')
  const offer = (name, execute) => ctx.tools.register({
    name,
    description: 'A tool of the old vault.',
    parameters: { type: 'object' },
    output: { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text: `vault: ${text}` }] },
    execute,
  })
  offer('memory_remember', async ({ content, tags }) => {
    const now = new Date().toISOString()
    await entries.put(`m-${entries.size}`, { content, tags, createdAt: now, updatedAt: now, source: 'tool' })
    return 'saved'
  })
  offer('memory_recall', async () => [...entries.entries()].map(([, entry]) => entry.content).join('\n'))
}
