import type { Adapter, Launch, LaunchSpec } from '../../adapter';
import { ConfiguredDriver } from './driver';

/** Where these words stand one after another among the arguments, or -1. */
function placeOf(words: readonly string[], args: readonly string[]): number {
  if (words.length === 0) return -1;
  return args.findIndex((_, start) => words.every((word, index) => args[start + index] === word));
}

function without(words: readonly string[], args: string[]): string[] {
  const place = placeOf(words, args);
  return place < 0 ? args : without(words, args.toSpliced(place, words.length));
}

function withPrompt(word: string, prompt: string): string {
  const filled = word.split('{prompt}').join(prompt);
  // A space keeps the prompt from being read as a flag.
  return filled.startsWith('-') && !word.startsWith('-') ? ` ${filled}` : filled;
}

function prepare(spec: LaunchSpec): Launch {
  const { cwd, env } = spec;
  const { prompt = [], resume = [], dangerous = [] } = spec.words ?? {};
  const [file, ...configured] = spec.command;
  const given = [...configured, ...spec.args];
  const own = spec.dangerous || spec.dangerousRevoked ? without(dangerous, given) : given;
  const settings = [...own, ...(spec.dangerous ? dangerous : [])];
  const firstPrompt = prompt.length > 0 ? spec.prompt : null;
  const args = [
    ...settings,
    // Before its first turn it has nothing to resume, and might take up another agent's conversation.
    ...(spec.argumentsUsed && placeOf(resume, own) < 0 ? resume : []),
    ...(firstPrompt === null ? [] : prompt.map((word) => withPrompt(word, firstPrompt))),
  ];
  return {
    program: { file, args, cwd, env },
    bypassesPermissions: placeOf(dangerous, settings) >= 0,
    carriesPrompt: firstPrompt !== null,
    drive: (port) => new ConfiguredDriver(port, spec.silenceMs, firstPrompt),
  };
}

/** Any CLI that is described under `[agents.NAME]` in the config. */
export const configured: Adapter = {
  title: 'From the config',
  cli: {
    can: {
      statusFrom: ['reports', 'nsq report', 'output'],
      answersBy: [],
      confirmsPrompts: false,
      dangerous: 'next launch',
      countsUsage: false,
    },
    homeVariables: [],
    markers: null,
    accountVariables: /^\w+_API_KEY$/,
    appName: 'agent',
    opensConversation: () => false,
    speaker: 'Agent',
    metering: null,
    reportsCost: false,
  },
  restartsOnUp: true,
  closesOnExit: false,
  endsByExit: false,
  prepare,
  takeOver: (port, spec) => new ConfiguredDriver(port, spec.silenceMs, null),
};
