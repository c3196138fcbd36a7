import type { PaneView } from '../../panes/pane-view';
import { widthOf } from '../../panes/width';
import type { AgentInfo } from '../../protocol/agent-info';
import { limitText, overBudgetText } from '../../protocol/limit-text';
import type { Request } from '../../status/types';
import { counted } from '../../text/count';
import { plainLine } from '../../text/plain';
import { age, statusLook, taskOf } from '../chrome/agent-text';
import { type Line, line, paragraph, spread } from '../chrome/spans';
import type { Role } from '../chrome/theme';

const MAX_SUMMARY_LENGTH = 300;
const NAME_COLS = { least: 10, most: 20, share: 0.25 };
// Enough for the end of a test run.
const OUTPUT_LINES = 200;

/** A request, or with none an agent whose turn ended unseen. */
export interface InboxItem {
  key: string;
  agent: AgentInfo;
  request: Request | null;
  since: string;
}

/** Its last turn or its process did not end as it should. */
export function wentWrong({ status, exitCode, turn }: AgentInfo): boolean {
  return status === 'failed' || Boolean(exitCode) || turn?.outcome === 'cut-off' || turn?.outcome === 'failed';
}

/** Requests, then failures, then the rest of the unread, each oldest first. */
export function inboxItems(agents: readonly AgentInfo[]): InboxItem[] {
  const oldestFirst = (items: InboxItem[]): InboxItem[] =>
    items.sort((one, other) => one.since.localeCompare(other.since));
  const requests = agents.flatMap((agent) =>
    agent.requests.map((request) => ({ key: request.id, agent, request, since: request.since })),
  );
  const unread = agents
    .filter((agent) => agent.unread && agent.requests.length === 0)
    .map((agent) => ({ key: agent.id, agent, request: null, since: agent.since }));
  const failures = unread.filter(({ agent }) => wentWrong(agent) || agent.overBudget);
  return [requests, failures, unread.filter((item) => !failures.includes(item))].flatMap(oldestFirst);
}

/** The width of the list's column of names. */
export function nameColumn(items: readonly InboxItem[], width: number): number {
  const longest = Math.max(...items.map(({ agent }) => widthOf(agent.name)));
  return Math.max(NAME_COLS.least, Math.min(longest, NAME_COLS.most, Math.floor(width * NAME_COLS.share)));
}

export function itemLine(
  { agent, request, since }: InboxItem,
  selected: boolean,
  { width, nameCols }: { width: number; nameCols: number },
  now: number,
): Line {
  const { glyph, word, role } = statusLook(agent);
  // After a failure, the last message is that of an earlier turn.
  const about = agent.detail ?? (wentWrong(agent) ? null : agent.lastMessage) ?? taskOf(agent);
  const summary = plainLine(request?.text ?? (about ? `${word}: ${about}` : word), MAX_SUMMARY_LENGTH);
  const spans = spread(
    [
      [selected ? '▌' : ' ', 'key'],
      [`${glyph} `, role],
      ...spread([[agent.name, 'strong']], [], nameCols),
      ['  '],
      [summary, request ? 'attention' : 'muted'],
    ],
    [[age(since, now), 'muted']],
    width,
  );
  return { spans, selected };
}

function diffRole(text: string): Role {
  if (/^(\+\+\+ |--- |diff |index )/.test(text)) return 'strong';
  return text.startsWith('+') ? 'good' : text.startsWith('-') ? 'bad' : text.startsWith('@@') ? 'accent' : 'plain';
}

/** A plain command leaves no message, and a CLI that has crashed has its last words in its pane. */
export function showsOutput({ agent, request }: InboxItem): boolean {
  return !request && (!agent.cli || Boolean(agent.exitCode));
}

/** What it was asked, how that ended, and what it has changed. */
function outcomeBody(agent: AgentInfo, output: string | null, width: number): Line[] {
  const { turn, detail, changes, worktree, branch } = agent;
  const asked = turn?.prompt ? paragraph(`› ${plainLine(turn.prompt, MAX_SUMMARY_LENGTH)}`, width, 'muted') : [];
  // After a failure, the last message is that of an earlier turn.
  const message = wentWrong(agent) ? null : agent.lastMessage;
  const said = output === null ? (message ?? (detail ? null : 'It left no message.')) : output || 'It printed nothing.';
  const changed = changes?.files && `${counted(changes.files, 'file')} changed, +${changes.added} -${changes.removed}`;
  const parts = [
    asked,
    detail ? paragraph(detail, width, wentWrong(agent) ? 'bad' : 'muted') : [],
    [limitText(agent), overBudgetText(agent)].flatMap((text) => (text ? paragraph(text, width, 'attention') : [])),
    said ? paragraph(said, width) : [],
    changed ? paragraph(worktree ? `${changed}, on ${branch}` : changed, width, 'accent') : [],
  ];
  return parts.filter((part) => part.length > 0).flatMap((part, index) => (index > 0 ? [line(), ...part] : part));
}

/** All that there is to read about an item. */
export function itemBody(item: InboxItem, pane: PaneView | undefined, width: number): Line[] {
  const { agent, request } = item;
  if (!request) return outcomeBody(agent, showsOutput(item) ? (pane?.text(OUTPUT_LINES) ?? '') : null, width);
  const body = request.body
    .replace(/\n$/, '')
    .split(/\r?\n/)
    .flatMap((text) =>
      paragraph(
        text,
        width,
        request.format === 'diff'
          ? diffRole(text)
          : request.kind === 'plan' && text.startsWith('#')
            ? 'strong'
            : 'plain',
      ),
    );
  return request.body === request.text ? body : [...paragraph(request.text, width, 'strong'), line(), ...body];
}
