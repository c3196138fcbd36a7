import { type Dialect, questionsOf, textsOf, uniqueId, unsupported } from './steps';

interface Body {
  model: string;
  tools?: { name: string }[];
  messages: { role: string; content: string | { text?: string }[] }[];
}

// Marks the call that writes a plan's file, after which the plan is put to the user.
const PLAN_CALL = 'toolu_plan';
const PLAN_FILE = /\/[^\s"'`\\]*\/plans\/[\w-]+\.md/g;

/** Anthropic's Messages API, with the tools of Claude Code. */
export const messagesApi: Dialect<Body> = {
  prompts: ({ messages }) => messages.filter(({ role }) => role === 'user').flatMap(({ content }) => textsOf(content)),

  aside({ tools, messages }) {
    const latest = JSON.stringify(messages.findLast(({ role }) => role === 'user'));
    if (!tools?.length) return { say: '{"title":"Scripted conversation"}' };
    if (latest.includes('[SUGGESTION MODE')) return { say: '' };
    return latest.includes(PLAN_CALL) ? { name: 'ExitPlanMode', input: {} } : null;
  },

  translate(action, { messages }) {
    if ('say' in action) return action;
    if ('run' in action) return { name: 'Bash', input: { command: action.run, run_in_background: action.background } };
    if ('write' in action) return { name: 'Write', input: { file_path: action.write, content: action.content } };
    if ('read' in action) return { name: 'Read', input: { file_path: action.read } };
    if ('tool' in action) return { name: action.tool, input: action.input };
    if ('ask' in action) {
      const questions = questionsOf(action, (multiSelect) => ({ multiSelect }));
      return { name: 'AskUserQuestion', input: { questions } };
    }
    if ('plan' in action) {
      const file = JSON.stringify(messages).match(PLAN_FILE)?.at(-1);
      return { name: 'Write', input: { file_path: file, content: action.plan } };
    }
    if (!('delegate' in action)) return unsupported(action);
    return {
      name: 'Agent',
      input: { description: 'Side task', subagent_type: 'general-purpose', prompt: action.delegate },
    };
  },

  writesCache: true,

  async stream(parts, { model }, send, { input, output, cacheRead, cacheWrite }) {
    const read = { input_tokens: input, cache_read_input_tokens: cacheRead, cache_creation_input_tokens: cacheWrite };
    // As with the real API, the output is counted only at the end.
    const usage = { ...read, output_tokens: 1 };
    const message = { id: uniqueId('msg'), type: 'message', role: 'assistant', model, content: [], usage };
    send({ type: 'message_start', message });
    for (const [index, part] of parts.entries()) {
      const begin = (block: object): void => send({ type: 'content_block_start', index, content_block: block });
      const add = (delta: object): void => send({ type: 'content_block_delta', index, delta });
      if ('name' in part) {
        const json = JSON.stringify(part.input);
        begin({
          type: 'tool_use',
          id: uniqueId(json.match(PLAN_FILE) ? PLAN_CALL : 'toolu'),
          name: part.name,
          input: {},
        });
        add({ type: 'input_json_delta', partial_json: json });
      } else {
        begin({ type: 'text', text: '' });
        for await (const text of part) add({ type: 'text_delta', text });
      }
      send({ type: 'content_block_stop', index });
    }
    const reason = parts.some((part) => 'name' in part) ? 'tool_use' : 'end_turn';
    send({ type: 'message_delta', delta: { stop_reason: reason }, usage: { ...read, output_tokens: output } });
    send({ type: 'message_stop' });
  },
};
