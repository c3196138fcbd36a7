import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Refusal } from '../errors/refusal';
import type { Environment } from '../protocol/program';
import { JobTimeout, NOT_FOUND, runJob } from '../system/jobs';
import { plainLine, plainText } from '../text/plain';
import { type RawName, rawNamesIn } from './files';

// Time for a hook that runs a test suite, or for a checkout that downloads large files.
const TIMEOUT_MS = 15 * 60_000;
// The end of what git says has the cause.
const COMPLAINT_LENGTH = 2000;
// Set when nsq is called from a git hook, these would point every command at that hook's repository.
const REPOSITORY_VARIABLES = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|OBJECT_DIRECTORY|NAMESPACE)$/;
// These change what a pathspec means, and nsq says that itself.
const PATHSPEC_VARIABLES = /^GIT_\w+_PATHSPECS$/;

interface GitOptions {
  /** Ends the command that runs, and keeps later ones from starting. */
  signal?: AbortSignal;
  /** Where temporary indexes and objects go. It is made when needed. */
  scratch?: string;
  timeoutMs?: number;
  /** A turn waits for it, so it keeps the usual priority. */
  urgent?: boolean;
}

/** What holds for one folder only, so `at` drops it. */
interface Overrides {
  variables: Environment;
  config: [key: string, value: string][];
  input?: string | Uint8Array;
}

export interface GitResult {
  code: number;
  stdout: Buffer;
  stderr: Buffer;
}

/** The real git, in one folder. */
export class Git {
  constructor(
    readonly folder: string,
    private readonly env: Environment,
    private readonly options: GitOptions = {},
    private readonly overrides: Overrides = { variables: {}, config: [] },
  ) {}

  at(folder: string): Git {
    return new Git(folder, this.env, this.options);
  }

  /** Unlike `at`, it keeps the variables and the config. */
  movedTo(folder: string): Git {
    return new Git(folder, this.env, this.options, this.overrides);
  }

  with(variables: Environment): Git {
    return this.overriding({ variables: { ...this.overrides.variables, ...variables } });
  }

  /** With settings that beat those of every config file. */
  configured(config: Record<string, string>): Git {
    return this.overriding({ config: [...this.overrides.config, ...Object.entries(config)] });
  }

  withInput(input: string | Uint8Array): Git {
    return this.overriding({ input });
  }

  /** A shorter limit that it has already stays. */
  limitedTo(limitMs: number): Git {
    const timeoutMs = Math.min(limitMs, this.options.timeoutMs ?? Infinity);
    return new Git(this.folder, this.env, { ...this.options, timeoutMs }, this.overrides);
  }

  /** For cleaning up after a cancel, and for steps that must not stop half way. */
  uncancellable(): Git {
    return new Git(this.folder, this.env, { ...this.options, signal: undefined }, this.overrides);
  }

  /** Runs `work` with an empty folder, which is removed afterwards. */
  async inScratchFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
    const parent = this.options.scratch ?? tmpdir();
    await mkdir(parent, { recursive: true, mode: 0o700 });
    const folder = await mkdtemp(join(parent, 'git-'));
    try {
      return await work(folder);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }

  /** Resolves whatever git's exit code is. */
  async run(args: string[]): Promise<GitResult> {
    const { signal, timeoutMs = TIMEOUT_MS } = this.options;
    const result = await runJob({
      file: 'git',
      args: ['-C', this.folder, ...args],
      cwd: '/',
      env: this.environment(),
      input: this.overrides.input,
      timeoutMs,
      signal,
      lowPriority: !this.options.urgent,
      // Such as gpg-agent, a credential cache or git's own clean-up.
      leavesDaemon: true,
    }).catch((error: unknown) => {
      if (!(error instanceof JobTimeout)) throw error;
      const late = `git ${args[0]} did not end within ${timeoutMs / 1000} seconds in ${plainLine(this.folder)}.`;
      throw new Refusal('git-timed-out', `${late} Run it there yourself to see what it waits for.`);
    });
    if (result.code === NOT_FOUND) throw new Refusal('git-missing', 'git was not found on PATH. Install it.');
    return result;
  }

  attempt(...args: string[]): Promise<GitResult> {
    return this.run(args);
  }

  /** Its output, or a refusal in git's own words. */
  async bytes(...args: string[]): Promise<Buffer> {
    const result = await this.run(args);
    if (result.code !== 0) throw gitFailure(args, result);
    return result.stdout;
  }

  async text(...args: string[]): Promise<string> {
    return (await this.bytes(...args)).toString();
  }

  async line(...args: string[]): Promise<string> {
    return (await this.text(...args)).replace(/\n$/, '');
  }

  /** The output of a command that was given `-z`. */
  async list(...args: string[]): Promise<string[]> {
    return (await this.text(...args)).split('\0').filter(Boolean);
  }

  /** The same, for names of files. */
  async names(...args: string[]): Promise<RawName[]> {
    return rawNamesIn(await this.bytes(...args));
  }

  /** The lines of output that holds no file names. */
  async lines(...args: string[]): Promise<string[]> {
    return (await this.text(...args)).split('\n').filter(Boolean);
  }

  /** Null where git says no. */
  async ask(...args: string[]): Promise<string | null> {
    const { code, stdout } = await this.run(args);
    return code === 0 ? stdout.toString().replace(/\n$/, '') : null;
  }

  commitOf(revision: string): Promise<string | null> {
    return this.ask('rev-parse', '--quiet', '--verify', '--end-of-options', `${revision}^{commit}`);
  }

  async isAncestor(commit: string, of: string): Promise<boolean> {
    return commit === of || (await this.ask('merge-base', '--is-ancestor', commit, of)) !== null;
  }

  /** How many commits lead to `tip`, less those that lead to any of the others. */
  async countCommits(tip: string, ...less: string[]): Promise<number> {
    return Number(await this.line('rev-list', '--count', tip, '--not', ...less, '--'));
  }

  /** Where git keeps one of its own files for this checkout. */
  ownPath(name: string): Promise<string> {
    return this.line('rev-parse', '--path-format=absolute', '--git-path', name);
  }

  async isOn(setting: string): Promise<boolean> {
    return (await this.ask('config', '--type=bool', setting)) === 'true';
  }

  /** Null on a detached HEAD. */
  async branch(): Promise<string | null> {
    return (await this.ask('symbolic-ref', '--quiet', 'HEAD'))?.replace(/^refs\/heads\//, '') ?? null;
  }

  private overriding(changes: Partial<Overrides>): Git {
    return new Git(this.folder, this.env, this.options, { ...this.overrides, ...changes });
  }

  private environment(): Environment {
    const inherited = Object.entries(this.env).filter(
      ([name]) => !REPOSITORY_VARIABLES.test(name) && !PATHSPEC_VARIABLES.test(name),
    );
    const env: Environment = {
      ...Object.fromEntries(inherited),
      // Optional locks would make an agent's own git command fail now and then.
      GIT_OPTIONAL_LOCKS: '0',
      GIT_TERMINAL_PROMPT: '0',
      ...this.overrides.variables,
    };
    // Unlike `-c`, these variables take a key with "=" in it. They go after any that the user has set.
    for (const [key, value] of this.overrides.config) {
      const index = Number(env.GIT_CONFIG_COUNT) || 0;
      env[`GIT_CONFIG_KEY_${index}`] = key;
      env[`GIT_CONFIG_VALUE_${index}`] = value;
      env.GIT_CONFIG_COUNT = String(index + 1);
    }
    return env;
  }
}

/** The end of a program's output, as text to show. */
export function lastWords(output: Buffer): string {
  return plainText(output.toString().trim().slice(-COMPLAINT_LENGTH));
}

export function complaint({ code, stdout, stderr }: GitResult): string {
  return lastWords(stderr) || lastWords(stdout) || `It exited with ${code} and printed nothing, as a failing hook may.`;
}

export function gitFailure([command]: string[], result: GitResult): Refusal {
  return new Refusal('git-failed', `git ${command} failed: ${complaint(result)}`);
}
