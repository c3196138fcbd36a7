import { plainLine } from '../../text/plain';
import type { DriverPort } from '../adapter';

const MAX_REPORT_LENGTH = 4096;
// A program that invents an id for every report must not grow the host.
const MAX_RECORDS = 256;
// At three bytes each, they stay within the protocol's 2,048.
const MAX_TEXT_CHARS = 680;
const STATES = ['idle', 'working', 'done', 'blocked', 'error', 'clear'] as const;
const CONTROL = /[\x00-\x1f\x7f-\x9f]/;

/** One status report of the Program Status Protocol, OSC 7501. */
export interface Report {
  state: (typeof STATES)[number];
  /** Empty for the program's own record. */
  id: string;
  kind: string | null;
  app: string | null;
  text: string | null;
}

/** Null for a query, and for a report that the protocol says to drop. */
export function parseReport(source: string): Report | null {
  if (source.length > MAX_REPORT_LENGTH) return null;
  const fields = new Map([...source.matchAll(/(?:^|:)(\w+)=([^:]*)/g)].map(([, key, value]) => [key, value]));
  const state = STATES.find((known) => known === fields.get('state'));
  const [message, title] = ['msg', 'title'].map((key) => Buffer.from(fields.get(key) ?? '', 'base64').toString());
  if (!state || CONTROL.test(`${message}${title}`)) return null;
  return {
    state,
    id: fields.get('id') ?? '',
    kind: fields.get('kind') ?? null,
    app: fields.get('app') ?? null,
    text: message || title || null,
  };
}

/** The report of a program's own record that says this. */
export function reportSource(state: Report['state'], text: string): string {
  return `state=${state}:msg=${Buffer.from(plainLine(text, MAX_TEXT_CHARS)).toString('base64')}`;
}

/** The latest report for each of a program's records. */
export class ReportBoard {
  private readonly records: Map<string, Report>;

  constructor(port?: Pick<DriverPort, 'keep'>) {
    this.records = port?.keep('reports', () => this.records) ?? new Map<string, Report>();
  }

  clear(): void {
    this.records.clear();
  }

  get ownState(): Report['state'] | undefined {
    return this.records.get('')?.state;
  }

  /** What the program waits on, in any of its records. */
  get blocked(): Report | undefined {
    return [...this.records.values()].find(({ state }) => state === 'blocked');
  }

  apply(report: Report): void {
    if (report.state !== 'clear') {
      if (this.records.size < MAX_RECORDS || this.records.has(report.id)) this.records.set(report.id, report);
      return;
    }
    for (const id of this.records.keys()) {
      if (report.id === '' || id === report.id || id.startsWith(`${report.id}/`)) this.records.delete(id);
    }
  }
}
