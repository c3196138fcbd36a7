import type { SessionPaths } from '../protocol/paths';
import { BoundedLog } from './bounded-log';

// Some five thousand events, and as many again in the older generation.
const TIMELINE_BYTES = 1024 * 1024;

export const timelineFile = (paths: SessionPaths): BoundedLog => new BoundedLog(paths.timeline, TIMELINE_BYTES);
