import type { Reading } from '../../agents/metering';
import type { Scope } from '../../lifetime/scope';
import type { SessionPaths } from '../../protocol/paths';
import type { AccountLimit } from '../../protocol/usage';
import { NoteFile } from '../../store/note-file';
import { isCurrent, limitsFile, SavedLimits } from '../../store/usage-report';
import type { Agent } from '../agent/agent';

const SAVED_WITHIN_MS = 5000;

type Told = Extract<Reading, { type: 'account-limits' }>['limits'];

function accountOf({ info, record }: Agent): Pick<AccountLimit, 'cli' | 'account'> {
  const account = [record.usage.provider, record.account.accountMark].filter(Boolean).join(' ');
  return { cli: info.cli ?? info.kind, account };
}

/** One whose provider is not known yet may have the other's. */
export function shareAccount({ info, record }: Agent, other: Agent): boolean {
  const [provider, othersProvider] = [record.usage.provider, other.record.usage.provider];
  if (provider !== null && othersProvider !== null && provider !== othersProvider) return false;
  return (
    info.cli !== null && info.cli === other.info.cli && record.account.accountMark === other.record.account.accountMark
  );
}

/** How much of each account's limits is used, as the CLIs have last told it. */
export class AccountLimits {
  private readonly file: NoteFile<{ limits: AccountLimit[] }>;

  constructor(paths: SessionPaths, scope: Scope) {
    this.file = new NoteFile(limitsFile(paths), SavedLimits, SAVED_WITHIN_MS, scope);
  }

  note(agent: Agent, told: Told, atMs: number): void {
    const reportedAt = new Date(atMs).toISOString();
    for (const limit of told.map((each) => ({ ...accountOf(agent), ...each, reportedAt }))) {
      const known = this.of(agent).find(({ window }) => window === limit.window);
      // An idle CLI repeats what it heard long ago, and use only grows until the reset.
      const isStale = known?.resetsAt && known.resetsAt === limit.resetsAt && known.usedPercent >= limit.usedPercent;
      if (isStale || !isCurrent(limit)) continue;
      this.file.value = {
        limits: [...this.file.value.limits.filter((each) => each !== known && isCurrent(each)), limit],
      };
    }
  }

  /** When the last of the limits that its account has used up is reset. */
  resetFor(agent: Agent): string | null {
    const resets = this.of(agent).flatMap(({ usedPercent, resetsAt }) => (usedPercent >= 100 && resetsAt) || []);
    return resets.sort().at(-1) ?? null;
  }

  save(): Promise<void> {
    return this.file.save();
  }

  private of(agent: Agent): AccountLimit[] {
    const { cli, account } = accountOf(agent);
    return this.file.value.limits.filter((each) => each.cli === cli && each.account === account && isCurrent(each));
  }
}
