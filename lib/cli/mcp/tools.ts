// Each tool makes one of the host's calls, and gives a model only as much of the result as it needs.
import * as z from 'zod';
import { EXIT, Refusal, wrongUsage } from '../../errors/refusal';
import type { AgentInfo } from '../../protocol/agent-info';
import { BUILT_IN_CLIS } from '../../protocol/clis';
import type { SessionPaths } from '../../protocol/paths';
import { call, callStarting, listAgents } from '../client';
import { withTimeLimit } from '../time-limit';

// Some clients give a tool up after a minute.
const USUAL_WAIT_SECONDS = 50;
const LONGEST_WAIT_SECONDS = 3000;

interface Tool<Input extends z.ZodObject = z.ZodObject> {
  description: string;
  input: Input;
  onlyReads: boolean;
  run(paths: SessionPaths, input: z.infer<Input>, signal: AbortSignal): Promise<unknown>;
}

const defineTool = <Input extends z.ZodObject>(tool: Tool<Input>): Tool => tool;

const agent = z.string().describe("The agent's name");

function briefly({ name, cli, status, detail, title, cwd, branch, changes, queued }: AgentInfo): object {
  return { name, cli, status, detail, task: title, folder: cwd, branch, changes, queued };
}

async function waitFor(paths: SessionPaths, name: string, seconds: number, signal: AbortSignal): Promise<object> {
  const { id } = await call(paths, 'find', { agent: name });
  if (id === process.env.NSQ_AGENT) throw wrongUsage('That is you, and your turn cannot end while you wait.');
  const args = withTimeLimit({ agents: [id], throughLimits: true }, Math.round(seconds * 1000));
  const [outcome] = await call(paths, 'wait', args, { signal }).catch((error: unknown) => {
    if (error instanceof Refusal && error.exitCode === EXIT.timedOut) return [];
    throw error;
  });
  if (outcome?.reason) return { status: outcome.status, detail: outcome.reason };
  const { status, detail, lastMessage } = await call(paths, 'find', { agent: id });
  if (!outcome) return { status, timedOut: true };
  return { status: outcome.status, detail, ...(outcome.exitCode === EXIT.done && { lastMessage }) };
}

export const TOOLS: Record<string, Tool> = {
  list_agents: defineTool({
    description: 'List the agents of this session, with the status and the task of each.',
    input: z.object({}),
    onlyReads: true,
    run: async (paths) => (await listAgents(paths)).map(briefly),
  }),
  start_agent: defineTool({
    description: 'Start a coding agent in a pane of its own, with a first prompt. It returns at once.',
    input: z.object({
      cli: z.string().describe(`Which agent CLI to run, such as ${BUILT_IN_CLIS.join(', ')}`),
      prompt: z.string().describe('Its whole task, since it sees nothing of your conversation'),
      name: z.string().optional(),
      model: z.string().optional(),
      worktree: z.boolean().optional().describe('Give it its own git branch and folder, in place of yours'),
      lead: z.boolean().optional().describe('Give it these tools too'),
    }),
    onlyReads: false,
    run: async (paths, input, signal) => briefly(await callStarting(paths, 'startHelper', input, { signal })),
  }),
  send_prompt: defineTool({
    description: 'Give an agent another prompt. During a turn it joins that turn, unless whenDone is set.',
    input: z.object({
      agent,
      prompt: z.string(),
      whenDone: z.boolean().optional().describe('Queue it for after the turn'),
    }),
    onlyReads: false,
    run: async (paths, { agent: name, prompt, whenDone }, signal) =>
      (await call(paths, 'send', { agents: [name], text: prompt, whenDone }, { signal })).message,
  }),
  wait_for_agent: defineTool({
    description: "Wait until an agent's turn is over or it needs the user. If that times out, call it again.",
    input: z.object({ agent, timeoutSeconds: z.number().min(0).max(LONGEST_WAIT_SECONDS).optional() }),
    onlyReads: true,
    run: (paths, { agent: name, timeoutSeconds = USUAL_WAIT_SECONDS }, signal) =>
      waitFor(paths, name, timeoutSeconds, signal),
  }),
  last_message: defineTool({
    description:
      "The whole final message of an agent's last finished turn. A later turn may have failed or been interrupted.",
    input: z.object({ agent }),
    onlyReads: true,
    run: (paths, input) => call(paths, 'last', input),
  }),
  diff: defineTool({
    description:
      'What an agent has changed, as a patch: all of it, or one turn. If it has no worktree of its own, "all" is ' +
      "everything uncommitted in its folder, the user's work and yours included, so ask for a turn.",
    input: z.object({ agent, turn: z.int().positive().optional() }),
    onlyReads: true,
    run: async (paths, input) =>
      (await call(paths, 'changes', { ...input, patch: true })).patch || 'It has changed nothing.',
  }),
};
