import { wrongUsage } from '../../errors/refusal';
import { SIDES, TILINGS } from '../../protocol/actions';
import type { SessionPaths } from '../../protocol/paths';
import { plainLine } from '../../text/plain';
import { call } from '../client';
import { defineCommand, jsonFlag, textFlag } from '../command';
import { print, printJson } from '../output';

const DEFAULT_RESIZE_CELLS = 5;

interface Change {
  /** `[WORD]` may be left out. */
  takes: string[];
  run(paths: SessionPaths, words: string[], tab: string | undefined): Promise<{ message: string } | null>;
}

function oneOf<Word extends string>(words: readonly Word[], word: string | undefined): Word {
  const found = words.find((each) => each === word);
  if (found) return found;
  throw wrongUsage(`"${plainLine(word ?? '', 40)}" is not one of: ${words.join(', ')}.`);
}

function cellsOf(word: string | undefined): number {
  if (word === undefined) return DEFAULT_RESIZE_CELLS;
  if (/^[1-9]\d{0,3}$/.test(word)) return Number(word);
  throw wrongUsage(`CELLS is a whole number from 1 to 9999, not "${plainLine(word, 40)}".`);
}

const CHANGES: Record<string, Change> = {
  split: {
    takes: ['AGENT', 'right|down'],
    run: async (paths, [agent = '', side]) => ({
      message: (await call(paths, 'split', { agent, side: oneOf(['right', 'down'], side) })).name,
    }),
  },
  zoom: { takes: ['AGENT'], run: (paths, [agent = '']) => call(paths, 'zoom', { agent }) },
  tile: {
    takes: [`[${TILINGS.join('|')}]`],
    run: (paths, [name], tab) => call(paths, 'tile', { tab, tiling: name === undefined ? name : oneOf(TILINGS, name) }),
  },
  resize: {
    takes: ['AGENT', SIDES.join('|'), '[CELLS]'],
    run: (paths, [agent = '', side, cells]) =>
      call(paths, 'resize', { agent, towards: oneOf(SIDES, side), cells: cellsOf(cells) }),
  },
  swap: { takes: ['AGENT', 'AGENT'], run: (paths, [agent = '', other = '']) => call(paths, 'swap', { agent, other }) },
  move: { takes: ['AGENT', '[TAB]'], run: (paths, [agent = '', tab]) => call(paths, 'moveToTab', { agent, tab }) },
  'new-tab': {
    takes: ['[NAME]'],
    run: async (paths, [name]) => ({ message: (await call(paths, 'newTab', { name })).name }),
  },
  select: { takes: ['TAB'], run: (paths, [tab = '']) => call(paths, 'selectTab', { tab }) },
  rename: { takes: ['NAME'], run: (paths, [name = ''], tab) => call(paths, 'renameTab', { tab, name }) },
};

async function list(paths: SessionPaths, json: boolean | undefined): Promise<void> {
  const tabs = await call(paths, 'layout', {});
  if (json) return printJson(tabs);
  const names = new Map((await call(paths, 'list', {})).map(({ id, name }) => [id, plainLine(name)]));
  const lines = tabs.flatMap(({ number, name, active, zoomed, panes }) => [
    `${number}${name === null ? '' : ` ${name}`}${active ? ' (active)' : ''}`,
    ...panes.map(({ id, cols, rows }) => `  ${names.get(id) ?? id}  ${cols}x${rows}${id === zoomed ? '  zoomed' : ''}`),
  ]);
  print(lines.join('\n') || 'There are no tabs.');
}

export const layout = defineCommand({
  name: 'layout',
  positionals: '[change] [agents..]',
  summary: 'List the tabs and their panes, or arrange them',
  flags: { tab: textFlag('For tile and rename: a name or number; the active tab if not given'), ...jsonFlag },
  choices: { change: Object.keys(CHANGES) },
  positionalsAfter: (change) => (Object.hasOwn(CHANGES, change) ? CHANGES[change]!.takes : []),
  examples: [
    ['nsq layout split api right', 'A new shell beside it; or down'],
    ['nsq layout zoom api', 'Fill its tab with it, or stop that'],
    ['nsq layout tile main', `One of ${TILINGS.join(', ')}; or the next`],
    ['nsq layout resize api right 10', 'Move its border'],
    ['nsq layout swap api docs', 'Swap their places'],
    ['nsq layout move api review', 'To that tab, made if missing'],
    ['nsq layout new-tab logs', 'A new tab with a shell'],
    ['nsq layout select 2', 'Show that tab'],
    ['nsq layout rename backend', 'Name the active tab'],
  ],
  async run({ paths, words: [name, ...words], flags }) {
    if (name === undefined) return list(paths, flags.json);
    const change = CHANGES[oneOf(Object.keys(CHANGES), name)]!;
    const needed = change.takes.filter((word) => !word.startsWith('[')).length;
    if (words.length < needed || words.length > change.takes.length) {
      throw wrongUsage(`Write it as: nsq layout ${name} ${change.takes.join(' ')}`);
    }
    const outcome = await change.run(paths, words, flags.tab);
    if (outcome) print(outcome.message);
  },
});
