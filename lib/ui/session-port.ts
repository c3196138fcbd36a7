import type { Listenable } from '../lifetime/signal';
import type { TiledPanes } from '../panes/tiled-panes';
import type { AgentInfo, CliKind } from '../protocol/agent-info';
import type { Call } from '../protocol/calls';
import type { Caller } from '../protocol/program';

/** The session as the UI sees it. The UI changes agents and layout only through calls. */
export interface SessionPort {
  readonly name: string;
  readonly panes: TiledPanes;
  /** An agent came, went or changed, or the warning did. Output does not count. */
  readonly changed: Listenable;
  /** In the order they were added. An unchanged agent keeps its object. */
  agents(): readonly AgentInfo[];
  /** For the status line: saving fails, the state was repaired. */
  warning(): string | null;
  clis(caller: Caller): { kind: CliKind; title: string; installed: boolean }[];
}

export interface AttachOptions {
  caller: Caller;
  /** Calls the host on behalf of this terminal. */
  call: Call;
  readOnly: boolean;
  /** The id of the agent to focus. */
  focus: string | null;
  /** False under `--foreground`: leaving asks first, then calls `down`. */
  canDetach: boolean;
}
