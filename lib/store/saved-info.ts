import type { AgentInfo } from '../protocol/agent-info';
import type { SavedAgent } from './state';

// Enough for the inbox to show, and small enough to go in every event.
const LAST_MESSAGE_CHARS = 2000;

/** Its deadline, if that has not passed. */
export function liveDeadline({ dangerousUntil }: SavedAgent): string | null {
  return dangerousUntil !== null && Date.parse(dangerousUntil) > Date.now() ? dangerousUntil : null;
}

/** What can be said of an agent with no process. */
export function savedInfo(saved: SavedAgent): AgentInfo {
  const { id, name, kind, since, cwd, conversation, unread, lastMessage, worktree } = saved;
  const dangerousUntil = liveDeadline(saved);
  return {
    id,
    name,
    kind,
    status: 'stopped',
    detail: null,
    since,
    requests: [],
    cwd,
    pid: null,
    exitCode: null,
    conversation,
    dangerous: saved.dangerous || dangerousUntil !== null || (saved.bypassed && !saved.dangerousRevoked),
    dangerousUntil,
    restartNeeded: false,
    heard: true,
    notice: null,
    guest: null,
    unread,
    lastMessage:
      lastMessage && lastMessage.length > LAST_MESSAGE_CHARS
        ? `${lastMessage.slice(0, LAST_MESSAGE_CHARS)}…`
        : lastMessage,
    queued: saved.queue.length,
    queueHeld: saved.queueHeld,
    repository: worktree?.checkout ?? null,
    branch: worktree?.branch ?? null,
    worktree: worktree?.path ?? null,
    changes: null,
    collisions: [],
  };
}
