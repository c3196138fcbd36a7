import { StringDecoder } from 'node:string_decoder';
import { stripVTControlCharacters } from 'node:util';
import { Refusal } from '../../errors/refusal';
import type { Program } from '../../protocol/program';
import { JobTimeout, runJob } from '../../system/jobs';
import { endTree } from '../../system/process-tree';
import { TREE_VARIABLE } from '../../system/tree-mark';
import { plainText } from '../../text/plain';
import type { Work } from '../services';

// Time for a large install.
const SETUP_TIMEOUT_MS = 15 * 60_000;
// The end of the output is where a failure says why.
const QUOTED_OUTPUT_CHARS = 1000;

function failure(cause: string, output: string): Refusal {
  const quoted = plainText(stripVTControlCharacters(output)).trim();
  return new Refusal(
    'setup-failed',
    `The set-up command ${cause}, so nothing was kept. Fix \`setup\` under [worktree] in config.toml.`,
    { lines: quoted ? [quoted] : [] },
  );
}

/** Ends all that a set-up command has started, whether or not that is still in its process group. */
export async function endSetup(mark: string): Promise<void> {
  await endTree({ roots: [], marked: (each) => each === mark });
}

/** Runs a worktree's set-up command, and shows its output. What it leaves running carries `mark`, and lasts with the agent. */
export async function runSetup(program: Program, mark: string, { signal, progress }: Work): Promise<void> {
  const decoders = { stdout: new StringDecoder(), stderr: new StringDecoder() };
  let lastOutput = '';
  const onOutput = (bytes: Buffer, stream: keyof typeof decoders): void => {
    const text = decoders[stream].write(bytes);
    lastOutput = (lastOutput + text).slice(-QUOTED_OUTPUT_CHARS);
    progress(text);
  };
  const env = { ...program.env, [TREE_VARIABLE]: mark };
  try {
    const { code } = await runJob({
      ...program,
      env,
      timeoutMs: SETUP_TIMEOUT_MS,
      signal,
      onOutput,
      leavesDaemon: true,
    });
    if (code !== 0) throw failure(`failed (${code})`, lastOutput);
  } catch (error) {
    throw error instanceof JobTimeout ? failure('took too long', lastOutput) : error;
  }
}
