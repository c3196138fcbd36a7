import { chatApi } from './chat-api';
import { type Dialect, questionsOf, type Speech, unsupported } from './steps';

type Body = Parameters<typeof chatApi.prompts>[0];

/** The calls that Qwen Code makes by itself after a turn, by how their prompts begin. */
const ASIDES: [RegExp, Speech][] = [
  [/^\[SUGGESTION MODE/, { say: 'run the tests' }],
  [/^Managed memory/m, { say: 'Nothing to remember.' }],
];

/** OpenAI's Chat Completions API, with the tools of Qwen Code. */
export const qwenTools: Dialect<Body> = {
  ...chatApi,

  aside(body) {
    const latest = chatApi.prompts(body).at(-1) ?? '';
    return ASIDES.find(([start]) => start.test(latest))?.[1] ?? chatApi.aside(body);
  },

  translate(action) {
    if ('say' in action) return action;
    if ('run' in action)
      return { name: 'run_shell_command', input: { command: action.run, is_background: action.background ?? false } };
    if ('read' in action) return { name: 'read_file', input: { file_path: action.read } };
    if ('write' in action) return { name: 'write_file', input: { file_path: action.write, content: action.content } };
    if ('tool' in action) return { name: action.tool, input: action.input };
    if ('plan' in action) return { name: 'exit_plan_mode', input: { plan: action.plan } };
    if ('ask' in action) {
      const questions = questionsOf(action, (multiSelect) => ({ multiSelect }));
      return { name: 'ask_user_question', input: { questions } };
    }
    if (!('delegate' in action)) return unsupported(action);
    // One in the background is refused whatever needs a permission.
    return { name: 'agent', input: { description: 'Side task', prompt: action.delegate, run_in_background: false } };
  },
};
