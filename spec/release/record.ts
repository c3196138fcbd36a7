// Plays the script against the release, and writes down all that it says.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Sandbox } from '../support/sandbox';
import { RELEASE_FOLDER, releasedNsq } from './support/builds';
import { type Played, Player } from './support/player';
import { SCRIPT } from './support/script';

/** The release's calls that never succeeded, and its commands and flags that were never typed. */
async function leftOut(session: Played[]): Promise<string[]> {
  const { calls } = await import(join(RELEASE_FOLDER, 'lib/protocol/calls.ts'));
  const { commands, open } = await import(join(RELEASE_FOLDER, 'lib/cli/commands/index.ts'));
  const answered = session
    .flatMap(({ exchanges }) => exchanges)
    .filter(({ received }) => received.at(-1)?.type === 'result')
    .map(({ sent }) => sent[0].name);
  const lines = SCRIPT.flatMap(({ words }) => (words ? [words] : []));
  const untyped = [open, ...commands].flatMap(({ name, flags = {} }) => {
    const own = lines.filter(([first]) => name === '' || first === name);
    if (own.length === 0) return `nsq ${name}`;
    const unused = Object.keys(flags).filter((flag) => !own.flat().includes(`--${flag}`));
    return unused.map((flag) => `nsq ${name} --${flag}`);
  });
  return [...Object.keys(calls).filter((name) => !answered.includes(name)), ...untyped];
}

const nsq = releasedNsq();
const box = new Sandbox();
const session: Played[] = [];
try {
  const player = new Player(box, nsq);
  for (const step of SCRIPT) session.push(await player.record(step));
} finally {
  await box.close();
}
const missing = await leftOut(session);
if (missing.length > 0) throw new Error(`The script leaves out: ${missing.join(', ')}.`);
writeFileSync(join(import.meta.dirname, 'fixtures/session.json'), `${JSON.stringify(session, null, 1)}\n`);
console.log(`Recorded ${session.length} steps.`);
