import { type Dialect, questionsOf, textsOf, type ToolCall, uniqueId, unsupported } from './steps';

interface Body {
  model: string;
  tools?: { function: { name: string; parameters: { properties: object } } }[];
  messages: { role: string; content: string | { text?: string }[] | null }[];
}

/** OpenCode 1 and 2 name their tools and arguments differently: this picks the names that the request offers. */
function call({ tools = [] }: Body, names: string[], input: object): ToolCall {
  const tool = tools.find((candidate) => names.includes(candidate.function.name))?.function;
  if (!tool) throw new Error(`OpenCode offers no tool named ${names.join(' or ')}`);
  const known = Object.entries(input).filter(([name]) => name in tool.parameters.properties);
  return { name: tool.name, input: Object.fromEntries(known) };
}

/** OpenAI's Chat Completions API, with the tools of OpenCode. */
export const chatApi: Dialect<Body> = {
  prompts: ({ messages }) => messages.filter(({ role }) => role === 'user').flatMap(({ content }) => textsOf(content)),

  aside: ({ tools }) => (tools?.length ? null : { say: 'Scripted conversation' }),

  translate(action, body) {
    if ('say' in action) return action;
    if ('run' in action) return call(body, ['bash', 'shell'], { command: action.run, description: 'Run a command' });
    if ('read' in action) return call(body, ['read'], { filePath: action.read, path: action.read });
    if ('tool' in action) return { name: action.tool, input: action.input };
    if ('plan' in action) return call(body, ['plan_exit'], {});
    if ('write' in action) {
      return call(body, ['write'], { filePath: action.write, path: action.write, content: action.content });
    }
    if ('ask' in action)
      return call(body, ['question'], { questions: questionsOf(action, (multiple) => ({ multiple })) });
    if (!('delegate' in action)) return unsupported(action);
    const input = { description: 'Side task', prompt: action.delegate, subagent_type: 'general', agent: 'general' };
    return call(body, ['task', 'subagent'], input);
  },

  writesCache: false,

  async stream(parts, { model }, send, { input, output, cacheRead }) {
    const head = { id: uniqueId('chatcmpl'), object: 'chat.completion.chunk', created: 0, model };
    const add = (delta: object): void => send({ ...head, choices: [{ index: 0, delta }] });
    let calls = 0;
    add({ role: 'assistant' });
    for (const part of parts) {
      if ('name' in part) {
        const invocation = { name: part.name, arguments: JSON.stringify(part.input) };
        add({ tool_calls: [{ index: calls++, id: uniqueId('call'), type: 'function', function: invocation }] });
      } else for await (const content of part) add({ content });
    }
    const choices = [{ index: 0, delta: {}, finish_reason: calls > 0 ? 'tool_calls' : 'stop' }];
    send({
      ...head,
      choices,
      usage: {
        prompt_tokens: input + cacheRead,
        prompt_tokens_details: { cached_tokens: cacheRead },
        completion_tokens: output,
        total_tokens: input + cacheRead + output,
      },
    });
  },
};
