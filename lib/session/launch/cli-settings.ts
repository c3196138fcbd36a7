import type { CliSettings, Config } from '../../config/types';
import { Refusal, wrongUsage } from '../../errors/refusal';
import { isBuiltInKind } from '../../protocol/clis';
import { didYouMean } from '../../text/nearest';
import { plainLine } from '../../text/plain';

/** What the config has for that agent CLI, or a refusal. */
export function settingsOf(kind: string, { agents }: Config): CliSettings {
  const settings = Object.hasOwn(agents, kind) ? agents[kind] : undefined;
  if (settings) return settings;
  const shown = plainLine(kind, 60);
  const guess = didYouMean(kind, Object.keys(agents));
  throw wrongUsage(
    `"${shown}" is not an agent CLI.${guess} To add it, put [agents.${shown}] in config.toml.`,
    'no-such-cli',
  );
}

/** For a CLI from the config. Refuses if that does not say how to ask it for this. */
export function checkHasWords(kind: string, key: 'prompt' | 'dangerous', config: Config): void {
  if (settingsOf(kind, config).words?.[key].length) return;
  const thing = { prompt: 'a first prompt', dangerous: 'dangerous mode' }[key];
  throw new Refusal(
    'not-configured',
    `The config does not say how to start ${kind} with ${thing}. Set \`${key}\` under [agents.${kind}] in config.toml.`,
  );
}

type Wishes = { kind: string } & Partial<
  Record<'prompt' | 'dangerous' | 'model' | 'plan' | 'resume' | 'lead', string | boolean>
>;

/** Refuses what a CLI from the config cannot be started with. */
export function checkConfiguredOrder(order: Wishes, config: Config): void {
  const { kind } = order;
  if (isBuiltInKind(kind)) return;
  settingsOf(kind, config);
  for (const key of ['prompt', 'dangerous'] as const) if (order[key]) checkHasWords(kind, key, config);
  if (order.lead)
    throw wrongUsage(
      `A CLI from the config cannot be given nsq's tools. Add nsq's MCP server to the settings of ${kind}.`,
    );
  const option = (['model', 'plan', 'resume'] as const).find((name) => order[name]);
  if (option) throw wrongUsage(`A CLI from the config takes no "${option}". Give ${kind} its own argument for that.`);
}
