import { Refusal } from '../errors/refusal';
import { didYouMean } from '../text/nearest';
import { plainLine } from '../text/plain';

interface Named {
  readonly id: string;
  readonly name: string;
}

/** The agent with this exact name or id or, if `byPrefix`, the only one that starts so. */
export function findAgent<T extends Named>(agents: readonly T[], wanted: string, byPrefix = false): T {
  const exact = agents.find(({ id }) => id === wanted) ?? agents.find(({ name }) => name === wanted);
  if (exact) return exact;
  const shown = plainLine(wanted, 80);
  const starting = byPrefix ? agents.filter(({ id, name }) => name.startsWith(wanted) || id.startsWith(wanted)) : [];
  if (starting.length > 1) {
    throw new Refusal(
      'ambiguous-agent',
      `"${shown}" could be ${starting.map(({ name }) => name).join(' or ')}. Give more of the name.`,
    );
  }
  if (starting[0]) return starting[0];
  const names = agents.map(({ name }) => name);
  throw new Refusal('no-such-agent', `There is no agent named "${shown}".${didYouMean(wanted, names)}`);
}
