// Claude Code tells its cost and its account's limits only to the command of its status line, of which it has one.
import { join } from 'node:path';
import * as z from 'zod/mini';
import { shellWord } from '../../../text/shell';
import type { DriverPort, DriverSpec } from '../../adapter';
import { keepFields } from '../../driver/kept';
import { FileLane } from '../../files/file-lane';
import { settingsText } from '../../files/settings-text';
import { type Flags, hasFlag } from '../../launch/arguments';
import { writeLayerFile } from '../../launch/layer';
import { timeOfSeconds } from '../../metering';
import { parseJson } from '../../transcript/json-lines';
import { anyAmount, anyFields, anyText, lenient } from '../../transcript/lenient';
import { settingsFiles } from './keys';
import { contextOf, Tokens } from './usage';
import script from './status-line.sh?raw' with { type: 'text' };

const COMMAND_FILE = 'status-line.command';
// Of two `--settings` only the last counts, and the other flags change which of the user's files are read.
const OWN_SETTINGS: Flags = {
  '--settings': 'value',
  '--setting-sources': 'value',
  '--bare': 'switch',
  '--safe-mode': 'switch',
  '--restricted': 'switch',
};
const WINDOWS: Record<string, string> = { five_hour: '5 hours', seven_day: '7 days' };

const Settings = z.object({ statusLine: z.looseObject({ command: anyText }) });
const Window = z.object({ used_percentage: z.number(), resets_at: anyAmount });
const Status = z.object({
  session_id: z.string(),
  cost: z.object({ total_cost_usd: z.number() }),
  context_window: lenient(z.object({ context_window_size: anyAmount, current_usage: lenient(Tokens) })),
  rate_limits: anyFields,
});

async function ownStatusLine(spec: DriverSpec, files: FileLane): Promise<z.infer<typeof Settings>['statusLine']> {
  let merged = {};
  for (const path of settingsFiles(spec)) {
    merged = { ...Settings.safeParse(parseJson(await settingsText(files, path))).data?.statusLine, ...merged };
  }
  return merged;
}

/** The flags that put nsq in front of the user's status line. There are none where it could not stay the same. */
export async function statusLineFlags(spec: DriverSpec, args: string[], post: string): Promise<string[]> {
  if (!spec.wrapsStatusLine || hasFlag(args, OWN_SETTINGS)) return [];
  const own = await ownStatusLine(spec, new FileLane());
  const words = [
    writeLayerFile(spec.layer, 'status-line.sh', script),
    writeLayerFile(spec.layer, COMMAND_FILE, own.command ?? ''),
    post,
  ];
  const statusLine = { ...own, type: 'command', command: `/bin/sh ${words.map(shellWord).join(' ')}` };
  writeLayerFile(spec.layer, 'settings.json', JSON.stringify({ statusLine }));
  return [`--settings=${join(spec.layer, 'settings.json')}`];
}

/** Takes what Claude Code gives its status line. */
export class StatusLine {
  private readonly files = new FileLane();
  private readonly launchedAtMs = Date.now();
  /** What each conversation had cost when this launch came to it. */
  private readonly costsBefore = new Map<string, number>();
  private conversation: string | undefined;
  private ownCommand: string | undefined;

  constructor(
    private readonly port: DriverPort,
    private readonly spec: DriverSpec,
  ) {
    keepFields(port, 'status-line', this, () => ({ launchedAtMs: this.launchedAtMs, costsBefore: this.costsBefore }));
  }

  /** A new conversation may have had its first response before its first status line. */
  conversationBegan(conversation: string): void {
    this.costsBefore.set(conversation, 0);
  }

  /** Null if the payload is something else. */
  take(payload: unknown): Promise<object> | null {
    const status = Status.safeParse(payload).data;
    if (!status) return null;
    const { session_id: conversation, cost, context_window, rate_limits } = status;
    const before = this.costsBefore.get(conversation) ?? cost.total_cost_usd;
    this.costsBefore.set(conversation, before);
    const spent = { cost: cost.total_cost_usd - before };
    this.port.metered({ type: 'spent', id: `${conversation} ${this.launchedAtMs}`, spent, late: true });
    const { context_window_size: size, current_usage: tokens } = context_window ?? {};
    // The transcript of a conversation that the user switches to is not named until its next prompt.
    const used = tokens && conversation !== this.conversation ? contextOf(tokens) : undefined;
    if (tokens) this.conversation = conversation;
    this.port.metered({ type: 'context', used, size });
    const limits = Object.entries(rate_limits).flatMap(([name, json]) => {
      const { used_percentage: usedPercent, resets_at } = Window.safeParse(json).data ?? {};
      const window = WINDOWS[name] ?? name;
      return usedPercent === undefined ? [] : { window, usedPercent, resetsAt: timeOfSeconds(resets_at) };
    });
    this.port.metered({ type: 'account-limits', limits });
    return this.followSettings().then(() => ({}));
  }

  /** Claude Code would take a change of the user's command at once. */
  private async followSettings(): Promise<void> {
    const { command = '' } = await ownStatusLine(this.spec, this.files);
    if (command === this.ownCommand || this.port.scope.closed) return;
    this.ownCommand = command;
    writeLayerFile(this.spec.layer, COMMAND_FILE, command);
  }
}
