import { type Dialect, questionsOf, textsOf, type ToolCall, uniqueId, unsupported } from './steps';

interface Tool {
  name: string;
  tools?: Tool[];
}

interface Body {
  tools?: Tool[];
  input: { type?: string; role?: string; content?: string | { text?: string }[]; output?: unknown; tools?: Tool[] }[];
  text?: { format?: { schema?: { properties?: object } } };
}

const REVIEW = { outcome: 'allow', risk_level: 'low', user_authorization: 'high', rationale: 'It is scripted.' };

/** The namespace of each tool that is on offer, by its name. */
function namespaces({ tools = [], input }: Body): Map<string, string | undefined> {
  const offered = [...tools, ...input.flatMap((item) => item.tools ?? [])];
  return new Map(
    offered.flatMap((tool): [string, string | undefined][] =>
      tool.tools ? tool.tools.map(({ name }) => [name, tool.name]) : [[tool.name, undefined]],
    ),
  );
}

/** Most tools can be reached only from a script that `exec` runs. */
function call(body: Body, name: string, input: object | string): ToolCall {
  if (namespaces(body).has(name)) return { name, input };
  return { name: 'exec', input: `text(await tools.${name}(${JSON.stringify(input)}));` };
}

/** OpenAI's Responses API, with the tools of Codex. */
export const responsesApi: Dialect<Body> = {
  prompts: ({ input }) =>
    input
      .filter(({ role, type }) => role === 'user' || type === 'agent_message')
      .flatMap((item) => textsOf(item.content)),

  aside({ text, input }) {
    const fields = Object.keys(text?.format?.schema?.properties ?? {});
    if (fields.includes('outcome')) return { say: JSON.stringify(REVIEW) };
    if (fields.length > 0)
      return { say: JSON.stringify(Object.fromEntries(fields.map((field) => [field, 'Scripted']))) };
    const cell = /Script running with cell ID ([\w-]+)/.exec(JSON.stringify(input.at(-1)?.output ?? ''))?.[1];
    return cell ? { name: 'wait', input: { cell_id: cell } } : null;
  },

  translate(action, body) {
    if ('say' in action) return action;
    if ('plan' in action) return { say: `<proposed_plan>\n${action.plan}\n</proposed_plan>` };
    if ('read' in action) return call(body, 'exec_command', { cmd: `cat ${action.read}` });
    if ('tool' in action) return call(body, action.tool, action.input);
    if ('run' in action) {
      const escalation = { sandbox_permissions: 'require_escalated', justification: 'It needs more than the sandbox.' };
      return call(body, 'exec_command', { cmd: action.run, yield_time_ms: 30_000, ...(!action.unasked && escalation) });
    }
    if ('write' in action) {
      const lines = action.content.trimEnd().replace(/^/gm, '+');
      return call(body, 'apply_patch', `*** Begin Patch\n*** Add File: ${action.write}\n${lines}\n*** End Patch\n`);
    }
    if ('ask' in action) {
      const questions = questionsOf(action, (_, index) => ({ id: `choice_${index}` }));
      return { name: 'request_user_input', input: { questions } };
    }
    if (!('delegate' in action)) return unsupported(action);
    return call(body, 'spawn_agent', { task_name: uniqueId('side'), message: action.delegate, fork_turns: 'none' });
  },

  writesCache: false,

  async stream(parts, body, send, { input, output, cacheRead }) {
    const id = uniqueId('resp');
    send({ type: 'response.created', response: { id } });
    for (const [index, part] of parts.entries()) {
      const done = (item: object): void => send({ type: 'response.output_item.done', output_index: index, item });
      if ('name' in part) {
        const { name, input } = part;
        const payload =
          typeof input === 'string'
            ? { type: 'custom_tool_call', input }
            : { type: 'function_call', arguments: JSON.stringify(input) };
        done({ call_id: uniqueId('call'), name, namespace: namespaces(body).get(name), ...payload });
        continue;
      }
      const phase = parts.length > 1 ? 'commentary' : 'final_answer';
      const item = { type: 'message', role: 'assistant', id: uniqueId('msg'), phase, content: [] };
      send({ type: 'response.output_item.added', output_index: index, item });
      let text = '';
      for await (const delta of part) {
        text += delta;
        send({ type: 'response.output_text.delta', item_id: item.id, output_index: index, content_index: 0, delta });
      }
      done({ ...item, content: [{ type: 'output_text', text }] });
    }
    send({
      type: 'response.completed',
      response: {
        id,
        usage: {
          input_tokens: input + cacheRead,
          input_tokens_details: { cached_tokens: cacheRead },
          output_tokens: output,
          total_tokens: input + cacheRead + output,
        },
      },
    });
  },
};
