/** What nsq can do with an agent CLI. The calls refuse by it, and a spec holds the drivers and docs/agents.md to it. */
export interface Abilities {
  /** `output` is output and silence, which is a guess and is marked as one. */
  readonly statusFrom: readonly ('hooks' | 'plugin' | 'reports' | 'title' | 'record' | 'nsq report' | 'output')[];
  /** Empty if only its pane can answer a request, and then nsq cannot grant permissions for a time either. */
  readonly answersBy: readonly ('reply' | 'id' | 'keys')[];
  /** Whether the CLI tells that it has taken a prompt. */
  readonly confirmsPrompts: boolean;
  /** When a switch of dangerous mode takes effect. */
  readonly dangerous: 'live' | 'next launch';
  /** Whether nsq learns what it spends. */
  readonly countsUsage: boolean;
}
