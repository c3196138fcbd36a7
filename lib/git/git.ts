import { setPriority } from 'node:os';
import { codeOf, Refusal } from '../errors/refusal';
import type { Environment } from '../protocol/program';
import { plainText } from '../text/plain';

const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;
// Typing and the agents come first.
const NICENESS = 10;
// Set when nsq is called from a git hook, these would point every command at that hook's repository.
const REPOSITORY_VARIABLES = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|OBJECT_DIRECTORY|NAMESPACE)$/;

interface GitResult {
  code: number;
  stdout: string;
  stderr: string;
}

/** The real git, in one folder. */
export class Git {
  constructor(
    readonly folder: string,
    private readonly env: Environment,
    private readonly ownVariables: Environment = {},
  ) {}

  at(folder: string): Git {
    return new Git(folder, this.env);
  }

  with(variables: Environment): Git {
    return new Git(this.folder, this.env, { ...this.ownVariables, ...variables });
  }

  attempt(...args: string[]): Promise<GitResult> {
    const inherited = Object.entries(this.env).filter(([name]) => !REPOSITORY_VARIABLES.test(name));
    // Optional locks would make an agent's own git command fail now and then.
    const env = {
      ...Object.fromEntries(inherited),
      GIT_OPTIONAL_LOCKS: '0',
      GIT_TERMINAL_PROMPT: '0',
      ...this.ownVariables,
    };
    const { execFile } = process.getBuiltinModule('node:child_process');
    return new Promise((resolve, reject) => {
      const options = { env, maxBuffer: MAX_OUTPUT_BYTES };
      const child = execFile('git', ['-C', this.folder, ...args], options, (error, stdout, stderr) => {
        if (!error || typeof error.code === 'number') resolve({ code: Number(error?.code ?? 0), stdout, stderr });
        else if (codeOf(error) === 'ENOENT')
          reject(new Refusal('git-failed', 'git was not found on PATH. Install it.'));
        else
          reject(
            new Refusal('git-failed', `git ${args[0]} failed: ${error.message}. Run it yourself in ${this.folder}.`),
          );
      });
      child.stdin?.end();
      try {
        if (child.pid) setPriority(child.pid, NICENESS);
      } catch {
        // It has ended already.
      }
    });
  }

  /** Its output, or a refusal in git's own words. */
  async text(...args: string[]): Promise<string> {
    const result = await this.attempt(...args);
    if (result.code !== 0) throw new Refusal('git-failed', `git ${args[0]} failed: ${complaint(result)}`);
    return result.stdout;
  }

  async line(...args: string[]): Promise<string> {
    return (await this.text(...args)).replace(/\n$/, '');
  }

  /** The output of a command that was given `-z`. */
  async list(...args: string[]): Promise<string[]> {
    return (await this.text(...args)).split('\0').filter(Boolean);
  }

  /** Null where git says no. */
  async ask(...args: string[]): Promise<string | null> {
    const { code, stdout } = await this.attempt(...args);
    return code === 0 ? stdout.replace(/\n$/, '') : null;
  }

  commitOf(revision: string): Promise<string | null> {
    return this.ask('rev-parse', '--quiet', '--verify', '--end-of-options', `${revision}^{commit}`);
  }

  /** Null on a detached HEAD. */
  async branch(): Promise<string | null> {
    return (await this.ask('symbolic-ref', '--quiet', 'HEAD'))?.replace(/^refs\/heads\//, '') ?? null;
  }
}

export function complaint({ stdout, stderr }: GitResult): string {
  return plainText((stderr.trim() || stdout.trim()).slice(-2000));
}
