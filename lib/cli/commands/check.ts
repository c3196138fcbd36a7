import { EXIT } from '../../errors/refusal';
import { call } from '../client';
import { defineCommand, jsonFlag } from '../command';
import { print, printJson } from '../output';

export const check = defineCommand({
  name: 'check',
  positionals: '<agent>',
  summary: "Run the check of nsq.toml in an agent's folder; exits 0 if it passes, else 1",
  flags: {
    send: { type: 'boolean', describe: 'Queue a failure for the agent: the one that its row shows, or else a new one' },
    ...jsonFlag,
  },
  examples: [
    ['nsq check api', 'Its row shows the result until the files change'],
    ['nsq check api --send', 'Have it fix what fails'],
  ],
  async run({ paths, words: [agent = ''], flags: { send, json } }) {
    // A failure that only a merge shows would not come again in the agent's own folder.
    const last = send ? await call(paths, 'lastCheck', { agent }) : null;
    const { message, ...report } =
      last?.current && !last.passed ? { ...last, message: '' } : await call(paths, 'check', { agent });
    const sent = send && !report.passed ? await call(paths, 'sendCheck', { agent }) : null;
    if (json) printJson(report);
    else print([message, sent?.message].filter(Boolean).join('\n'));
    return report.passed ? EXIT.done : EXIT.failed;
  },
});
