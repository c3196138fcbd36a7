import type { Git } from '../../git/git';
import { conflictsBetween } from '../../git/landing';
import { Serial } from '../../lifetime/serial';

/** One look at a checkout. A later look is another object, so no result outlives the files that it is of. */
interface Side {
  git: Git;
  copied: readonly string[];
}

/** The files that conflict, or null where git cannot tell. */
type Outcome = string[] | null | 'pending';

/** Tries the work in two checkouts against each other, once for each pair and one pair at a time. */
export class TrialMerges {
  private readonly outcomes = new WeakMap<Side, WeakMap<Side, Outcome>>();
  private readonly trials = new Serial();

  constructor(
    private readonly isCurrent: (side: Side) => boolean,
    private readonly onOutcome: () => void,
  ) {}

  /** Starts the trial if there has been none. */
  between(one: Side, other: Side): Outcome {
    const known = this.outcomes.get(one)?.get(other);
    if (known !== undefined) return known;
    this.note(one, other, 'pending');
    void this.trials.run(async () => {
      if (!this.isCurrent(one) || !this.isCurrent(other)) return;
      this.note(one, other, await conflictsBetween(one, other).catch(() => null));
      this.onOutcome();
    });
    return 'pending';
  }

  private note(one: Side, other: Side, outcome: Outcome): void {
    this.outcomes.set(one, (this.outcomes.get(one) ?? new WeakMap<Side, Outcome>()).set(other, outcome));
    this.outcomes.set(other, (this.outcomes.get(other) ?? new WeakMap<Side, Outcome>()).set(one, outcome));
  }
}
