import type { Config } from '../config/types';
import { Refusal } from '../errors/refusal';
import type { Terminal } from '../protocol/terminal';
import type { AttachOptions, Workspace } from './workspace';

/** A host with no terminals. The drawing UI takes this file's place. */
export class Views {
  readonly count: number = 0;
  attach: (terminal: Terminal, options: AttachOptions) => void = () => {
    throw new Refusal('This build cannot draw a workspace.');
  };
  detachAll: (message: string) => Promise<void> = () => Promise.resolve();
  isWatched: (agentId: string) => boolean = () => false;
  alert: (alert: { title: string; body: string; bell: boolean; terminal: boolean }) => void = () => undefined;

  constructor(
    readonly workspace: Workspace,
    readonly config: Config,
    readonly log: (error: unknown) => void,
  ) {}
}
