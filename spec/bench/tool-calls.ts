// Prints, in ms, how much longer each tool call of a real CLI takes with nsq's hooks. Usage: tool-calls.ts CLI
// Two copies take turns, one as an agent and one as a plain command, so that both meet the same machine.
import { setTimeout as delay } from 'node:timers/promises';
import { gate } from '../agents/support/subject';
import { CLIS, type RealCli } from '../support/clis';
import { realSandbox } from '../support/real-sandbox';

const WARM_UP_CALLS = 5;
const CALLS = 60;
const PATIENCE_MS = 120_000;
// For one copy to finish drawing before the other's turn.
const REST_MS = 100;
const BARE_ARGS = {
  claude: [],
  codex: ['--no-daemon'],
  opencode1: ['--prompt'],
  opencode2: ['--standalone', '--prompt'],
};

const cli: RealCli = CLIS[process.argv[2]];
const { box, model } = await realSandbox([cli], cli.kind === 'opencode' ? { permission: { bash: 'allow' } } : {});

async function requestTime(prompt: string, index: number): Promise<number> {
  for (const deadline = Date.now() + PATIENCE_MS; !model.requestsFor(prompt)[index]; await delay(10)) {
    if (Date.now() > deadline) throw new Error(`${cli.name} stopped before call ${index}.`);
  }
  return model.requestsFor(prompt)[index].at;
}

/** Gives a function that lets the next call go, and times it until the model is asked again. */
async function start(prompt: string, runArgs: string[]): Promise<(call: number) => Promise<number>> {
  const gates = Array.from({ length: WARM_UP_CALLS + CALLS }, gate);
  model.script(prompt, ...gates.map(({ after }, call) => ({ run: `echo ${call}`, unasked: true, after })));
  await box.run(...runArgs, prompt);
  await requestTime(prompt, 0);
  return async (call) => {
    await delay(REST_MS);
    const released = performance.now();
    gates[call].open();
    return (await requestTime(prompt, call + 1)) - released;
  };
}

try {
  const hooked = await start('Work with hooks', [cli.kind, '--name', 'hooked']);
  const bare = await start('Work without them', ['--', cli.kind, ...BARE_ARGS[cli.name]]);
  const added = [];
  for (let call = 0; call < WARM_UP_CALLS + CALLS; call++) added.push((await hooked(call)) - (await bare(call)));
  const { conversation, notice } = await box.agent('hooked');
  if (conversation === null || notice !== null) throw new Error(`The hooks of ${cli.name} did not run: ${notice}`);
  console.log(JSON.stringify(added.slice(WARM_UP_CALLS)));
} finally {
  await box.close();
}
