import type { DriverPort } from '../adapter';

/**
 * Keeps some of an object's fields for the next host, and gives it those that the last host kept. Call it once the
 * fields have their first values. True if there were any.
 */
export function keepFields(port: Pick<DriverPort, 'keep'>, name: string, owner: object, fields: () => object): boolean {
  const kept = port.keep(name, fields);
  Object.assign(owner, kept);
  return kept !== undefined;
}
