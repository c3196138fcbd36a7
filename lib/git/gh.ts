import * as z from 'zod/mini';
import { Refusal } from '../errors/refusal';
import type { Environment } from '../protocol/program';
import { JobTimeout, NOT_FOUND, runJob } from '../system/jobs';
import { complaint } from './git';

// A few requests over a slow network.
const TIMEOUT_MS = 45_000;
const NEEDS_LOGIN = 4;
// These would colour or wrap what gh prints, or point its git at another repository.
const DROPPED_VARIABLES = /^(GH_FORCE_TTY|CLICOLOR_FORCE|GH_DEBUG|DEBUG|GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE))$/;
const UNATTENDED = { GH_PROMPT_DISABLED: '1', GH_NO_UPDATE_NOTIFIER: '1', GIT_TERMINAL_PROMPT: '0' };

/** The user's GitHub CLI, in one folder. */
export class Gh {
  constructor(
    private readonly folder: string,
    private readonly env: Environment,
    private readonly signal: AbortSignal,
  ) {}

  /** Its output, or a refusal in its own words. */
  async text(args: string[], input?: string): Promise<string> {
    const inherited = Object.entries(this.env).filter(([name]) => !DROPPED_VARIABLES.test(name));
    const result = await runJob({
      file: 'gh',
      args,
      cwd: this.folder,
      env: { ...Object.fromEntries(inherited), ...UNATTENDED },
      input,
      timeoutMs: TIMEOUT_MS,
      signal: this.signal,
      lowPriority: true,
    }).catch((error: unknown) => {
      throw error instanceof JobTimeout ? new Refusal('gh-failed', `${error.message}. Check the network.`) : error;
    });
    if (result.code === 0) return result.stdout.toString();
    if (result.code === NOT_FOUND) throw new Refusal('gh-missing', 'gh was not found on PATH. Install the GitHub CLI.');
    const said = complaint(result);
    if (result.code === NEEDS_LOGIN || said.includes('HTTP 401')) {
      throw new Refusal('gh-needs-login', 'gh is not logged in, or its token was refused.');
    }
    throw new Refusal('gh-failed', `gh said: ${said}`);
  }

  async json<T>(args: string[], schema: z.ZodMiniType<T>): Promise<T> {
    const text = await this.text(args);
    try {
      return z.parse(schema, JSON.parse(text));
    } catch {
      throw new Refusal('gh-failed', `gh ${args.slice(0, 2).join(' ')} printed what nsq cannot read. Update gh.`);
    }
  }
}
