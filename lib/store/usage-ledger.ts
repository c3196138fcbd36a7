// A file of JSON lines for each agent, which outlives it. A line can be there twice and still counts once, so a write
// that a crash or a full disk cut short is simply made again.
import { readFile } from 'node:fs/promises';
import * as z from 'zod/mini';
import { codeOf } from '../errors/refusal';
import {
  type Context,
  NOTHING_SPENT,
  rounded,
  type Spending,
  SPENDING_FIELDS,
  sumOf,
  type Usage,
} from '../protocol/usage';

const amount = z.nullable(z.number());
const Owner = z.object({ name: z.string(), cli: z.string(), repository: z.nullable(z.string()), removed: z.boolean() });

const Line = z.union([
  /** All that the response with this id has cost so far. */
  z.object({ id: z.string(), atMs: z.number(), spent: z.partialRecord(z.enum(SPENDING_FIELDS), amount) }),
  z.object({ atMs: z.number(), context: z.object({ used: amount, size: amount }) }),
  /** How many bytes of one of the CLI's records have been counted. */
  z.object({ record: z.string(), offset: z.number() }),
  /** A launch or a conversation begins. What its records have from before then was spent elsewhere. */
  z.object({ sinceMs: z.number() }),
  z.object({ owner: Owner }),
]);
export type LedgerLine = z.infer<typeof Line>;

export interface Expense extends Spending {
  atMs: number;
  cli: string;
}

// Every time zone begins its days on a quarter of an hour.
const QUARTER_HOUR_MS = 15 * 60_000;

export const ledgerText = (lines: LedgerLine[]): string => lines.map((line) => `\n${JSON.stringify(line)}`).join('');

function parseLine(text: string): LedgerLine | undefined {
  try {
    return Line.safeParse(JSON.parse(text)).data;
  } catch {
    return undefined;
  }
}

/** What one agent has spent. */
export class UsageLedger {
  readonly expenses: Expense[] = [];
  readonly offsets = new Map<string, number>();
  /** The records that have been read since the last beginning. */
  readonly openRecords = new Set<string>();
  owner: z.infer<typeof Owner> | null = null;
  sinceMs = 0;
  total: Spending = NOTHING_SPENT;
  private readonly contexts: { atMs: number; context: Context }[] = [];
  private readonly counted = new Map<string, Partial<Spending>>();

  static async read(file: string): Promise<UsageLedger> {
    const text = await readFile(file, 'utf8').catch((error: unknown) => {
      if (codeOf(error) === 'ENOENT') return '';
      throw error;
    });
    const ledger = new UsageLedger();
    for (const line of text.split('\n').map(parseLine)) if (line) ledger.take(line);
    return ledger;
  }

  get context(): Context {
    return this.contexts.at(-1)?.context ?? { used: null, size: null };
  }

  /** False if it says nothing new. */
  take(line: LedgerLine): boolean {
    if ('spent' in line) return this.count(line);
    if ('context' in line) this.contexts.push(line);
    else if ('owner' in line) this.owner = line.owner;
    else if ('record' in line) {
      this.offsets.set(line.record, line.offset);
      this.openRecords.add(line.record);
    } else {
      this.sinceMs = line.sinceMs;
      this.openRecords.clear();
    }
    return true;
  }

  /** What was spent in that time, and the context at its end. */
  usageBetween(fromMs: number, toMs: number): Usage {
    const spent = sumOf(this.expenses.filter(({ atMs }) => atMs >= fromMs && atMs < toMs));
    return withContext(spent, this.contexts.findLast(({ atMs }) => atMs < toMs)?.context);
  }

  /** All that a report still needs once the agent has been removed, in few lines. */
  summary(name: string): LedgerLine[] {
    const periods = new Map<string, Expense>();
    for (const expense of this.expenses) {
      const id = `${expense.cli} ${Math.floor(expense.atMs / QUARTER_HOUR_MS)}`;
      const before = periods.get(id) ?? NOTHING_SPENT;
      periods.set(id, { ...expense, ...sumOf([before, expense]) });
    }
    const repository = this.owner?.repository ?? null;
    return [...periods].flatMap(([id, { cli, atMs, ...spent }]) => [
      { owner: { name, cli, repository, removed: true } },
      { id, atMs, spent },
    ]);
  }

  private count({ id, atMs, spent }: Extract<LedgerLine, { id: string }>): boolean {
    const before = this.counted.get(id) ?? {};
    const grown = SPENDING_FIELDS.filter((field) => (spent[field] ?? -1) > (before[field] ?? -1));
    if (grown.length === 0) return false;
    const expense = { ...NOTHING_SPENT, atMs, cli: this.owner?.cli ?? '' };
    for (const field of grown) {
      expense[field] = rounded((spent[field] ?? 0) - (before[field] ?? 0));
      before[field] = spent[field];
    }
    this.counted.set(id, before);
    this.expenses.push(expense);
    this.total = sumOf([this.total, expense]);
    return true;
  }
}

export function withContext(spent: Spending, context: Context | undefined): Usage {
  return { ...spent, context: context && (context.used ?? context.size) !== null ? context : null };
}
