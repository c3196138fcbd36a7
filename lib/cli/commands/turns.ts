import type { MeteredTurn, TurnInfo } from '../../protocol/turns';
import { spendingText } from '../../protocol/usage';
import { roughDuration, timeOfDay } from '../../text/durations';
import { plainLine } from '../../text/plain';
import { call } from '../client';
import { defineCommand, jsonFlag } from '../command';
import { print, printJson } from '../output';
import { sizeText } from '../size-text';
import { caveatsOf } from '../turn-flag';

const PROMPT_CHARS = 80;

function rowOf({ number, began, ended, outcome, changes, undone, checkpoint, prompt, usage }: MeteredTurn): string[] {
  const marks = [
    undone && '[undone]',
    checkpoint === 'inexact' && '[inexact]',
    checkpoint === 'none' && '[no checkpoint]',
  ];
  return [
    String(number),
    timeOfDay(began),
    roughDuration((ended === null ? Date.now() : Date.parse(ended)) - Date.parse(began)),
    outcome ?? 'under way',
    spendingText(usage) ?? '',
    [sizeText(changes), ...marks].filter(Boolean).join(' '),
    plainLine(prompt ?? '', PROMPT_CHARS),
  ];
}

/** Each once, with the turns that it holds for. */
function footnotes(all: TurnInfo[]): string[] {
  const numbers = new Map<string, number[]>();
  for (const turn of all) {
    for (const caveat of caveatsOf(turn)) numbers.set(caveat, [...(numbers.get(caveat) ?? []), turn.number]);
  }
  return [...numbers].map(([caveat, each]) => `${each.length > 1 ? 'Turns' : 'Turn'} ${each.join(', ')}: ${caveat}`);
}

export const turns = defineCommand({
  name: 'turns',
  positionals: '<agent>',
  summary: "List an agent's turns, oldest first, with what each changed",
  flags: jsonFlag,
  examples: [['nsq turns api', 'Then `nsq diff api --turn 2` shows one']],
  async run({ paths, words: [agent = ''], flags }) {
    const all = await call(paths, 'turns', { agent });
    if (flags.json) return printJson(all);
    if (all.length === 0) return print('No turns. An agent CLI has one for each prompt.');
    (await import('../table')).printTable(
      ['TURN', 'BEGAN', 'TOOK', 'OUTCOME', 'SPENT', 'CHANGES', 'PROMPT'],
      all.map(rowOf),
    );
    print(footnotes(all).join('\n'));
  },
});
