import type { Installation } from '../../agents/adapter';
import { adapterOf } from '../../agents/registry';
import { type Entry, formatHistory } from '../../agents/transcript/history';
import { Refusal } from '../../errors/refusal';
import type { Caller } from '../../protocol/program';
import { isFolder } from '../../system/stalling-paths';
import type { Agent } from '../agent/agent';
import { installationOf } from '../launch/command';
import { launchEnvironment } from '../launch/environment';
import type { SessionServices } from '../services';

/** An agent's conversation, from its CLI's own record. */
export async function readConversation(
  { name, record }: Agent,
  caller: Caller,
  services: SessionServices,
): Promise<{ speaker: string; entries: Entry[] }> {
  const { guest, guestFile } = record.guest;
  const identity = guest ? { ...record.identity, kind: guest.kind, homeEnv: guest.homeEnv } : record.identity;
  const { cli } = adapterOf(identity);
  const { conversation, transcript } = record.conversation;
  if (!cli) {
    throw new Refusal('has-no-conversation', `${name} is not an agent CLI, so it has no conversation.`, {
      agent: name,
    });
  }
  if (!cli.entries)
    throw new Refusal('has-no-conversation', `${name} is a CLI from the config, so nsq cannot read its conversation.`, {
      agent: name,
    });
  if (conversation === null) {
    throw new Refusal('no-conversation-yet', `${name} has no conversation yet. Send it a prompt first.`);
  }
  const cwd = (await isFolder(identity.cwd).catch(() => false)) ? identity.cwd : caller.cwd;
  const installation: Installation = guestFile
    ? { command: [guestFile], cwd, env: await launchEnvironment(identity, caller.env, services) }
    : await installationOf({ ...identity, cwd }, caller, services);
  return { speaker: cli.speaker, entries: await cli.entries(installation, conversation, transcript) };
}

export async function historyOf(agent: Agent, caller: Caller, services: SessionServices): Promise<string> {
  const { speaker, entries } = await readConversation(agent, caller, services);
  return formatHistory(entries, speaker);
}
