export interface Finding {
  /** A note is something that nsq works without. */
  verdict: 'ok' | 'note' | 'fail';
  subject: string;
  found: string;
  fix: string | null;
}

export const ok = (subject: string, found: string): Finding => ({ verdict: 'ok', subject, found, fix: null });
export const note = (subject: string, found: string, fix: string): Finding => ({
  verdict: 'note',
  subject,
  found,
  fix,
});
export const fail = (subject: string, found: string, fix: string): Finding => ({
  verdict: 'fail',
  subject,
  found,
  fix,
});
