import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { Refusal } from '../../errors/refusal';
import { causeOf } from '../../errors/system-errors';
import type { SessionPaths } from '../../protocol/paths';
import { VERSION } from '../../protocol/version';
import { TOOLS } from './tools';

const INSTRUCTIONS =
  'These tools start other coding agents and direct them. Start one with a prompt, wait for it, and then read its last ' +
  'message or its diff. Only the user can answer an agent that needs them.';

// Some 15,000 tokens, which the CLIs take from one tool without cutting it.
const MAX_RESULT_CHARS = 60_000;

function textOf(result: unknown): string {
  const text = typeof result === 'string' ? result : JSON.stringify(result);
  if (text.length <= MAX_RESULT_CHARS) return text;
  return `${text.slice(0, MAX_RESULT_CHARS)}\n[${text.length - MAX_RESULT_CHARS} more characters are left out.]`;
}

/** Resolves when the client has gone. */
export async function serveTools(paths: SessionPaths): Promise<void> {
  // Every call carries it. It puts them under the guard, and tells which agents this server has started.
  process.env.NSQ_MCP = randomUUID();
  const server = new McpServer({ name: 'nsq', version: VERSION }, { instructions: INSTRUCTIONS });
  for (const [name, tool] of Object.entries(TOOLS)) {
    const annotations = { readOnlyHint: tool.onlyReads, destructiveHint: false, openWorldHint: false };
    server.registerTool(
      name,
      { description: tool.description, inputSchema: tool.input, annotations },
      async (input, { signal }) => {
        try {
          return { content: [{ type: 'text', text: textOf(await tool.run(paths, input, signal)) }] };
        } catch (error) {
          return {
            isError: true,
            content: [{ type: 'text', text: error instanceof Refusal ? error.message : causeOf(error) }],
          };
        }
      },
    );
  }
  await server.connect(new StdioServerTransport());
  await once(process.stdin, 'end');
}
