import { chatApi } from './chat-api';
import { type Action, unsupported } from './steps';

// Copilot CLI puts the time before each prompt, and its own reminders after it.
const ITS_OWN_WORDS = /<(current_datetime|system_reminder|reminder)>[^]*?<\/\1>/g;

function formOf(action: Extract<Action, { ask: string }>): object {
  const fields = [action, action.andThen].filter(Boolean).map(({ ask, options, multiple }, index) => {
    const choice = { type: 'string', enum: options };
    const description = options.map((label) => `Go with ${label}`).join(' or ');
    return [
      `choice${index + 1}`,
      { title: ask, ...(multiple ? { type: 'array', items: choice } : choice), description },
    ];
  });
  return { message: action.ask, requestedSchema: { properties: Object.fromEntries(fields) } };
}

/** OpenAI's Chat Completions API, with the tools of Copilot CLI. */
export const copilotApi: typeof chatApi = {
  ...chatApi,

  // It makes one message of the prompts that came during a turn, with an empty line between them.
  prompts: (body) => chatApi.prompts(body).flatMap((text) => text.replace(ITS_OWN_WORDS, '').trim().split('\n\n')),

  translate(action) {
    if ('say' in action) return action;
    if ('tool' in action) return { name: action.tool, input: action.input };
    if ('run' in action) {
      const mode = action.background ? 'async' : 'sync';
      return { name: 'bash', input: { command: action.run, description: 'Run a command', mode } };
    }
    if ('read' in action) return { name: 'view', input: { path: action.read } };
    if ('write' in action) return { name: 'create', input: { path: action.write, file_text: action.content } };
    if ('ask' in action) return { name: 'ask_user', input: formOf(action) };
    if ('plan' in action) return { name: 'exit_plan_mode', input: { summary: action.plan } };
    if (!('delegate' in action)) return unsupported(action);
    const input = { name: 'side', description: 'Side task', prompt: action.delegate, agent_type: 'general-purpose' };
    return { name: 'task', input: { ...input, mode: 'background' } };
  },
};
