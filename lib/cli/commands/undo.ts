import { call } from '../client';
import { type Command, defineCommand, jsonFlag, textFlag } from '../command';
import { print, printJson } from '../output';
import { parseTurn } from '../turn-flag';

interface Wording extends Pick<Command, 'summary' | 'examples'> {
  name: 'undo' | 'redo';
  turn: string;
  force: string;
}

const restoringCommand = ({ name, summary, examples, ...describe }: Wording): Command =>
  defineCommand({
    name,
    positionals: '<agent>',
    summary,
    flags: {
      turn: textFlag(describe.turn),
      'dry-run': { type: 'boolean', describe: 'Say what would change, and change nothing' },
      force: { type: 'boolean', alias: 'f', describe: describe.force },
      ...jsonFlag,
    },
    examples,
    async run({ paths, words: [agent = ''], flags }) {
      const args = { agent, turn: parseTurn(flags.turn), dryRun: flags['dry-run'], force: flags.force };
      const { message, ...result } = await call(paths, name, args);
      if (flags.json) printJson(result);
      else print(message);
    },
  });

export const undo = restoringCommand({
  name: 'undo',
  summary: "Take back a turn's changes to the files, and keep what has changed since",
  turn: 'Its number, or "last"; the last that changed anything by default',
  force: "Even if a checkpoint is inexact, or a change may be another agent's",
  examples: [
    ['nsq undo api', 'On a conflict, nothing changes'],
    ['nsq undo api --turn 2 --dry-run', 'See what it would do'],
  ],
});

export const redo = restoringCommand({
  name: 'redo',
  summary: 'Put back the changes of a turn that was undone',
  turn: 'Its number, or "last"; the one that was undone last by default',
  force: 'Even while another agent has a turn in the same folder',
  examples: [['nsq redo api', 'After an undo too many']],
});
