import type { BuiltInCli } from './clis';

/** A conversation as `nsq conversations --json` prints it. */
export interface ConversationInfo {
  id: string;
  cli: BuiltInCli;
  title: string;
  /** ISO 8601. */
  updated: string;
  /** The agent of this session that has it. */
  agent: string | null;
}

/** A line as `nsq search --json` prints it. */
export interface Match {
  agent: string;
  /** `tool` is the call of a tool, `output` what came of it, and `pane` the screen and scrollback. */
  from: 'user' | 'agent' | 'tool' | 'output' | 'pane';
  /** ISO 8601, where the record tells. */
  at: string | null;
  /** Its number in that message or output, from 1. */
  line: number;
  /** A long line is cut down to the part around the match. */
  text: string;
  /** The lines around it that no other match has. */
  before: string[];
  after: string[];
}
