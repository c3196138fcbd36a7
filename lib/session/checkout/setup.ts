// The commands that are run for a checkout: its set-up, its teardown and its check.
import { StringDecoder } from 'node:string_decoder';
import { stripVTControlCharacters } from 'node:util';
import type { Config } from '../../config/types';
import { Refusal } from '../../errors/refusal';
import type { Copies } from '../../git/worktree';
import { portOf } from '../../project/ports';
import { type Project, PROJECT_FILE } from '../../project/project';
import { JobTimeout, runJob } from '../../system/jobs';
import { endTree } from '../../system/process-tree';
import { TREE_VARIABLE } from '../../system/tree-mark';
import { plainText } from '../../text/plain';
import { inheritedEnvironment } from '../launch/environment';
import type { GitAccess } from './access';

// Time for a large install.
const SETUP_TIMEOUT_MS = 15 * 60_000;
// The end of the output is where a failure says why. This much holds the summary of a test run, and suits a prompt.
const KEPT_OUTPUT_CHARS = 12_000;
const QUOTED_OUTPUT_CHARS = 1000;

/** How a repository's worktrees are made ready, and which file says so. */
export interface Recipe extends Omit<Config['worktree'], 'copy'> {
  copies: Copies;
  source: string;
}

/** Where a command runs. */
export interface Site {
  /** The top of a checkout or a worktree. */
  folder: string;
  /** The user's checkout. */
  checkout: string;
  /** What the command leaves running carries this. */
  mark: string;
}

interface Outcome {
  /** Null if it took too long. */
  exitCode: number | null;
  output: string;
}

/** Refuses a project that is not trusted. */
export async function recipeOf(project: Project | null, config: Config): Promise<Recipe> {
  const own = (await project?.settings())?.worktree;
  const { copy, setup, teardown } = own ?? config.worktree;
  const included = (await project?.included()) ?? undefined;
  return { copies: { copy, included }, setup, teardown, source: own ? PROJECT_FILE : 'config.toml' };
}

/** Runs it, and shows its output to the caller. */
export async function runAt(site: Site, command: string[], timeoutMs: number, access: GitAccess): Promise<Outcome> {
  const { caller, signal, progress } = access.work;
  const [file = '', ...args] = command;
  const env = {
    ...inheritedEnvironment(caller.env),
    NSQ_CHECKOUT: site.checkout,
    NSQ_PORT: String(await portOf(access.paths, site.folder)),
    [TREE_VARIABLE]: site.mark,
  };
  const decoders = { stdout: new StringDecoder(), stderr: new StringDecoder() };
  let lastOutput = '';
  const onOutput = (bytes: Buffer, stream: keyof typeof decoders): void => {
    const text = decoders[stream].write(bytes);
    lastOutput = (lastOutput + text).slice(-KEPT_OUTPUT_CHARS);
    progress(text);
  };
  let exitCode: number | null = null;
  try {
    const job = { file, args, cwd: site.folder, env, timeoutMs, signal, onOutput, leavesDaemon: true };
    exitCode = (await runJob(job)).code;
  } catch (error) {
    if (!(error instanceof JobTimeout)) throw error;
  }
  return { exitCode, output: plainText(stripVTControlCharacters(lastOutput).replace(/\r+\n?/g, '\n')).trim() };
}

export const howItFailed = ({ exitCode }: Outcome): string =>
  exitCode === null ? 'took too long' : `failed (${exitCode})`;

export function quotedOutput({ output }: Outcome): string[] {
  return output ? [output.slice(-QUOTED_OUTPUT_CHARS)] : [];
}

/** Ends all that the commands with this mark have started, whether or not that is still in their process group. */
export async function endMarked(mark: string): Promise<void> {
  await endTree({ roots: [], marked: (each) => each === mark });
}

/** Resolves to its failure, or to null. */
export async function trySetup(site: Site, { setup }: Recipe, access: GitAccess): Promise<Outcome | null> {
  const outcome = setup && (await runAt(site, setup, SETUP_TIMEOUT_MS, access));
  return outcome?.exitCode === 0 ? null : outcome;
}

export async function runSetup(site: Site, recipe: Recipe, access: GitAccess): Promise<void> {
  const outcome = await trySetup(site, recipe, access);
  if (!outcome) return;
  throw new Refusal(
    'setup-failed',
    `The set-up command ${howItFailed(outcome)}, so nothing was kept. Fix \`setup\` under [worktree] in ${recipe.source}.`,
    { lines: quotedOutput(outcome) },
  );
}

export async function runTeardown(site: Site, recipe: Recipe, access: GitAccess): Promise<void> {
  const outcome = recipe.teardown && (await runAt(site, recipe.teardown, SETUP_TIMEOUT_MS, access));
  if (!outcome || outcome.exitCode === 0) return;
  const cause = `The teardown command of ${recipe.source} ${howItFailed(outcome)}.`;
  throw new Refusal('teardown-failed', cause, { lines: quotedOutput(outcome) });
}

/** For a worktree that goes whatever happens. It is not cancelled, and its failure stops nothing. */
export async function cleanUp(site: Site, recipe: Recipe, access: GitAccess): Promise<void> {
  const steady = access.withSignal(new AbortController().signal);
  await runTeardown(site, recipe, steady).catch(() => access.work.progress('The teardown command failed.\n'));
  await endMarked(site.mark);
}
