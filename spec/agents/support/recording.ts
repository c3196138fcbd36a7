import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { putFile } from '../../support/clis';

// Longer strings are the CLIs' own prompts, which no driver reads.
const MAX_STRING_LENGTH = 240;
const TRANSCRIPT_LAG_MS = 1000;
const TELLING_LINES =
  /^(user|assistant|system|call-started|queue-operation|turn_context|event_msg|gemini|info|warning|error|abort|(user|assistant)\.(message|turn_start)|(hook|permission|subagent|tool)\.\w+|session\.error)$/;
const STATUS_TITLE = /^[◇✦⏲✋] {2}/;
// Bulk that no driver reads either.
const BULK =
  /^(usage|tokens|token_usage|context_window|rate_limits|collaboration_mode|\w*_policy|permission_profile|toolUseResult|hookInfos|tool_response|summary|thread_settings|\w+_token_usage|\w+_at(_ms)?|agent_path|uuid|parentUuid|timestamp|time|model|version)$/;

/** One line of an `NSQ_TRACE` file. */
export interface Traced {
  at: number;
  type: string;
  args: unknown[];
}

/** What the driver was told in each scenario, by its name. */
export type Recording = Record<string, Traced[]>;

const pathOf = (cli: string) => join(import.meta.dirname, '../recordings', `${cli}.json`);

export function readRecording(cli: string): Recording {
  return JSON.parse(readFileSync(pathOf(cli), 'utf8'));
}

/** While recording, lets a transcript catch up, so that each turn's lines come before the next prompt. */
export async function catchUp(): Promise<void> {
  if (process.env.NSQ_RECORD) await delay(TRANSCRIPT_LAG_MS);
}

/** Cuts a growing trace into scenarios. `root` is the scratch folder, whose name is left out. */
export class Recorder {
  private readonly recording: Recording = {};
  private taken = 0;

  constructor(
    private readonly trace: string,
    private readonly root: string,
  ) {}

  cut(name: string | null): void {
    const lines = existsSync(this.trace) ? readFileSync(this.trace, 'utf8').split('\n').slice(this.taken, -1) : [];
    this.taken += lines.length;
    const events = lines.map((line) => this.parse(line)).filter(isTelling);
    if (name !== null) this.recording[name] = events.map((event) => ({ ...event, at: event.at - events[0].at }));
  }

  save(cli: string): void {
    const scenarios = Object.entries(this.recording).map(
      ([name, events]) => `${JSON.stringify(name)}: [\n${events.map((event) => JSON.stringify(event)).join(',\n')}\n]`,
    );
    putFile(pathOf(cli), `{\n${scenarios.join(',\n')}\n}\n`);
  }

  private parse(line: string): Traced {
    const anonymous = line.replaceAll(this.root, '/scratch').replaceAll(this.root.replaceAll('/', '-'), '-scratch');
    return JSON.parse(anonymous, (key, value) => {
      if (BULK.test(key)) return undefined;
      return typeof value === 'string' ? value.slice(0, MAX_STRING_LENGTH) : value;
    });
  }
}

function isTelling({ type, args }: Traced): boolean {
  if (type === 'title') return STATUS_TITLE.test(String(args[0]));
  const line = args[0] as { type?: string; $set?: object };
  return type !== 'transcript' || TELLING_LINES.test(line?.type) || line?.$set !== undefined;
}
