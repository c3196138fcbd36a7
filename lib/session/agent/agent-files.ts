import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { SessionPaths } from '../../protocol/paths';
import type { Agent } from './agent';
import { RequestLog } from './request-log';
import { ScreenFile } from './screen-file';

/** What is kept of one agent beside the state, in a folder of its own. */
export class AgentFiles {
  readonly requests: RequestLog;
  /** Only a plain command's. Any other pane starts again by itself, and a shell's scrollback may hold secrets. */
  readonly screen: ScreenFile | null;
  readonly folder: string;

  constructor(agent: Agent, paths: SessionPaths) {
    this.folder = join(paths.agents, agent.id);
    this.requests = new RequestLog(agent, this.folder);
    this.screen = agent.adapter.restartsOnUp ? null : new ScreenFile(agent.pane, this.folder);
  }

  async remove(): Promise<void> {
    await this.screen?.close('dropped');
    await rm(this.folder, { recursive: true, force: true });
  }
}
