import type { Adapter, Diagnosis, Installation, Launch, LaunchSpec } from '../../adapter';
import { type Flags, hasFlag, userArguments, withoutFlags } from '../../launch/arguments';
import { diagnoseWithCurl, hookCommands } from '../../launch/layer';
import { CodexDriver } from './driver';
import { hookFlags } from './hooks';
import { history } from './rollout';
import { settingsWithoutBypass } from './settings';

// Codex exits on a hook that it does not know. This is the oldest version that is known to take all of ours.
const OLDEST_VERSION = '0.177.0';
const BYPASS_FLAG = '--dangerously-bypass-approvals-and-sandbox';
const UNSANDBOXED = /^danger-full-access$/;
const BYPASS: Flags = { [BYPASS_FLAG]: 'switch', '--yolo': 'switch', '-s': UNSANDBOXED, '--sandbox': UNSANDBOXED };
const APPROVAL: Flags = { '-a': 'value', '--ask-for-approval': 'value', '--approve-for-me': 'switch' };
const SANDBOX: Flags = { '-s': 'value', '--sandbox': 'value', '--approve-for-me': 'switch' };
const FOLDER: Flags = { '-C': 'value', '--cd': 'value' };
const WITHOUT_INPUT_BOX = ['exec', 'e', 'review'];
const MODEL: Flags = { '-m': 'value', '--model': 'value' };

function diagnose(installation: Installation): Promise<Diagnosis> {
  return diagnoseWithCurl(installation, OLDEST_VERSION);
}

/** The user's arguments, with dangerous mode as it should be. Codex refuses flags that contradict each other. */
async function withPermissions(spec: LaunchSpec, args: string[]): Promise<string[]> {
  if (spec.dangerous) return [...withoutFlags(args, { ...BYPASS, ...APPROVAL, ...SANDBOX }), BYPASS_FLAG];
  if (!spec.dangerousRevoked) return args;
  // A conversation remembers that it bypassed approvals, until it is told something else.
  const own = withoutFlags(args, { ...BYPASS, '-a': /^never$/, '--ask-for-approval': /^never$/ });
  const { approval, sandbox } = await settingsWithoutBypass(spec);
  return [
    ...own,
    ...(hasFlag(own, APPROVAL) ? [] : ['-a', approval]),
    ...(hasFlag(own, SANDBOX) ? [] : ['-s', sandbox]),
  ];
}

/** Drops a `resume` or `fork` of the user's, which chose the conversation of the first launch. */
function withoutChoiceOfConversation(args: string[]): string[] {
  const index = args.findIndex((word) => word === 'resume' || word === 'fork');
  if (index < 0) return args;
  const named = args[index + 1]?.startsWith('-') === false;
  return withoutFlags(args.toSpliced(index, named ? 2 : 1), { '--last': 'switch', '--all': 'switch' });
}

async function prepare(spec: LaunchSpec): Promise<Launch> {
  const { command, cwd, env, conversation, model, prompt } = spec;
  const given = userArguments(spec, withoutChoiceOfConversation);
  const own = await withPermissions(spec, withoutFlags(given, model === null ? {} : MODEL));
  const layer = spec.withoutLayer ? [] : hookFlags((await hookCommands(spec)).prompt);
  const carriesPrompt = prompt !== null && own.some((word) => WITHOUT_INPUT_BOX.includes(word));
  const operands = [conversation, carriesPrompt ? prompt : null].filter((word) => word !== null);
  const args = [
    ...own,
    ...layer,
    // With `-c`, Codex does without its shared server in any case, and warns of that.
    ...(spec.withoutLayer || own.includes('--no-daemon') ? [] : ['--no-daemon']),
    ...(model === null ? [] : [`--model=${model}`]),
    // Without a folder, it asks which one to use if the conversation began in another.
    ...(conversation === null ? [] : ['resume', ...(hasFlag(own, FOLDER) ? [] : [`--cd=${cwd}`])]),
    ...(operands.length > 0 ? ['--', ...operands] : []),
  ];
  return {
    program: { file: command[0], args, cwd, env },
    bypassesPermissions: hasFlag(own, BYPASS),
    carriesPrompt,
    drive: (port) => new CodexDriver(port, spec).diagnosedBy(diagnose(spec)),
  };
}

export const codex: Adapter = {
  title: 'Codex',
  cli: {
    homeVariables: ['CODEX_HOME', 'CODEX_SQLITE_HOME'],
    markers: /^CODEX_(?:THREAD_ID|SESSION_ID|TOOL_CALL_ID|CI|VERSION|SANDBOX\w*|MANAGED_\w+)$/,
    liveDangerous: false,
    resumeCommand: (conversation) => ['codex', 'resume', conversation],
    history,
    diagnose,
  },
  restartsOnUp: true,
  closesOnExit: false,
  endsByExit: false,
  prepare,
};
