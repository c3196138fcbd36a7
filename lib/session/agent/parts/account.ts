import * as z from 'zod/mini';
import { plainLine } from '../../../text/plain';
import { type Part, savedText, type SliceOf } from '../part';

type Marks = Readonly<Record<string, string>>;

const schema = z.object({
  /** The account variables of the last launch. Null if they are not known. */
  accountMarks: z._default(z.nullable(z.record(z.string(), z.string())), null),
  /** The same for all agents that use one account. */
  accountMark: savedText,
});

/** `change` is a sentence on how those differ from the launch before. */
type Account = SliceOf<typeof schema, { change: string | null }>;

function differences(before: Marks, now: Marks): string[] {
  const names = [...new Set([...Object.keys(before), ...Object.keys(now)])].sort();
  return names.flatMap((name) => {
    if (before[name] === now[name]) return [];
    if (now[name] === undefined) return `${plainLine(name)} is gone`;
    return `${plainLine(name)} ${before[name] === undefined ? 'is new' : 'differs'}`;
  });
}

/** Notices when a CLI is started again with other keys or another profile, and so perhaps on another account. */
export const account: Part<Account> = {
  schema,
  unsaved: { change: null },
  handedOver: ['change'],
  on(slice, event) {
    if (event.type === 'guest-typed') return { accountMarks: null, accountMark: null, change: null };
    if (event.type === 'ended' || event.type === 'guest-left' || event.type === 'starting')
      return { ...slice, change: null };
    if (event.type !== 'account-seen') return slice;
    const changes = differences(slice.accountMarks ?? event.marks, event.marks);
    const change = changes.length > 0 ? `Its account may have changed: ${changes.join(', ')}.` : null;
    return { accountMarks: event.marks, accountMark: event.account, change };
  },
  describe: () => ({}),
};
