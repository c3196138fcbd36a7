import { roughDuration } from '../../text/durations';
import { plainLine } from '../../text/plain';
import { call } from '../client';
import { defineCommand, jsonFlag } from '../command';
import { printJson } from '../output';
import { sizeText } from '../size-text';

const MESSAGE_CHARS = 200;

export const compare = defineCommand({
  name: 'compare',
  positionals: '<contest>',
  summary: 'Set rivals side by side: outcome, time, size and final message',
  flags: jsonFlag,
  examples: [['nsq compare cart', 'After `nsq run claude,codex "add a cart" --name cart`']],
  async run({ paths, words: [name = ''], flags }) {
    const rivals = await call(paths, 'compare', { name });
    if (flags.json) return printJson(rivals);
    const hasChecks = rivals.some(({ check }) => check);
    const rows = rivals.map((rival) => [
      rival.name,
      rival.kind,
      rival.outcome ?? rival.status,
      roughDuration(rival.seconds * 1000),
      sizeText(rival.changes) + (rival.landing?.state === 'conflicts' ? ' [conflicts]' : ''),
      ...(hasChecks ? [rival.check?.state ?? '-'] : []),
      plainLine(rival.message ?? rival.detail ?? '', MESSAGE_CHARS),
    ]);
    const headings = ['NAME', 'KIND', 'OUTCOME', 'TOOK', 'CHANGES', ...(hasChecks ? ['CHECK'] : []), 'MESSAGE'];
    (await import('../table')).printTable(headings, rows);
  },
});
