import { EXIT } from '../../errors/refusal';
import type { Result } from '../../session/calls/types';
import { plainLine } from '../../text/plain';
import { shellWord } from '../../text/shell';
import { currentCaller } from '../caller';
import { callStarting, tryCall } from '../client';
import { defineCommand, jsonFlag } from '../command';
import { print, printJson, warn } from '../output';

export const init = defineCommand({
  name: 'init',
  summary: 'Write a commented nsq.toml at the top of this repository, for the lockfiles that are there',
  examples: [['nsq init && nsq trust', 'Then commit it']],
  async run() {
    const { file, lockfiles } = await (await import('../../session/project/main')).initHere(currentCaller());
    const found =
      lockfiles.length > 0 ? `for ${lockfiles.join(', ')}` : 'with examples only, since no lockfile is there';
    print(`Wrote ${file}, ${found}. Edit it, then run \`nsq trust\`.`);
  },
});

export const trust = defineCommand({
  name: 'trust',
  summary: "Print this repository's nsq.toml, and let nsq use it until it changes; asks nothing",
  examples: [['nsq trust', 'After you have read the file']],
  async run({ paths }) {
    const { file, text } =
      (await tryCall(paths, 'trust', {}))?.result ??
      (await (await import('../../session/project/main')).trustWithoutHost(paths, currentCaller()));
    if (text === null) return print(`${file} has gone, and nsq now does without it.`);
    print(text);
    print(`\nTrusted ${file}, until it changes.`);
  },
});

function stepText({ name, kind, action, command, outdated }: Result<'apply'>[number], dryRun: boolean): string {
  if (outdated) return `${name} still runs its old command. \`nsq restart ${shellWord(name)}\` runs the new one.`;
  if (action === 'none') return `${name} is running already.`;
  const what = command === null ? kind : `service: ${plainLine(command)}`;
  return `${dryRun ? 'Would start' : 'Started'} ${name}${action === 'start' ? ' again' : ''} (${what}).`;
}

export const apply = defineCommand({
  name: 'apply',
  summary: "Start the services and agents that this repository's nsq.toml names, and that are missing",
  flags: { 'dry-run': { type: 'boolean', describe: 'Only say what would be started' }, ...jsonFlag },
  examples: [['nsq apply', 'It removes nothing, so running it twice is safe']],
  async run({ paths, flags: { 'dry-run': dryRun = false, json } }) {
    let steps = (await tryCall(paths, 'apply', { dryRun }))?.result;
    if (!steps) {
      // A file that cannot be used brings no host up.
      steps = await (await import('../../session/project/main')).previewWithoutHost(paths, currentCaller());
      if (!dryRun && steps.length > 0) steps = await callStarting(paths, 'apply', {});
    }
    const failed = steps.filter(({ error }) => error !== null);
    const lines = steps.filter((step) => !failed.includes(step)).map((step) => stepText(step, dryRun));
    if (json) printJson(steps);
    else print(steps.length > 0 ? lines.join('\n') : 'nsq.toml names no service and no agent.');
    for (const { name, error } of failed) warn(`${name} could not start: ${error}`);
    return failed.length > 0 ? EXIT.failed : EXIT.done;
  },
});
