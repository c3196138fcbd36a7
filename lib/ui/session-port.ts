import type { Release } from '../lifetime/scope';
import type { Listenable } from '../lifetime/signal';
import type { Appearance } from '../panes/colours';
import type { TabView } from '../panes/layout/layout';
import type { Pane } from '../panes/pane';
import type { TiledPanesView } from '../panes/tiled-panes';
import type { AgentInfo } from '../protocol/agent-info';
import type { Call } from '../session/calls/types';
import type { Caller, Size } from '../protocol/program';
import type { TimelineEntry } from '../protocol/timeline';

/** What has happened in the session, and when the user last looked. */
interface TimelinePort {
  readonly grew: Listenable<TimelineEntry>;
  readonly lastLookedMs: number;
  entries(): TimelineEntry[];
  /** True if the user has been away until now. */
  userIsHere(how: 'key' | 'attached'): boolean;
  markRead(): void;
}

/** What the prompt editor remembers. It belongs to the session, so that a dropped connection loses no draft. */
interface PromptsPort {
  readonly history: readonly string[];
  draft(owner: string): string;
  keepDraft(owner: string, text: string): void;
}

/**
 * The session as the UI sees it. Agents and layout change only through calls. Keys, pastes and the mouse go straight
 * to a pane, for speed, and what a terminal itself decides, its size, colours and focus, has a method here.
 */
export interface SessionPort {
  readonly name: string;
  readonly panes: TiledPanesView;
  readonly timeline: TimelinePort;
  readonly prompts: PromptsPort;
  /** An agent came, went or changed, or the warning did. Output does not count. */
  readonly changed: Listenable;
  /** In the order they were added. An unchanged agent keeps its object. */
  agents(): readonly AgentInfo[];
  /** For the status line: saving fails, the state was repaired. */
  warning(): string | null;
  /** The other sessions in which agents wait for the user. */
  waitingElsewhere(): readonly { session: string; count: number }[];
  /** The terminal last used types to this pane, so its tab is the active one. */
  showPane(id: string): void;
  /** The room that each tab has, or else `area`. If more sizes may follow, programs are told only once it has `settled`. */
  setPaneArea(area: Size, when: 'now' | 'settled', areaOf: (tab: TabView) => Size | undefined): void;
  setPaneColours(appearance: Appearance): void;
  /** No program is told a new size until the release. */
  holdPaneSizes(): Release;
  /** A pane that is no part of the session. The caller owns it. */
  newPopupPane(size: Size): Pane;
}

export interface AttachOptions {
  caller: Caller;
  /** Calls the host on behalf of this terminal. */
  call: Call;
  readOnly: boolean;
  /** The id of the agent to focus. */
  focus: string | null;
  /** `isCovered` says that keys go to something in front of its pane, such as a dialog. */
  focused?(agentId: string | null, isCovered: boolean): void;
  /** It has come back by itself from the last host, so nobody need be looking. */
  isReturning?: boolean;
  /** What `focused` last said under that host. */
  wasCovered?: boolean;
  /** False under `--foreground`: leaving asks first, then calls `down`. */
  canDetach: boolean;
  /** The session had no pane, so it has just been given a shell. */
  wasEmpty?: boolean;
}
