import { basename } from 'node:path';
import type { AgentInfo } from '../../protocol/agent-info';
import type { Size } from '../../protocol/program';
import { plainLine } from '../../text/plain';
import { age, dangerText, needsYou, needsYouText, repositoryName, statusLook } from './agent-text';
import { alarmingCollisions, briefLanding, isWorkInTrouble, landingRows } from './landing-text';
import { type Line, line, type Span, spansWidth, spread, wrap } from './spans';
import type { Role } from './theme';

// More than the widest sidebar shows of one text.
const MAX_DETAIL_LENGTH = 2000;

/** How much each agent but the selected one shows. The sidebar takes the first that fits. */
const DENSITIES = [
  { gap: true, shows: 'all', detailRows: 4 },
  { gap: false, shows: 'all', detailRows: 3 },
  { gap: false, shows: 'status', detailRows: 2 },
  { gap: false, shows: 'one line', detailRows: 2 },
] as const;
const SELECTED_DETAIL_ROWS = 8;
const COLLISIONS_NAMED = 2;

export interface SidebarRow {
  line: Line;
  agent: AgentInfo | null;
  /** On the last row of a request's text, if none of it is cut. */
  endsWholeRequest?: boolean;
}

interface SidebarInput {
  agents: readonly AgentInfo[];
  selected: string | null;
  /** Keys act on the selected agent. */
  active: boolean;
  size: Size;
  now: number;
}

function cut(text: string, width: number, maxRows: number): { rows: string[]; whole: boolean } {
  const rows = wrap(plainLine(text, MAX_DETAIL_LENGTH), width).map((row) => row.trimEnd());
  if (rows.length <= maxRows) return { rows, whole: true };
  // Too wide by itself, so that it is drawn with an ellipsis.
  const rest = rows.slice(maxRows - 1, maxRows + 1).join(' ');
  return { rows: [...rows.slice(0, maxRows - 1), rest.padEnd(width + 1)], whole: false };
}

type Note = [text: string | false | null, role: Role];

/** Those that conflict, or may, come first. */
function collisionNotes(agent: AgentInfo): Note[] {
  const alarming = alarmingCollisions(agent);
  const all = [...new Set([...alarming, ...agent.collisions])];
  const named = all.slice(0, COLLISIONS_NAMED).map(({ file, agent: other, conflicts }): Note => {
    if (conflicts) return [`conflicts with ${other} in ${basename(file)}`, 'bad'];
    return [`${other} also changed ${basename(file)}`, conflicts === false ? 'muted' : 'bad'];
  });
  const more = all.length - named.length;
  return [...named, [more > 0 && `+${more} more in common`, alarming.length > named.length ? 'bad' : 'muted']];
}

/** What else there is to know, a sentence each. */
function notes(agent: AgentInfo, now: number): [text: string, role: Role][] {
  const running = agent.pid !== null;
  const all: Note[] = [
    [agent.requests.length > 1 && `+${agent.requests.length - 1} more in the inbox`, 'attention'],
    [dangerText(agent, now), 'danger'],
    [agent.restartNeeded && 'restart to apply', 'attention'],
    ...collisionNotes(agent),
    [
      agent.queued > 0 && `${agent.queued} queued${agent.queueHeld ? ', held' : ''}`,
      agent.queueHeld ? 'attention' : 'muted',
    ],
    [agent.notice, 'attention'],
    [running && !agent.heard && 'not heard from yet', 'muted'],
    [agent.guest !== null && !agent.cli && `${agent.guest}: not resumable`, 'muted'],
  ];
  return all.filter((note): note is [string, Role] => typeof note[0] === 'string');
}

function branchSpans({ branch, changes }: AgentInfo, width: number): Span[][] {
  const counts: Span[] = changes?.files
    ? [
        [`+${changes.added}`, 'good'],
        [` -${changes.removed}`, 'bad'],
      ]
    : [];
  return branch === null && counts.length === 0 ? [] : [spread([[branch ?? '', 'muted']], counts, width)];
}

/** Stands for the notes that there is no room for. */
function markOf(agent: AgentInfo, shows: (typeof DENSITIES)[number]['shows']): string {
  if (shows === 'all') return '';
  const dangerous = agent.dangerous || agent.dangerousUntil !== null;
  if (dangerous && shows === 'status') return 'danger ';
  return dangerous || isWorkInTrouble(agent) ? '! ' : '';
}

/** What follows the name on a row of one line: as much as fits. At rest, the glyph can stand for the status. */
function lineEnd(agent: AgentInfo, status: Span, landing: Span | null, room: number): Span[] {
  const atRest = agent.status === 'idle' || agent.status === 'finished';
  if (landing && spansWidth([landing, [' '], status]) <= room) return [landing, [' '], status];
  return landing && atRest && spansWidth([landing]) <= room ? [landing] : [status];
}

function agentRows(
  agent: AgentInfo,
  number: string,
  density: (typeof DENSITIES)[number],
  input: SidebarInput,
): SidebarRow[] {
  const { glyph, word, role } = statusLook(agent);
  const selected = agent.id === input.selected;
  const width = input.size.cols - 2;
  const indent: Span = [' '.repeat(number.length + 1)];
  const inner = width - number.length - 1;
  const row = (spans: Span[], endsWholeRequest = false): SidebarRow => {
    const marker: Span = selected ? ['▌', input.active ? 'key' : 'muted'] : [' '];
    return { line: { spans: [marker, ...spans], selected }, agent, endsWholeRequest };
  };
  const name: Span[] = [
    [`${number} `, 'muted'],
    [`${glyph} `, role],
    [agent.name, needsYou(agent) ? 'urgent' : 'strong'],
    [agent.unread ? ' •' : '', 'key'],
  ];
  const time = age(agent.since, input.now);
  const shows = selected ? 'all' : density.shows;
  const status: Span = needsYou(agent) ? [` ${word} `, 'alarm'] : [word, role];
  const mark = markOf(agent, shows);
  const landing = shows === 'all' ? null : briefLanding(agent);
  const room = width - spansWidth(name) - mark.length - 1;
  const rows =
    shows === 'one line'
      ? [row(spread(name, [[mark, 'danger'], ...lineEnd(agent, status, landing, room)], width))]
      : [
          row(spread(name, [landing ?? [agent.service ? 'service' : (agent.cli ?? agent.kind), 'muted']], width)),
          row([indent, ...spread([status, [` ${mark}`.trimEnd(), 'danger']], [[time, 'muted']], inner)]),
        ];

  const detail = agent.requests[0]?.text ?? agent.detail;
  if (detail && (shows === 'all' || needsYou(agent))) {
    const text = cut(detail, inner, selected ? SELECTED_DETAIL_ROWS : density.detailRows);
    const look = needsYou(agent) ? 'attention' : agent.status === 'failed' ? 'bad' : 'muted';
    rows.push(
      ...text.rows.map((each, index) => row([indent, [each, look]], text.whole && index === text.rows.length - 1)),
    );
  }
  if (shows !== 'all') return rows;
  for (const [text, look] of notes(agent, input.now)) {
    rows.push(...cut(text, inner, density.detailRows).rows.map((each) => row([indent, [each, look]])));
  }
  return [...rows, ...[...branchSpans(agent, inner), ...landingRows(agent)].map((spans) => row([indent, ...spans]))];
}

function allRows(density: (typeof DENSITIES)[number], input: SidebarInput): SidebarRow[] {
  const { agents } = input;
  const grouped = agents.some((agent) => agent.repository !== null);
  return agents.flatMap((agent, index) => {
    const opensGroup = grouped && agent.repository !== agents[index - 1]?.repository;
    return [
      ...(density.gap && index > 0 ? [{ line: line(), agent: null }] : []),
      ...(opensGroup ? [{ line: line([` ${repositoryName(agent)}`, 'heading']), agent: null }] : []),
      ...agentRows(agent, `${agent.number}`.padStart(agents.some(({ number }) => number! > 9) ? 2 : 1), density, input),
    ];
  });
}

function moreRow(arrow: string, hidden: SidebarRow[], shown: SidebarRow[]): SidebarRow {
  const agents = [...new Set(hidden.map((row) => row.agent))].filter(
    (agent): agent is AgentInfo => agent !== null && !shown.some((row) => row.agent === agent),
  );
  const waiting = agents.filter(needsYou).length;
  const count: Span = [` ${arrow} ${agents.length || ''}${agents.length ? ' ' : ''}more `, 'muted'];
  return { line: waiting > 0 ? line(count, [` ${needsYouText(waiting)} `, 'alarm']) : line(count), agent: null };
}

/** The list of agents. It scrolls as little as it takes to keep the selected one in sight. */
export class Sidebar {
  private top = 0;

  rows(input: SidebarInput): SidebarRow[] {
    const height = input.size.rows;
    let rows: SidebarRow[] = [];
    for (const density of DENSITIES) {
      if (density.shows !== 'one line' && input.agents.length * 2 > height) continue;
      rows = allRows(density, input);
      if (rows.length <= height) return rows;
    }
    const isSelected = (row: SidebarRow): boolean => row.agent?.id === input.selected;
    const lowest = rows.findLastIndex(isSelected) + 2 - height;
    this.top = Math.max(0, Math.min(Math.max(this.top, lowest), rows.findIndex(isSelected) - 1, rows.length - height));
    const first = this.top > 0 ? this.top + 1 : 0;
    const end = this.top + height < rows.length ? this.top + height - 1 : rows.length;
    const shown = rows.slice(first, end);
    return [
      ...(first > 0 ? [moreRow('↑', rows.slice(0, first), shown)] : []),
      ...shown,
      ...(end < rows.length ? [moreRow('↓', rows.slice(end), shown)] : []),
    ];
  }
}
