export { version as VERSION } from '../../package.json';

// The build puts a hash of the source here.
declare const NSQ_BUILD: string | undefined;

/** Tells two builds of one version apart. */
export const BUILD = typeof NSQ_BUILD === 'string' ? NSQ_BUILD : 'source';

// The socket protocol only grows: a message or field is never removed, and never changes its meaning. A client speaks
// the newest that both ends know. Protocol 2 added `progress`, and the patch of `diff` as frames of bytes.
export const OLDEST_PROTOCOL = 1;
export const NEWEST_PROTOCOL = 2;

export const RELOAD_ADVICE = 'Run `nsq reload` to hand the session to this nsq; the agents keep running.';
// In a pane, `down` would end the shell before it got to `up`.
export const RESTART_ADVICE = 'From outside nsq, run `nsq down && nsq up` to restart it; conversations resume.';
