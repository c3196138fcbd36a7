import * as z from 'zod/mini';
import { type Part, savedFlag, type SliceOf } from '../part';

const schema = z.object({
  /** A plain command that is meant to keep running. */
  service: savedFlag,
  /** The table of nsq.toml that it was started from, and the checkout or worktree that it was started for. */
  declared: z._default(z.nullable(z.looseObject({ table: z.string(), folder: z.string() })), null),
});

type Service = SliceOf<typeof schema, { listensOn: number | null }>;

/** Whether it is a service, where that listens, and which entry of the project's file it stands for. */
export const service: Part<Service, { type: 'listener-found'; port: number | null }> = {
  schema,
  unsaved: { listensOn: null },
  handedOver: ['listensOn'],
  on(slice, event) {
    if (event.type === 'listener-found') return { ...slice, listensOn: event.port };
    const hasEnded = event.type === 'ended' || event.type === 'starting';
    return hasEnded && slice.listensOn !== null ? { ...slice, listensOn: null } : slice;
  },
  describe: (slice) => ({
    service: slice.service,
    url: slice.listensOn === null ? null : `http://localhost:${slice.listensOn}`,
  }),
};
