import type { Moment } from '../../lifetime/clock';
import type { AgentInfo } from '../../protocol/agent-info';
import { isBuiltInKind } from '../../protocol/clis';
import type { SavedAgent } from '../../store/state';
import { plainLine } from '../../text/plain';
import type { LifeEvent, Part } from './part';
import * as parts from './parts';

type Parts = typeof parts;
type PartName = keyof Parts;

/** What the rest of nsq may ask of an agent's record. */
export type FeatureEvent = Exclude<Parameters<Parts[PartName]['on']>[1], LifeEvent>;
export type AgentEvent = LifeEvent | FeatureEvent;

/** All that is remembered of an agent: a slice for each part. */
export type AgentRecord = { readonly [Name in PartName]: ReturnType<Parts[Name]['on']> } & {
  /** Saved fields that this version does not know or cannot read. They are saved again as they came. */
  readonly foreign: Readonly<Record<string, unknown>>;
  /** Why this version cannot start the agent, if it cannot. */
  readonly problem: string | null;
};

// Each part is only ever given its own slice, which the types cannot follow through a loop.
const PARTS = Object.entries(parts) as [PartName, Part<object, FeatureEvent>][];

// More than any row shows.
const COMMAND_CHARS = 200;

const savedNames = (part: Part<object, FeatureEvent>): string[] => Object.keys(part.schema.shape);

/** What is said of an agent with no process, in the order that `ls --json` has. The parts fill in the rest. */
const WITHOUT_PROCESS = {
  id: '',
  name: '',
  kind: '',
  status: 'stopped',
  detail: null,
  since: '',
  requests: [],
  pid: null,
  exitCode: null,
  restartNeeded: false,
  heard: true,
  notice: null,
  guest: null,
  cli: null,
  memory: null,
} satisfies Partial<AgentInfo>;

function problemOf({ kind, configured }: SavedAgent, unreadable: string[]): string | null {
  const wayOut = 'It is kept as it is, for the version of nsq that saved it.';
  if (unreadable.length > 0) return `This nsq cannot read what is saved as its ${unreadable.join(', ')}. ${wayOut}`;
  return configured === true || isBuiltInKind(kind)
    ? null
    : `This nsq does not know the kind "${plainLine(kind, 40)}". ${wayOut}`;
}

/** Never fails: a field that cannot be read takes its default in memory, and makes the record one that cannot start. */
export function readRecord(saved: SavedAgent): AgentRecord {
  const slices: Record<string, object> = {};
  const foreign: Record<string, unknown> = { ...saved };
  const unreadable: string[] = [];
  for (const [name, part] of PARTS) {
    const bad = part.schema.safeParse(saved).error?.issues.map(({ path }) => String(path[0])) ?? [];
    const readable = Object.fromEntries(Object.entries(saved).filter(([field]) => !bad.includes(field)));
    slices[name] = { ...part.unsaved, ...part.schema.parse(readable) };
    for (const field of savedNames(part)) if (!bad.includes(field)) delete foreign[field];
    unreadable.push(...new Set(bad));
  }
  return { ...slices, foreign, problem: problemOf(saved, unreadable) } as AgentRecord;
}

/** On disk the fields of all parts lie side by side. */
export function savedFormOf(record: AgentRecord): SavedAgent {
  const { id, name, kind, cwd } = record.identity;
  const fields = PARTS.flatMap(([partName, part]) =>
    Object.entries(record[partName]).filter(([field]) => savedNames(part).includes(field)),
  );
  return { id, name, kind, cwd, ...Object.fromEntries(fields), ...record.foreign };
}

/** By the name of each part, the fields that are not saved and that a host which takes over gets. */
export type UnsavedFields = Record<string, Record<string, unknown>>;

export function unsavedFieldsOf(record: AgentRecord): UnsavedFields {
  const fieldsOf = (name: PartName, { handedOver = [] }: Part<object, FeatureEvent>): Record<string, unknown> =>
    Object.fromEntries(Object.entries(record[name]).filter(([field]) => handedOver.includes(field)));
  return Object.fromEntries(PARTS.flatMap(([name, part]) => (part.handedOver ? [[name, fieldsOf(name, part)]] : [])));
}

export function withUnsavedFields(record: AgentRecord, unsaved: UnsavedFields): AgentRecord {
  return { ...record, ...Object.fromEntries(PARTS.map(([name]) => [name, { ...record[name], ...unsaved[name] }])) };
}

/** The same record if the event means nothing to any part. */
export function recordAfter(record: AgentRecord, event: AgentEvent, now: Moment): AgentRecord {
  let result = record;
  for (const [name, part] of PARTS) {
    const slice = part.on(record[name], event, now);
    if (slice !== record[name]) result = { ...result, [name]: slice };
  }
  return result;
}

/** A plain command's words, without the shell that is only there to run them. */
function commandOf({ identity: { kind, args } }: AgentRecord): string | null {
  if (kind !== 'command') return null;
  const isScript = args.length === 3 && args[0]!.endsWith('sh') && args[1] === '-c';
  return plainLine(
    args
      .slice(isScript ? 2 : 0)
      .join(' ')
      .slice(0, 2 * COMMAND_CHARS),
    COMMAND_CHARS,
  );
}

/** The agent as it is with no process. */
export function describeRecord(record: AgentRecord, now: Moment): AgentInfo {
  const shown = PARTS.map(([name, part]) => part.describe(record[name], now));
  const info = Object.assign({ ...WITHOUT_PROCESS }, ...shown) as AgentInfo;
  return { ...info, title: info.title ?? commandOf(record), detail: record.problem ?? info.detail };
}
