import type { Rect, Tile } from '../../panes/layout/geometry';
import type { TabView } from '../../panes/layout/layout';
import { panesOf } from '../../panes/layout/tree';
import type { AgentInfo } from '../../protocol/agent-info';
import { tabLabel } from '../../protocol/sentences';
import { plainLine } from '../../text/plain';
import { needsYou, needsYouText, statusLook, taskOf, troubleOf } from './agent-text';
import type { Panel } from './chrome';
import { clip, type Line, line, type Span, spansWidth, spread } from './spans';
import type { Role } from './theme';

const MAX_TAB_LABEL_COLS = 20;
const MAX_TITLE_LENGTH = 200;
// A narrower bar needs its room for the tabs.
const LEAST_COLS_FOR_WORDS = 64;

interface SidebarHead {
  session: string;
  filter: string;
  /** The keys go to the sidebar. */
  active: boolean;
  editsFilter: boolean;
}

/** The top line of the sidebar, and the column at which its filter ends. */
export function sidebarHead({ session, filter, active, editsFilter }: SidebarHead, width: number): [Line, number] {
  if (editsFilter || filter !== '') {
    const label: Span = [' Filter ', active ? 'badge' : 'alarm'];
    const spans: Span[] = [label, [' '], [[...filter].slice(-Math.max(1, width - spansWidth([label]) - 2)).join('')]];
    return [line(...spans), Math.min(spansWidth(spans), width - 1)];
  }
  if (active)
    return [line(...spread([[` nsq ${session}`, 'badge']], [['keys are here ', 'badge']], width, [' ', 'badge'])), 0];
  return [line([' nsq ', 'key'], [session, 'muted']), 0];
}

function tabMark(members: readonly AgentInfo[]): string {
  if (members.some(needsYou)) return ' ◆';
  if (members.some(troubleOf)) return ' ✗';
  return members.some((agent) => agent.unread) ? ' •' : '';
}

export interface TabBar {
  line: Line;
  /** What a click on each stretch of columns opens. */
  targets: { end: number; opens: TabView | 'inbox' | null }[];
}

/** The tabs around the current one, and how many agents wait. */
export function tabBar(
  tabs: readonly TabView[],
  current: TabView | undefined,
  agents: readonly AgentInfo[],
  width: number,
): TabBar {
  const waiting = agents.filter(needsYou).length;
  const unread = agents.filter((agent) => agent.unread).length;
  const inWords = width >= LEAST_COLS_FOR_WORDS;
  const summary: Span[] = [
    [unread === 0 ? '' : inWords ? ` ${unread} unread ` : ` •${unread} `, 'accent'],
    [waiting === 0 ? '' : ` ◆ ${inWords ? needsYouText(waiting) : waiting} `, 'alarm'],
  ];
  const labels = tabs.map((tab, index): Span => {
    const members = panesOf(tab.root).flatMap((id) => agents.find((agent) => agent.id === id) ?? []);
    const text = ` ${index + 1} ${clip([[tabLabel(tab.name, members)]], MAX_TAB_LABEL_COLS)[0]![0]}${tabMark(members)} `;
    return [text, tab === current ? 'badge' : members.some(needsYou) ? 'urgent' : 'muted'];
  });

  const room = width - spansWidth(summary);
  let first = Math.max(0, tabs.indexOf(current!));
  let end = first + 1;
  const shown = (from: number, to: number): Span[] => [
    [from > 0 ? ` ‹ +${from} ` : '', 'muted'],
    ...labels.slice(from, to),
    [to < tabs.length ? ` +${tabs.length - to} ›` : '', 'muted'],
  ];
  for (let grew = true; grew;) {
    const before = end - first;
    if (first > 0 && spansWidth(shown(first - 1, end)) < room) first--;
    if (end < tabs.length && spansWidth(shown(first, end + 1)) < room) end++;
    grew = end - first > before;
  }
  const spans = shown(first, end);
  const targets: TabBar['targets'] = spans.map((_, index) => ({
    end: Math.min(room, spansWidth(spans.slice(0, index + 1))),
    opens: tabs[first + index - 1] ?? null,
  }));
  targets.push({ end: room, opens: null }, { end: width, opens: 'inbox' });
  return { line: line(...spread(spans, summary, width)), targets };
}

interface TitleInput {
  agent: AgentInfo;
  /** What the program calls itself. */
  title: string;
  focused: boolean;
  /** Zoom, or the place in the scrollback. */
  note: string | null;
  /** How to start it, if nothing runs in it. */
  wayToStart: string | null;
}

/** A program's title without the spinner in front, which says no more than the status does. */
export function shownTitle(title: string): string {
  return plainLine(title.slice(0, MAX_TITLE_LENGTH).replace(/^[\p{So}·\s]+/u, ''));
}

export function paneTitle({ agent, title, focused, note, wayToStart }: TitleInput, width: number): Line {
  const { glyph, word, role } = statusLook(agent);
  const rule: Span = [focused ? '━' : '─', needsYou(agent) ? 'attention' : focused ? 'accent' : 'border'];
  const nameRole: Role = needsYou(agent) ? 'urgent' : focused ? 'key' : 'plain';
  const left: Span[] = [rule, [` ${agent.name} `, nameRole]];
  const stoppedRole = role === 'bad' ? 'badBadge' : 'quietBadge';
  const extras: Span[] = [
    [note ? ` ${note} ` : '', 'badge'],
    [agent.dangerous ? ' dangerous ' : '', 'danger'],
    [` ${glyph} ${word} `, wayToStart === null ? role : stoppedRole],
    [wayToStart && focused ? ` ${wayToStart} ` : '', 'key'],
  ];
  while (extras.length > 0 && spansWidth([...left, ...extras]) >= width) extras.pop();
  const right = [...extras, rule];
  const room = width - spansWidth([...left, ...right]) - 2;
  // A CLI's own title has its brand and its folder around the task.
  const about = (agent.cli ? plainLine(taskOf(agent) ?? '', MAX_TITLE_LENGTH) : '') || shownTitle(title);
  if (about && room >= 8) left.push(...clip([[about, 'muted']], room), [' ']);
  return line(...spread(left, right, width, rule));
}

const JUNCTIONS = ['│', '┤', '├', '┼'];

/** The column at `x`, from `top` down, joined to the titles that meet it. */
export function verticalRule(
  x: number,
  top: number,
  rows: number,
  tiles: Tile[],
  opensAtTop: boolean,
  role: Role = 'border',
): Panel {
  const lines = Array.from({ length: rows }, (_, row) => {
    const titles = tiles.filter((tile) => tile.y === top + row);
    const left = titles.some((tile) => tile.x + tile.cols === x) ? 1 : 0;
    const right = titles.some((tile) => tile.x === x + 1) ? 2 : 0;
    return line([row === 0 && opensAtTop ? '┬' : JUNCTIONS[left + right]!, role]);
  });
  return { rect: { x, y: top, cols: 1, rows }, lines };
}

export function paneRules(tiles: Tile[], area: Rect): Panel[] {
  return tiles
    .filter((tile) => tile.x + tile.cols < area.x + area.cols)
    .map((tile) => {
      const x = tile.x + tile.cols;
      const continues = tiles.some((above) => above.x + above.cols === x && above.y + above.rows === tile.y);
      return verticalRule(x, tile.y, tile.rows, tiles, !continues);
    });
}
