import * as z from 'zod/mini';
import type { Budget } from '../../../protocol/usage';
import type { Part, SliceOf } from '../part';

const schema = z.object({
  budget: z._default(z.nullable(z.object({ unit: z.enum(['tokens', 'dollars']), amount: z.number() })), null),
  overBudget: z._default(z.nullable(z.enum(['own', 'daily'])), null),
});

export type BudgetEvent =
  | { type: 'budget-set'; budget: Budget | null }
  /** `progress` is how much of it is used, in words. */
  | { type: 'budget-reached'; which: 'own' | 'daily'; progress: string; wasAtWork: boolean }
  | { type: 'budget-lifted' }
  /** It has been stopped, since an interrupt did not end its spending. */
  | { type: 'budget-enforced'; reason: string };

/** How much the agent may spend, and whether it has. */
export const budget: Part<SliceOf<typeof schema>, BudgetEvent> = {
  schema,
  on(slice, event) {
    if (event.type === 'budget-set') return { ...slice, budget: event.budget };
    if (event.type === 'budget-reached') return { ...slice, overBudget: event.which };
    return event.type === 'budget-lifted' ? { ...slice, overBudget: null } : slice;
  },
  describe: (slice) => ({ budget: slice.budget, overBudget: slice.overBudget }),
};
