export { version as VERSION } from '../../package.json';

// The build puts a hash of the source here.
declare const NSQ_BUILD: string | undefined;

/** Tells two builds of one version apart. */
export const BUILD = typeof NSQ_BUILD === 'string' ? NSQ_BUILD : 'source';

/** The socket protocol only grows: a message or field is never removed, and never changes its meaning. */
export const PROTOCOL = 1;

export const RESTART_ADVICE = 'Run `nsq down && nsq up` to restart it; conversations resume.';
