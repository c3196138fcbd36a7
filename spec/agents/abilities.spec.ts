import { readFileSync } from 'node:fs';
import ts from 'typescript';
import { describe, expect, it } from 'vitest';
import type { CliTraits } from '../../lib/agents/adapter';
import { adapterOf } from '../../lib/agents/registry';
import { BUILT_IN_CLIS } from '../../lib/protocol/clis';
import { rig } from './support/rig';

const kinds = [...BUILT_IN_CLIS, 'acme'];
const adapters = kinds.map((kind) => adapterOf({ kind, configured: kind === 'acme' }));
const yes = (isSo: unknown) => (isSo ? 'yes' : 'no');

const ROWS: Record<string, (cli: CliTraits) => string> = {
  'Status from': ({ can }) => can.statusFrom.join(', '),
  '`nsq answer` goes by': ({ can }) => can.answersBy.join(', ') || 'no',
  'Prompts are confirmed': ({ can }) => yes(can.confirmsPrompts),
  '`--dangerous`': ({ can }) => can.dangerous,
  '`--dangerous on --for`': ({ can }) => yes(can.answersBy.length),
  '`--plan`': (cli) => yes(cli.planMode),
  '`--resume ID`': (cli) => yes(cli.resumeCommand),
  '`nsq history`': (cli) => yes(cli.entries),
  '`nsq conversations`': (cli) => yes(cli.conversations),
  'Usage and budgets': ({ can }) => yes(can.countsUsage),
  'A guest in a shell pane': (cli) => yes(cli.opensConversation([])),
};

it('the manual has the table of what the adapters declare', () => {
  const [table] = /^\|[^]*?\n\n/m.exec(readFileSync('docs/agents.md', 'utf8').split('## What each supports')[1]);
  const rows = [
    ['', ...adapters.map(({ title }) => title)],
    ['---', ...adapters.map(() => '---')],
    ...Object.entries(ROWS).map(([name, cellOf]) => [name, ...adapters.map(({ cli }) => cellOf(cli))]),
  ];
  expect(table.trim()).toBe(rows.map((cells) => `| ${cells.join(' | ')} |`.replace('|  |', '| |')).join('\n'));
});

describe.each(kinds)('the driver of %s', (kind) => {
  it('has the methods for what its adapter declares, and no others', async () => {
    const { driver } = await rig(kind);
    const { can } = adapterOf({ kind, configured: kind === 'acme' }).cli;
    const declared = {
      hook: can.statusFrom.includes('hooks') || can.statusFrom.includes('plugin'),
      report: can.statusFrom.includes('reports'),
      answer: can.answersBy.length > 0,
      grantOpen: can.answersBy.length > 0,
      receiptOf: can.confirmsPrompts,
      findPrompts: can.confirmsPrompts,
    };
    expect(Object.fromEntries(Object.keys(declared).map((method) => [method, method in driver]))).toEqual(declared);
  });
});

it.each(BUILT_IN_CLIS)('no code names %s but its folder, the registry and the examples of the help', (kind) => {
  const naming = ts.sys.readDirectory('.', ['.ts'], [`lib/agents/kinds/${kind}`], ['lib']).filter((file) => {
    const text = readFileSync(file, 'utf8');
    const name = new RegExp(kind, 'i');
    const names = (node: ts.Node): boolean => {
      if (ts.isPropertyAssignment(node) && node.name.getText() === 'examples') return false;
      return ts.isToken(node) ? name.test(node.getText()) : (ts.forEachChild(node, names) ?? false);
    };
    return name.test(text) && names(ts.createSourceFile(file, text, ts.ScriptTarget.Latest, true));
  });
  expect(naming.sort()).toEqual(['lib/agents/registry.ts', 'lib/protocol/clis.ts']);
});
