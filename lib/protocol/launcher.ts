import type { Focused, Refused, Released } from './messages';
import type { Size } from './program';

/** The descriptor on which a launcher hands its terminal to a new host. */
export const TERMINAL_FD = 3;

/** Makes `nsq` itself the host, with its options as the next word. A keeper of any earlier version may pass it. */
export const TAKE_OVER_FLAG = '--take-over-as-host';

export interface Attachment {
  size: Size;
  readOnly: boolean;
  /** A name, an id or a prefix of either. */
  focus: string | null;
  /** The id of the agent that this terminal had in focus under the last host. With it, even null, the host reports each move. */
  lastFocus?: string | null;
  /** Under the last host its keys went to something in front of that pane, such as a dialog. */
  wasCovered?: boolean;
}

/** What a new host is told. The caller's environment is the host's own. */
export interface HostOptions {
  home: string;
  session: string;
  cwd: string;
  attachment: Attachment | null;
  /** For a host that takes over: the socket on which the last one has described the session. */
  handoverFd?: number;
}

/** Over the IPC channel. `taken` means that another host has the session. */
export type ToLauncher = { type: 'listening' } | { type: 'taken' } | { type: 'pong' } | Focused | Released | Refused;
export type FromLauncher = { type: 'resize'; size: Size } | { type: 'ping' };
