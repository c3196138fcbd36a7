import { wrongUsage } from '../errors/refusal';
import { counted } from './count';
import { plainLine } from './plain';

const SECONDS = { d: 86_400, h: 3600, m: 60, s: 1 };
const PART = /(\d+(?:\.\d+)?|\.\d+) *(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?) */gi;

/** "90s", "30m" or "1h30m" in milliseconds. Null for anything else. */
export function durationMs(text: string): number | null {
  const parts = [...text.trim().matchAll(PART)];
  if (parts.length === 0 || text.trim().replace(PART, '') !== '') return null;
  const unitOf = (unit = ''): number => SECONDS[unit.charAt(0).toLowerCase() as keyof typeof SECONDS];
  return Math.round(parts.reduce((sum, [, amount, unit]) => sum + Number(amount) * unitOf(unit) * 1000, 0));
}

/** As `durationMs`, for a flag. A bare number is refused unless it is known to be seconds. */
export function parseDuration(text: string, flag: string, bare: 'seconds' | 'refused'): number {
  const ms = durationMs(bare === 'seconds' && /^[\d.]+$/.test(text) ? `${text}s` : text);
  if (ms !== null) return ms;
  const expected =
    bare === 'seconds' ? 'seconds, or a time such as 5m' : 'a time with its unit, such as 90s, 30m or 1h30m';
  throw wrongUsage(`${flag} takes ${expected}, not "${plainLine(text, 40)}".`);
}

/** A moment of the past in milliseconds, given as a time ago, a time of day, or a local date with or without a time. */
export function parseSince(text: string, flag: string, now = new Date()): number {
  const [, hours, minutes] = /^([01]?\d|2[0-3]):([0-5]\d)$/.exec(text) ?? [];
  if (hours !== undefined) {
    const moment = new Date(now);
    moment.setHours(Number(hours), Number(minutes), 0, 0);
    return moment > now ? moment.setDate(moment.getDate() - 1) : moment.getTime();
  }
  // A date with no time would be read as UTC.
  const date = /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text.length === 10 ? `${text}T00:00` : text) : NaN;
  if (!Number.isNaN(date)) return date;
  const agoMs = durationMs(text);
  if (agoMs !== null) return now.getTime() - agoMs;
  throw wrongUsage(`${flag} takes a time such as 8h, 22:00 or 2026-03-01, not "${plainLine(text, 40)}".`);
}

/** In its largest whole unit: "45s", "3m". */
export function roughDuration(ms: number): string {
  const [unit, seconds] = Object.entries(SECONDS).find(([, each]) => ms >= each * 1000) ?? ['s', 1];
  return `${Math.max(0, Math.floor(ms / 1000 / seconds))}${unit}`;
}

/** "17:05:30", in local time. */
export function timeOfDay(timestamp: string): string {
  return new Date(timestamp).toTimeString().slice(0, 8);
}

/** "17:05" today, and "Mon 17:05" on another day. */
export function clockTime(timestamp: string, now = new Date()): string {
  const then = new Date(timestamp);
  const day = then.toDateString() === now.toDateString() ? '' : `${then.toDateString().slice(0, 3)} `;
  return `${day}${timeOfDay(timestamp).slice(0, 5)}`;
}

/** "14 days left", rounded up. */
export function daysLeft(until: string): string {
  return `${counted(Math.max(1, Math.ceil((Date.parse(until) - Date.now()) / 1000 / SECONDS.d)), 'day')} left`;
}
