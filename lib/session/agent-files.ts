import { existsSync, readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { LoggedRequest } from '../protocol/calls';
import type { SessionPaths } from '../protocol/paths';
import { BoundedLog } from '../store/bounded-log';
import { Saver } from '../store/saver';
import { replaceFile } from '../store/write-file';
import { Scope } from '../lifetime/scope';
import type { Agent } from './agent';

// What a crash can cost of a command's output.
const SAVE_SCREEN_MS = 3000;
// Some ten thousand requests.
const REQUEST_LOG_BYTES = 2 * 1024 * 1024;
const LOGGED_TEXT_CHARS = 2000;

/** What is kept of one agent beside the state: the requests that it made and, for a plain command, its screen. */
export class AgentFiles {
  readonly screenSaver: Saver;
  private readonly scope = new Scope();
  private readonly folder: string;
  private readonly screen: string;
  private readonly requests: BoundedLog;
  private savedRevision: number;

  constructor(
    private readonly agent: Agent,
    paths: SessionPaths,
  ) {
    this.folder = join(paths.agents, agent.id);
    this.screen = join(this.folder, 'screen.txt');
    this.requests = new BoundedLog(join(this.folder, 'requests.jsonl'), REQUEST_LOG_BYTES);
    this.screenSaver = new Saver(() => this.saveScreen(), this.scope);
    this.savedRevision = agent.pane.revision;
    this.scope.defer(
      agent.settled.listen(({ request, settlement }) => {
        const text = request.text.slice(0, LOGGED_TEXT_CHARS);
        const entry: LoggedRequest = { at: new Date().toISOString(), kind: request.kind, text, ...settlement };
        this.requests.append(JSON.stringify(entry));
      }),
    );
    if (!this.keepsScreen) return;
    this.scope.defer(agent.pane.output.listen(() => this.screenSaver.schedule(SAVE_SCREEN_MS)));
    this.scope.defer(agent.exited.listen(() => void this.screenSaver.flush()));
  }

  restoreScreen(): void {
    if (!this.keepsScreen || !existsSync(this.screen)) return;
    this.agent.pane.restore(readFileSync(this.screen, 'utf8'));
    this.savedRevision = this.agent.pane.revision;
  }

  loggedRequests(): LoggedRequest[] {
    return this.requests.lines().flatMap((line) => {
      try {
        return JSON.parse(line) as LoggedRequest;
      } catch {
        return []; // Cut short by a crash or a full disk.
      }
    });
  }

  async close(): Promise<void> {
    await this.screenSaver.flush();
    this.scope.close();
  }

  async remove(): Promise<void> {
    this.scope.close();
    await this.screenSaver.flush();
    await rm(this.folder, { recursive: true, force: true });
  }

  // Any other pane starts again by itself, and a shell's scrollback may hold secrets.
  private get keepsScreen(): boolean {
    return !this.agent.adapter.restartsOnUp;
  }

  private async saveScreen(): Promise<void> {
    const { revision } = this.agent.pane;
    if (!this.keepsScreen || revision === this.savedRevision) return;
    await replaceFile(this.screen, await this.agent.pane.snapshot());
    this.savedRevision = revision;
  }
}
