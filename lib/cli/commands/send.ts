import { Refusal } from '../../errors/refusal';
import { LIMITS } from '../../protocol/limits';
import { call } from '../client';
import { agentList, defineCommand } from '../command';
import { print } from '../output';

async function readInput(): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    if ((bytes += chunk.length) > LIMITS.promptBytes) {
      throw new Refusal(
        'too-large',
        `The prompt is over the limit of ${LIMITS.promptBytes} bytes. Put it in a file, and name that.`,
      );
    }
  }
  return Buffer.concat(chunks)
    .toString()
    .replace(/^\ufeff/, '');
}

/** No host is left to say how far the prompt got. */
function explainLostHost(error: unknown): never {
  if (!(error instanceof Refusal) || error.code !== 'host-lost') throw error;
  const doubt = 'If the prompt had been typed, it has arrived or is held in the queue: look before you send it again.';
  throw new Refusal(error.code, `${error.message} ${doubt}`);
}

export const send = defineCommand({
  name: 'send',
  positionals: '<agents> <text>',
  summary: 'Submit a prompt once the CLI is ready; - reads it from standard input',
  flags: {
    'when-done': { type: 'boolean', describe: 'Queue it, to be sent when the turn has finished' },
    force: {
      type: 'boolean',
      alias: 'f',
      describe: 'Clear a draft in the input box, or send to a CLI from the config that reports nothing',
    },
  },
  examples: [
    ['nsq send api "add a test for that"', 'One agent'],
    ['nsq send api,web --when-done "now commit"', 'Two, each after its turn'],
    ['git diff | nsq send reviewer -', 'From a pipe'],
  ],
  async run({ paths, words: [agents, given = ''], flags }) {
    const whenDone = flags['when-done'];
    const text = given === '-' ? await readInput() : given;
    const order = { agents: agentList(agents), text, force: flags.force, whenDone };
    const { message } = await call(paths, 'send', order).catch(explainLostHost);
    // Silent otherwise, so that `nsq send ... && nsq wait ... && nsq last ...` prints little but the answer.
    if (whenDone) print(message);
  },
});
