import { type FileChange, sizeOf } from '../../protocol/turns';
import { colourDiff, plainDiff } from '../../text/diff-colours';
import { call } from '../client';
import { defineCommand, jsonFlag, textFlag } from '../command';
import { isTerminal, print, printJson, usesColour, warn, write } from '../output';
import { pageLikeGit } from '../pager';
import { sizeText } from '../size-text';
import { caveatsOf, parseTurn } from '../turn-flag';

async function printStat(files: FileChange[]): Promise<void> {
  if (files.length === 0) return print('No changes.');
  const rows = files.map(({ kind, binary, added, removed, path, oldPath }) => [
    kind,
    { text: binary ? 'binary' : `+${added}`, colour: '32' },
    { text: binary ? '' : `-${removed}`, colour: '31' },
    oldPath === null ? path : `${oldPath} -> ${path}`,
  ]);
  (await import('../table')).printTable(['CHANGE', 'ADDED', 'REMOVED', 'FILE'], rows);
  print(sizeText(sizeOf(files)));
}

export const diff = defineCommand({
  name: 'diff',
  positionals: '<agent>',
  summary: "Show all that an agent changed, new files included, or one turn of it, in git's pager",
  flags: {
    turn: textFlag('Only this turn: its number, or "last"'),
    since: textFlag('Only what is new since a checkpoint, or since the last "review"'),
    stat: { type: 'boolean', describe: 'List the files with their sizes' },
    ...jsonFlag,
  },
  examples: [
    ['nsq diff api --turn last', 'What the last prompt led to'],
    ['nsq diff api > api.patch', 'Or save it as a patch'],
  ],
  async run({ paths, words: [agent = ''], flags }) {
    const wanted = parseTurn(flags.turn);
    const all = wanted === undefined ? [] : await call(paths, 'turns', { agent });
    const turn = wanted === 'last' ? all.at(-1) : all.find(({ number }) => number === wanted);
    if (turn && turn.checkpoint !== 'none')
      for (const caveat of caveatsOf(turn)) warn(`Turn ${turn.number}: ${caveat}`);
    const args = { agent, turn: turn?.number ?? wanted, since: flags.since };
    if (flags.json) return printJson((await call(paths, 'changes', args)).files);
    if (flags.stat) return printStat((await call(paths, 'changes', args)).files);
    // Unchanged in a pipe, or it would not apply. An older host sends text as the result, and no bytes.
    if (!isTerminal(1)) return write(await call(paths, 'diff', args, { bytes: write }));
    const chunks: Buffer[] = [];
    const text = await call(paths, 'diff', args, { bytes: (bytes) => chunks.push(bytes) });
    const patch = text || Buffer.concat(chunks).toString();
    if (patch === '') print('No changes.');
    else await pageLikeGit(usesColour() ? colourDiff(patch) : plainDiff(patch));
  },
});
