import * as z from 'zod/mini';
import { NOTHING_SPENT, type Usage } from '../../../protocol/usage';
import { type Part, savedText, type SliceOf } from '../part';

const amount = z.nullable(z.number());
const savedUsage = z.object({
  input: amount,
  output: amount,
  cacheRead: amount,
  cacheWrite: amount,
  cost: amount,
  context: z.nullable(z.object({ used: amount, size: amount })),
});

const schema = z.object({
  /** A copy of its ledger's totals. */
  usage: z._default(z.nullable(savedUsage), null),
  /** Null unless its last launch has said. */
  reportsCost: z._default(z.nullable(z.boolean()), null),
  /** Who serves its model, where the CLI can use several. */
  provider: savedText,
});

type UsageEvent =
  | { type: 'usage-counted'; usage: Usage }
  | { type: 'cost-reported'; isReported: boolean }
  | { type: 'provider-reported'; name: string };

/** What the agent has spent. */
export const usage: Part<SliceOf<typeof schema>, UsageEvent> = {
  schema,
  on(slice, event) {
    switch (event.type) {
      case 'account-seen':
        return slice.usage ? slice : { ...slice, usage: { ...NOTHING_SPENT, context: null } };
      case 'guest-typed':
        return { ...slice, reportsCost: null, provider: null };
      case 'usage-counted':
        return { ...slice, usage: event.usage };
      case 'cost-reported':
        return { ...slice, reportsCost: event.isReported };
      case 'provider-reported':
        return { ...slice, provider: event.name };
      default:
        return slice;
    }
  },
  describe: (slice) => ({ usage: slice.usage }),
};
