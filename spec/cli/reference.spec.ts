import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { commandGroups, commands, open } from '../../lib/cli/commands';
import { DEFAULTS } from '../../lib/config/defaults';
import { parseConfig } from '../../lib/config/parse';
import { LIMITS } from '../../lib/protocol/limits';
import { currentMoment } from '../../lib/lifetime/clock';
import { describeRecord, readRecord } from '../../lib/session/agent/record';
import { keyLabel } from '../../lib/ui/input/keymap';
import { REVIEW_KEYS } from '../../lib/ui/review/keys';
import { sandbox } from '../support/sandbox';

const page = (name: string) => readFileSync(`docs/${name}.md`, 'utf8');

describe('the manual', () => {
  const rows = [...page('commands').matchAll(/^\| `nsq ?([a-z]*).*$/gm)];

  it('has a row for each command, with each of its flags, and none for any other', () => {
    const all = [open, ...commands];
    const flagsIn = (text: string) => [...new Set(text.match(/(?<![\w-])--[a-z-]+/g))].sort();
    const documented = rows.map(([row, name]) => [name, flagsIn(row.split(' | ')[0])]);
    const real = all.map(({ name, flags = {} }) => [
      name,
      Object.keys(flags)
        .flatMap((flag) => (flags[flag].hidden ? [] : `--${flag}`))
        .sort(),
    ]);
    expect(Object.fromEntries(documented)).toEqual(Object.fromEntries(real));
  });

  it('has a row for each key of a review', () => {
    const rowOf = ({ keys, help }) => `| \`${keys.slice(0, 2).map(keyLabel).join('` `')}\` | ${help} |`;
    expect(REVIEW_KEYS.map(rowOf).filter((row) => !page('keys').includes(row))).toEqual([]);
  });

  it('names every field of an agent', () => {
    const info = describeRecord(readRecord({ id: 'a', name: 'a', kind: 'shell', cwd: '/' }), currentMoment());
    expect(Object.keys(info).filter((field) => !page('json').includes(`\`${field}\``))).toEqual([]);
  });

  it('describes the JSON of each command that prints any', () => {
    const described = page('json')
      .match(/^## .*/gm)
      .join(' ');
    const printers = commands.filter(({ flags }) => flags?.json).map(({ name }) => name);
    expect(printers.filter((name) => !described.includes(`\`${name}\``))).toEqual([]);
  });

  it('explains each glyph of the sidebar', () => {
    const glyphsIn = (text: string, pattern: RegExp) => new Set([...text.matchAll(pattern)].map(([, glyph]) => glyph));
    const drawn = glyphsIn(readFileSync('lib/ui/chrome/agent-text.ts', 'utf8'), /glyph: '(.)'/g);
    expect(glyphsIn(page('getting-started'), /^\| `(.)` \|/gm)).toEqual(drawn);
  });

  it('has no link that leads nowhere, and no page that the README leaves out', () => {
    const pages = readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []));
    const linksIn = (file: string) =>
      [...readFileSync(file, 'utf8').matchAll(/\]\(([^)#]*)#?([^)]*)\)/g)].map(([, path, anchor]) => ({
        from: file,
        to: path ? join(dirname(file), path) : file,
        anchor,
      }));
    const anchorsIn = (file: string) =>
      [...readFileSync(file, 'utf8').matchAll(/^#+ (.*)/gm)].map(([, title]) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, '')
          .replaceAll(' ', '-'),
      );
    const links = ['README.md', 'CONTRIBUTING.md', ...pages].flatMap(linksIn);
    expect(links.filter(({ to, anchor }) => !existsSync(to) || (anchor && !anchorsIn(to).includes(anchor)))).toEqual(
      [],
    );
    expect(linksIn('README.md').map(({ to }) => to)).toEqual(expect.arrayContaining(pages));
  });

  it('shows the real defaults of the config, and names every key', async () => {
    const [, sample] = /```toml\n([^]*?)```/.exec(page('config'));
    expect(await parseConfig(Buffer.from(sample), 'sample')).toEqual({ ...DEFAULTS, login_shell: false });
    const names = Object.values(DEFAULTS).flatMap((value) =>
      typeof value === 'object' ? Object.keys(value ?? {}) : [],
    );
    expect([...Object.keys(DEFAULTS), ...names].filter((name) => !sample.includes(name))).toEqual([]);
  });

  it('states every limit', () => {
    const spelled = ([name, limit]: [string, number]) => {
      if (name.endsWith('Ms')) return `${limit / 86_400_000} days`;
      return limit % 2 ** 20 === 0 ? `${limit / 2 ** 20} MB` : limit.toLocaleString('en');
    };
    const rows: Record<keyof typeof LIMITS, string> = {
      hookBytes: 'The body of a hook',
      promptBytes: 'A prompt, by `send`',
      argumentBytes: 'A first prompt, or any one argument',
      messageBytes: 'A message on the socket',
      panes: 'Panes in a session',
      nameLength: 'A name',
      comments: 'Comments that wait for one agent',
      queuedPrompts: 'Prompts in one queue',
      listedConversations: 'Conversations listed of each CLI',
      matches: 'Matches shown of each agent',
      searchLength: 'The text of a search',
      deadlineMs: 'A deadline',
    };
    const table = page('security').split('## Limits')[1];
    const stated = [...table.matchAll(/^\| (.*) \| (\d[\d,]*(?: MB| days)?)/gm)].map(([, what, limit]) => [
      what,
      limit,
    ]);
    const real = Object.entries(LIMITS).map((entry) => [rows[entry[0]], spelled(entry)]);
    expect(Object.fromEntries(stated)).toEqual(Object.fromEntries(real));
  });
});

it('gives each command a help with an example', async () => {
  const box = sandbox();
  for (const { name } of [open, ...commands]) {
    expect(await box.nsq(...[name, '--help'].filter(Boolean)), name).toMatch(
      new RegExp(`^nsq ?${name}[^]*--session[^]*Examples:\\n.*nsq`),
    );
  }
});

it('lists every command in the help, under its job', async () => {
  const help = await sandbox().nsq('--help');
  const listedUnder = (job: string) =>
    help
      .split(`\n${job}:\n`)[1]
      .split('\n\n')[0]
      .match(/(?<=^ {2})[a-z]+/gm);
  expect(listedUnder('Landing their work')).toEqual(['commit', 'update', 'merge', 'push', 'worktrees']);
  expect(Object.keys(commandGroups).flatMap(listedUnder)).toEqual(commands.map(({ name }) => name));
});
