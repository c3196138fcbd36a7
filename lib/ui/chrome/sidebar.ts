import { basename } from 'node:path';
import type { AgentInfo } from '../../protocol/agent-info';
import { limitText, queueText } from '../../protocol/limit-text';
import type { Size } from '../../protocol/program';
import { plainLine } from '../../text/plain';
import {
  age,
  dangerText,
  hasHeldQueue,
  leadOf,
  needsYou,
  needsYouText,
  repositoryName,
  statusLook,
  taskOf,
  troubleOf,
} from './agent-text';
import { alarmingCollisions, briefLanding, isWorkInTrouble, landingRows } from './landing-text';
import { type Line, line, type Span, spansWidth, spread, wrap } from './spans';
import type { Role } from './theme';
import { contextSpans, usageNotes } from './usage-text';

// More than the widest sidebar shows of one text.
const MAX_DETAIL_LENGTH = 2000;

/** How much each agent but the selected one shows. The sidebar takes the first that fits. */
const DENSITIES = [
  { gap: true, shows: 'all', detailRows: 3 },
  { gap: false, shows: 'all', detailRows: 2 },
  { gap: false, shows: 'task and outcome', detailRows: 2 },
  { gap: false, shows: 'task', detailRows: 2 },
  { gap: false, shows: 'one line', detailRows: 2 },
] as const;
type Density = (typeof DENSITIES)[number];
const SELECTED_DETAIL_ROWS = 8;
const COLLISIONS_NAMED = 2;
// Enough of a task to tell it from another.
const LEAST_TASK_COLS = 10;

export interface SidebarRow {
  line: Line;
  agent: AgentInfo | null;
  /** On the last row of a request's text, if none of it is cut. */
  endsWholeRequest?: boolean;
}

interface SidebarInput {
  agents: readonly AgentInfo[];
  /** Those that the filter keeps out of the list. */
  filteredOut: readonly AgentInfo[];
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
  const all: Note[] = [
    [agent.requests.length > 1 && `+${agent.requests.length - 1} more in the inbox`, 'attention'],
    [dangerText(agent, now), 'danger'],
    [agent.restartNeeded && 'restart to apply', 'attention'],
    ...usageNotes(agent),
    ...collisionNotes(agent),
    [queueText(agent), agent.queueHeld ? 'attention' : 'muted'],
    [agent.notice, 'attention'],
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
function marksOf(agent: AgentInfo): Span[] {
  const isAlarming = agent.dangerous || agent.dangerousUntil !== null || isWorkInTrouble(agent);
  return [
    [isAlarming ? '! ' : '', 'danger'],
    [hasHeldQueue(agent) ? 'held ' : '', 'urgent'],
    ...contextSpans(agent, 'if nearly full'),
  ];
}

function statusSpan(agent: AgentInfo): Span {
  const { word, role } = statusLook(agent);
  return needsYou(agent) ? [` ${word} `, 'alarm'] : [word, role];
}

/** What ends the first line of a short row: as much as fits. At rest, the glyph can stand for the status. */
function lineEnd(agent: AgentInfo, room: number): Span[] {
  const status = statusSpan(agent);
  const landing = briefLanding(agent);
  const atRest = (agent.status === 'idle' || agent.status === 'finished') && troubleOf(agent) !== 'cut off';
  if (landing && spansWidth([landing, [' '], status]) <= room) return [landing, [' '], status];
  return landing && atRest && spansWidth([landing]) <= room ? [landing] : [status];
}

/** All of an agent in one line. Its task says more than a status that needs nothing from the user. */
function onlyLine(agent: AgentInfo, name: Span[], width: number): Span[] {
  const marks = marksOf(agent);
  const task = taskOf(agent);
  const isCalm = statusLook(agent).role !== 'bad' && !needsYou(agent) && agent.pid !== null && !agent.limit;
  if (!task) return spread(name, [...marks, ...lineEnd(agent, width - spansWidth([...name, ...marks]) - 1)], width);
  const landing = briefLanding(agent);
  const hasRoom = landing && width - spansWidth([...name, ...marks, landing]) > LEAST_TASK_COLS;
  const end = [...marks, ...(isCalm ? (hasRoom ? [landing] : []) : [statusSpan(agent)])];
  const showsTask = width - spansWidth([...name, ...end]) > LEAST_TASK_COLS / 2;
  return spread([...name, [showsTask ? ` ${plainLine(task, width)}` : '', 'muted']], end, width);
}

/** What it asks, or else how its turn ended. */
function outcomeOf(agent: AgentInfo): Span | null {
  const { requests, detail, status, lastMessage } = agent;
  const text = requests[0]?.text ?? detail ?? (status === 'finished' ? lastMessage : null);
  if (!text) return null;
  return [text, needsYou(agent) ? 'attention' : status === 'failed' ? 'bad' : 'muted'];
}

/** Shows how far below a lead it is. */
function branchOf(agent: AgentInfo, agents: readonly AgentInfo[]): string {
  const lead = leadOf(agent, agents);
  return lead ? `${branchOf(lead, agents).replace('└', ' ')}└` : '';
}

function agentRows(agent: AgentInfo, number: string, density: Density, input: SidebarInput): SidebarRow[] {
  const { glyph, role } = statusLook(agent);
  const selected = agent.id === input.selected;
  const width = input.size.cols - 2;
  const inner = width - number.length - 1;
  const row = (spans: Span[]): SidebarRow => {
    const marker: Span = selected ? ['▌', input.active ? 'key' : 'muted'] : [' '];
    return { line: { spans: [marker, ...spans], selected }, agent };
  };
  const under = (spans: Span[]): SidebarRow => row([[' '.repeat(number.length + 1)], ...spans]);
  const wrapped = ([text, look]: Span, maxRows: number, isRequest = false): SidebarRow[] => {
    const { rows, whole } = cut(text, inner, maxRows);
    const last = isRequest && whole ? rows.length - 1 : -1;
    return rows.map((each, index) => ({ ...under([[each, look]]), endsWholeRequest: index === last }));
  };
  const name: Span[] = [
    [`${number} `, 'muted'],
    [branchOf(agent, input.agents), 'muted'],
    [`${glyph} `, role],
    [agent.name, needsYou(agent) ? 'urgent' : 'strong'],
    [agent.unread ? ' •' : '', 'key'],
  ];
  const time: Span = [age(agent.since, input.now), 'muted'];
  const shows = selected ? 'all' : density.shows;
  const task = taskOf(agent);
  const outcome = outcomeOf(agent);
  const requestRows = selected ? SELECTED_DETAIL_ROWS : density.detailRows;
  const request = needsYou(agent) && outcome ? wrapped(outcome, requestRows, true) : null;

  if (shows === 'one line') return [row(onlyLine(agent, name, width)), ...(request ?? [])];
  if (shows !== 'all') {
    const marks = marksOf(agent);
    const end = lineEnd(agent, width - spansWidth([...name, ...marks]) - 1);
    const rows = [row(spread(name, [...marks, ...end], width))];
    if (task) rows.push(under(spread([[plainLine(task, inner)]], [...contextSpans(agent, 'always'), time], inner)));
    if (request) return [...rows, ...request];
    if (agent.limit) return [...rows, ...wrapped([limitText(agent) ?? '', 'attention'], 1)];
    return outcome && (shows === 'task and outcome' || !task) ? [...rows, ...wrapped(outcome, 1)] : rows;
  }
  return [
    row(spread(name, [[agent.service ? 'service' : (agent.cli ?? agent.kind), 'muted']], width)),
    ...(task ? wrapped([task], selected ? 2 : 1) : []),
    under(spread([statusSpan(agent)], [...contextSpans(agent, 'always'), time], inner)),
    ...(request ?? (outcome ? wrapped(outcome, density.detailRows) : [])),
    ...notes(agent, input.now).flatMap((note) => wrapped(note, density.detailRows)),
    ...[...branchSpans(agent, inner), ...landingRows(agent)].map(under),
  ];
}

function allRows(density: Density, input: SidebarInput): SidebarRow[] {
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

/** Stands for agents that are out of sight, and says which of them wait or are in trouble. */
function summaryRow(label: string, agents: readonly AgentInfo[], width: number): SidebarRow {
  const waiting = agents.filter(needsYou).length;
  const troubles = agents.flatMap((agent) => troubleOf(agent) ?? []);
  const counts = [...new Set(troubles)].map((word) => `${troubles.filter((each) => each === word).length} ${word}`);
  const inWords: Span[] = [
    [` ${label} `, 'muted'],
    [waiting > 0 ? ` ${needsYouText(waiting)} ` : '', 'alarm'],
    [counts.length > 0 ? ` ${counts.join(', ')}` : '', 'bad'],
  ];
  const inGlyphs: Span[] = [
    inWords[0]!,
    [waiting > 0 ? ` ◆ ${waiting} ` : '', 'alarm'],
    [troubles.length > 0 ? ` ✗ ${troubles.length}` : '', 'bad'],
  ];
  return { line: line(...(spansWidth(inWords) <= width ? inWords : inGlyphs)), agent: null };
}

function moreRow(arrow: string, hidden: SidebarRow[], shown: SidebarRow[], width: number): SidebarRow {
  const agents = [...new Set(hidden.map((row) => row.agent))].filter(
    (agent): agent is AgentInfo => agent !== null && !shown.some((row) => row.agent === agent),
  );
  return summaryRow([arrow, agents.length, 'more'].filter(Boolean).join(' '), agents, width);
}

/** The list of agents. It scrolls as little as it takes to keep the selected one in sight. */
export class Sidebar {
  private top = 0;

  rows(input: SidebarInput): SidebarRow[] {
    const { filteredOut, size } = input;
    if (filteredOut.length === 0) return this.list(input, size.rows);
    return [...this.list(input, size.rows - 1), summaryRow(`${filteredOut.length} hidden`, filteredOut, size.cols)];
  }

  private list(input: SidebarInput, height: number): SidebarRow[] {
    let rows: SidebarRow[] = [];
    for (const density of DENSITIES) {
      if (density.shows !== 'one line' && input.agents.length > height) continue;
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
      ...(first > 0 ? [moreRow('↑', rows.slice(0, first), shown, input.size.cols)] : []),
      ...shown,
      ...(end < rows.length ? [moreRow('↓', rows.slice(end), shown, input.size.cols)] : []),
    ];
  }
}
