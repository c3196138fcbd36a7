import { defineCommand } from '../command';

export const mcp = defineCommand({
  name: 'mcp',
  summary: 'Serve tools for starting and directing agents, as an MCP server on standard input and output',
  examples: [['claude mcp add nsq -- nsq mcp', 'For every launch; `nsq run --lead` does it for one']],
  run: async ({ paths }) => (await import('../mcp/main')).serveTools(paths),
});
