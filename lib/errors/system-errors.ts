import { codeOf, messageOf, Refusal } from './refusal';

const SHORTAGES: Record<string, string> = {
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EROFS: 'the disk is read-only',
  EMFILE: 'nsq has as many files open as it may',
  ENFILE: 'the system has as many files open as it may',
};

/** The cause in plain words, to continue a sentence. */
export function causeOf(error: unknown): string {
  return SHORTAGES[codeOf(error) ?? ''] ?? messageOf(error);
}

export function isOutOfDescriptors(error: unknown): boolean {
  return codeOf(error) === 'EMFILE' || codeOf(error) === 'ENFILE';
}

export function outOfDescriptors(): Refusal {
  return new Refusal(
    'out-of-descriptors',
    'nsq has run out of file descriptors. Stop or remove an agent, or start nsq again with a higher `ulimit -n`.',
  );
}

/** Any error as something to tell the user. One that nsq did not expect is logged too. */
export function asRefusal(error: unknown, log: (error: unknown) => void): Refusal {
  if (error instanceof Refusal) return error;
  if (isOutOfDescriptors(error)) return outOfDescriptors();
  log(error);
  const shortage = SHORTAGES[codeOf(error) ?? ''];
  if (shortage) return new Refusal('cannot-write', `nsq cannot write: ${shortage}. Fix that, and try again.`);
  return new Refusal('internal-error', `nsq ran into an error: ${messageOf(error)}.`);
}
