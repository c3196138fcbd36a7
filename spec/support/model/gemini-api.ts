import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Dialect, questionsOf, type Tokens, type ToolCall, uniqueId, unsupported } from './steps';

interface Schema {
  type?: string;
  enum?: unknown[];
  properties?: Record<string, Schema>;
}

interface Body {
  model: string;
  systemInstruction?: { parts: { text?: string }[] };
  generationConfig?: { responseJsonSchema?: Schema };
  tools?: { functionDeclarations?: { name: string }[] }[];
  contents: { role: string; parts: { text?: string }[] }[];
}

const toolsOf = ({ tools = [] }: Body) =>
  tools.flatMap((tool) => tool.functionDeclarations ?? []).map(({ name }) => name);

/** The least that fits a schema. */
function sample({ type = '', enum: choices, properties = {} }: Schema): unknown {
  if (choices) return choices[0];
  const fields = Object.entries(properties).map(([name, schema]) => [name, sample(schema)]);
  const samples = { object: Object.fromEntries(fields), array: [], boolean: false, integer: 1, number: 0 };
  return samples[type.toLowerCase()] ?? 'Scripted';
}

/** A plan is a file in the folder that the instructions name. A real model writes it in a step of its own. */
function proposePlan(plan: string, { systemInstruction, contents }: Body): ToolCall {
  const text = [systemInstruction, ...contents].flatMap(({ parts }) => parts.map(({ text }) => text)).join('\n');
  // The instructions give it relative to the project, and the first message gives the folder above it in full.
  const [, conversation] = /\/([\w-]+)\/plans\//.exec(text) ?? [];
  const [, above] = /temporary directory is: (\/.+)/.exec(text) ?? [];
  if (!conversation || !above) throw new Error('Gemini CLI is not in plan mode');
  const folder = join(above, conversation, 'plans');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'plan.md'), plan);
  return { name: 'exit_plan_mode', input: { plan_filename: 'plan.md' } };
}

const piece = ({ model }: Body, parts: object[], more = {}) => ({
  candidates: [{ index: 0, content: { role: 'model', parts }, ...more }],
  modelVersion: model,
});

/** Thoughts are billed as output, and are told apart from it. */
function lastPiece(body: Body, parts: object[], { input, output, cacheRead }: Tokens): object {
  const thoughts = Math.min(output, 5);
  const usageMetadata = {
    promptTokenCount: input + cacheRead,
    cachedContentTokenCount: cacheRead,
    candidatesTokenCount: output - thoughts,
    thoughtsTokenCount: thoughts,
    totalTokenCount: input + cacheRead + output,
  };
  return { ...piece(body, parts, { finishReason: 'STOP' }), usageMetadata };
}

/** Google's Gemini API, with the tools of Gemini CLI. */
export const geminiApi: Dialect<Body> = {
  prompts: ({ contents }) =>
    contents.filter(({ role }) => role === 'user').flatMap(({ parts }) => parts.flatMap(({ text }) => text ?? [])),

  aside(body) {
    const schema = body.generationConfig?.responseJsonSchema;
    if (schema) return { say: JSON.stringify(sample(schema)) };
    return toolsOf(body).length > 0 ? null : { say: 'Scripted conversation' };
  },

  translate(action, body) {
    // A subagent can end only through this tool.
    if ('say' in action && toolsOf(body).includes('complete_task'))
      return { name: 'complete_task', input: { result: { response: action.say } } };
    if ('say' in action) return action;
    if ('run' in action) {
      const input = { command: action.run, description: 'Run a command', is_background: action.background };
      return { name: 'run_shell_command', input };
    }
    if ('read' in action) return { name: 'read_file', input: { file_path: action.read } };
    if ('write' in action) return { name: 'write_file', input: { file_path: action.write, content: action.content } };
    if ('tool' in action) return { name: action.tool, input: action.input };
    if ('plan' in action) return proposePlan(action.plan, body);
    if ('ask' in action) {
      const questions = questionsOf(action, (multiSelect) => ({ type: 'choice', multiSelect }));
      return { name: 'ask_user', input: { questions } };
    }
    if (!('delegate' in action)) return unsupported(action);
    return { name: 'invoke_agent', input: { agent_name: 'generalist', prompt: action.delegate } };
  },

  // Gemini CLI gives up at once when it is told to wait for over 30 s. Told nothing, it retries for as long as it runs.
  advice: (status, retryAfterMs = 0) => (status === 429 && retryAfterMs < 60_000 ? '. Please retry in 31s.' : ''),

  writesCache: false,

  async stream(parts, body, send, tokens) {
    const calls = [];
    for (const part of parts) {
      if ('name' in part) {
        const functionCall = { id: uniqueId('call'), name: part.name, args: part.input };
        calls.push({ functionCall, thoughtSignature: 'c2NyaXB0ZWQ=' });
      } else for await (const text of part) send(piece(body, [{ text }]));
    }
    send(lastPiece(body, calls.length > 0 ? calls : [{ text: '' }], tokens));
  },

  whole: (text, body, tokens) => lastPiece(body, [{ text }], tokens),
};
