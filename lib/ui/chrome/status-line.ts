import type { ActionName } from '../../protocol/actions';
import { plainLine } from '../../text/plain';
import { keyLabel } from '../input/keymap';
import type { Regions } from '../scene/regions';
import type { Workspace } from '../workspace';
import { needsYou, needsYouText } from './agent-text';
import { BORDER_INSET, type Panel } from './chrome';
import { clip, type Hint, hintSpans, line, paragraph, type Span, spansWidth, spread } from './spans';

const MAX_NAME_COLS = 16;
const MAX_NOTE_ROWS = 6;
// A message that leaves the hints less than this goes in a box of its own.
const LEAST_HINT_COLS = 16;
// A narrower line needs its room for the hints.
const LEAST_COLS_WITH_NAME = 60;
const LEAST_COLS_FOR_WORDS = 100;

/** The actions that the selected agent calls for, most pressing first. */
function pressingActions({ agent, agents, options }: Workspace): [ActionName, string][] {
  const request = agent?.requests[0];
  const hasWorkToLand = agent?.status === 'finished' && agent.landing?.state === 'unmerged';
  const all: [unknown, ActionName, string][] = [
    [request?.answerable, 'yes', request?.kind === 'question' ? 'answer' : 'yes'],
    [request?.answerable && request.alwaysEffect, 'always', 'always'],
    [request?.answerable, 'no', 'no'],
    [agents.some((other) => other !== agent && needsYou(other)), 'next-waiting', 'next waiting'],
    [agents.some((other) => needsYou(other) || other.unread), 'inbox', 'inbox'],
    [agent?.status === 'working' && agent.kind !== 'command', 'interrupt', 'interrupt'],
    [agent?.cli && agent.check?.state === 'failed', 'send-check', 'send failed check'],
    [hasWorkToLand, 'diff', 'review'],
    [hasWorkToLand, 'merge', 'merge'],
    [agent?.retryAt, 'interrupt', 'cancel retry'],
    [agent?.overBudget === 'own', 'budget', 'budget'],
    [agent?.pid === null, 'start', agent?.asleep ? 'wake' : 'start'],
    [agent?.queueHeld && agent.queued > 0, 'release-queue', 'release queue'],
    [true, 'new-agent', 'new agent'],
  ];
  return options.readOnly ? [] : all.filter(([applies]) => applies).map(([, action, does]) => [action, does]);
}

function placeAndHints(workspace: Workspace, sidebarInSight: boolean): [place: string, hints: Hint[]] {
  const { keymap, mode, popup, dialog } = workspace;
  const hint = ([action, does]: [ActionName, string]): Hint => [keymap.label(action), does];
  const leader = keyLabel(keymap.leader);
  if (dialog) return [dialog.name, dialog.hints()];
  if (popup && popup.kind !== 'pager') return [popup.kind, []];
  if (popup)
    return [
      'pager',
      [
        ['q', 'quit'],
        [leader, 'close'],
      ],
    ];
  const always: [ActionName, string][] = [
    ['detach', workspace.options.canDetach ? 'detach' : 'quit'],
    ['help', 'help'],
  ];
  if (workspace.focus === null)
    return ['sidebar', [hint(['new-agent', 'new agent']), hint(['new-tab', 'shell']), ...always.map(hint)]];
  if (mode === 'filter')
    return [
      'filter',
      [
        ['↑ ↓', 'select'],
        ['Enter', 'pane'],
        ['Esc', 'clear'],
      ],
    ];
  if (mode !== 'pane') {
    const select: Hint = [`${keymap.label('select-next')} ${keymap.label('select-previous')}`.trim(), 'select'];
    const moves: Hint[] = mode === 'sidebar' ? [select, hint(['filter', 'filter'])] : [hint(['sidebar', 'sidebar'])];
    const pressing = pressingActions(workspace).map(hint);
    const more: [ActionName, string][] = workspace.options.readOnly
      ? []
      : [
          ['send', 'send'],
          ['zoom', 'zoom'],
          ['split-right', 'split'],
          ['palette', 'commands'],
        ];
    return [
      mode,
      [
        ...(mode === 'sidebar' ? [hint(['enter-pane', 'pane'])] : []),
        ...pressing.slice(0, -1),
        ...moves,
        ...pressing.slice(-1),
        hint(always[0]!),
        ...more.map(hint),
        hint(always[1]!),
      ],
    ];
  }
  if (workspace.copyMode)
    return [
      'copy',
      [
        ['v', 'select'],
        ['y', 'copy'],
        ['/ ?', 'search'],
        ['n', 'next'],
        ['g G', 'ends'],
        ['q', 'leave'],
      ],
    ];
  const pressing = pressingActions(workspace);
  const sidebar: [ActionName, string] = ['sidebar', 'sidebar'];
  const all = sidebarInSight ? [...pressing, sidebar, ...always] : [sidebar, ...pressing, ...always];
  return [workspace.options.readOnly ? 'read-only' : 'pane', [[leader, 'then'], ...all.map(hint)]];
}

function elsewhereSpans({ session }: Workspace, width: number): Span[] {
  const waiting = session.waitingElsewhere();
  if (waiting.length === 0) return [];
  const count = waiting.reduce((sum, each) => sum + each.count, 0);
  const where = waiting.length === 1 ? plainLine(waiting[0]!.session, MAX_NAME_COLS) : `${waiting.length} sessions`;
  return [[` ◆ ${width >= LEAST_COLS_FOR_WORDS ? needsYouText(count) : count} in ${where} `, 'alarm']];
}

/** The bottom line: where the focus is and the keys that work there. A long message comes in a box above it. */
export function statusPanels(
  workspace: Workspace,
  { status: rect, sidebarHasOwnRoom }: Regions,
): { bar: Panel; note: Panel | null } {
  const [place, hints] = placeAndHints(workspace, sidebarHasOwnRoom);
  const inPane =
    workspace.mode === 'pane' &&
    !workspace.dialog &&
    !workspace.popup &&
    !workspace.copyMode &&
    workspace.focus !== null;
  const name = workspace.popup?.title ?? (!workspace.dialog ? workspace.agent?.name : undefined);
  const spans: Span[] = [[` ${place.toUpperCase()} `, inPane ? 'quietBadge' : 'badge']];
  const elsewhere = elsewhereSpans(workspace, rect.cols);
  // The pane's title has the name too, and nothing else has the keys.
  if (name && (workspace.popup || rect.cols >= LEAST_COLS_WITH_NAME))
    spans.push(...clip([[` ${name}`, 'strong']], workspace.popup ? rect.cols >> 1 : MAX_NAME_COLS), [' ']);

  const warning = workspace.session.warning();
  const message = workspace.state.message ?? (warning === null ? null : { text: warning, isError: true });
  let note: Panel | null = null;
  if (message) {
    const role = message.isError ? 'bad' : 'good';
    const inline: Span = [` ${plainLine(message.text)} `, role];
    const lines = paragraph(message.text.trim(), rect.cols - 2 * BORDER_INSET.x, role).slice(0, MAX_NOTE_ROWS);
    const rows = lines.length + 2 * BORDER_INSET.y;
    // A warning stays for as long as its cause, so it must not cover a pane.
    if (
      !workspace.state.message ||
      rows > rect.y ||
      spansWidth([...spans, inline, ...elsewhere]) + LEAST_HINT_COLS <= rect.cols
    )
      spans.push(inline);
    else note = { rect: { ...rect, y: rect.y - rows, rows }, lines, border: { title: '', role } };
  }
  const left = [...spans, ...hintSpans(hints, rect.cols - spansWidth([...spans, ...elsewhere]))];
  return { bar: { rect, lines: [line(...(elsewhere.length > 0 ? spread(left, elsewhere, rect.cols) : left))] }, note };
}
