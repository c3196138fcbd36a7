import * as z from 'zod/mini';

/** A field that a CLI may leave out, or give another type one day. It is then undefined, and the rest still counts. */
export function lenient<Schema extends z.ZodMiniType>(schema: Schema): z.ZodMiniCatch<z.ZodMiniOptional<Schema>> {
  return z.catch(z.optional(schema), undefined);
}

export const anyText = lenient(z.string());
export const anyAmount = lenient(z.number().check(z.nonnegative()));
export const anyFields = z.catch(z.record(z.string(), z.unknown()), {});

export function listOf<Item extends z.ZodMiniType>(item: Item): z.ZodMiniCatch<z.ZodMiniArray<Item>> {
  return z.catch(z.array(item), []);
}
