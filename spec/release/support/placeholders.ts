import type { AgentInfo } from '../../../lib/protocol/agent-info';

const PATTERNS: [RegExp, string][] = [
  [/\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d{3}Z)?/g, '<time>'],
  [/\d\d:\d\d:\d\d(\.\d{3}Z)?/g, '<time of day>'],
  // The column FOR of `nsq ls`, with its padding.
  [/(?<= {2})\d+[sm]( +|$)/gm, '<age>  '],
  [/(?<=host is nsq )[\d.]*\d/g, '<version>'],
];
// These stand for any value of the same type.
const VARYING_FIELDS = ['pid', 'at', 'version', 'build'];

function mapValues(value: unknown, change: (leaf: unknown, field?: string) => unknown, field?: string) {
  if (Array.isArray(value)) return value.map((each) => mapValues(each, change));
  if (value === null || typeof value !== 'object') return change(value, field);
  return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, mapValues(each, change, name)]));
}

/** Swaps what differs from run to run for names that do not, and back. An id keeps its owner, as `<id of api>`. */
export class Placeholders {
  private readonly byValue = new Map<string, string>();
  private requests = 0;

  constructor(root: string) {
    this.byValue.set(root, '<root>');
  }

  learn(agents: AgentInfo[]): void {
    for (const { id, name, conversation, requests } of agents) {
      this.add(id, () => `<id of ${name}>`);
      if (conversation) this.add(conversation, () => `<conversation of ${name}>`);
      for (const request of requests) this.add(request.id, () => `<request ${++this.requests}>`);
    }
  }

  hide<Value>(value: Value): Value {
    const longestFirst = [...this.byValue].sort(([one], [other]) => other.length - one.length);
    return mapValues(value, (leaf, field) => {
      if (leaf === null) return null;
      if (typeof leaf !== 'string') return VARYING_FIELDS.includes(field) ? `<${typeof leaf}>` : leaf;
      const text = [...longestFirst, ...PATTERNS].reduce((rest, [real, name]) => rest.replaceAll(real, name), leaf);
      return VARYING_FIELDS.includes(field) && text !== '<time>' ? '<string>' : text;
    });
  }

  fill<Value>(value: Value): Value {
    return mapValues(value, (leaf) =>
      typeof leaf === 'string'
        ? [...this.byValue].reduce((rest, [real, name]) => rest.replaceAll(name, real), leaf)
        : leaf,
    );
  }

  private add(value: string, name: () => string): void {
    if (!this.byValue.has(value)) this.byValue.set(value, name());
  }
}
