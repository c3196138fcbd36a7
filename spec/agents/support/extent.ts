import { CLIS } from '../../support/clis';

/** The soak sets this, and so runs every spec on every CLI. Without it they have to fit into the time of `.ci/run`. */
export const IS_WHOLE_RUN = Boolean(process.env.NSQ_SPEC_WHOLE);

/** These are slow to start, so without the whole run they play only the table. */
const SLOW_CLIS = [CLIS.gemini, CLIS.copilot, CLIS.qwen];
export const EACH_CLI = Object.values(CLIS).filter((cli) => IS_WHOLE_RUN || !SLOW_CLIS.includes(cli));

/** The CLIs for a spec that is slow, and mostly of code that they all share. */
export const SAMPLED_CLIS = IS_WHOLE_RUN ? Object.values(CLIS) : [CLIS.claude, CLIS.codex];
