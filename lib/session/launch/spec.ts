import { join } from 'node:path';
import type { Adapter, DriverSpec, HookAddress, Launch, LaunchSpec, ToolServer } from '../../agents/adapter';
import type { SessionPaths } from '../../protocol/paths';
import { bypassIsRevoked } from '../agent/parts/permissions';
import { firstPromptOf } from '../agent/parts/queue';
import type { AgentRecord } from '../agent/record';
import type { SessionServices } from '../services';
import type { LaunchSetup } from './live-launch';

type FromRecord = Omit<LaunchSpec, 'command' | 'args' | 'cwd' | 'env' | 'layer' | 'listen' | 'withoutLayer'>;

function toolServer(agentId: string, { home, name }: SessionPaths): ToolServer {
  const env = { NSQ_HOME: home, NSQ_SESSION: name, NSQ_AGENT: agentId };
  return { command: process.execPath, args: [join(__dirname, 'start-cli.js'), 'mcp'], env };
}

/** What a launch has to know of the agent's past, be it the pane's own process or a guest in its shell. */
export function specFrom(record: AgentRecord, { config, paths }: SessionServices): FromRecord {
  const { conversation, transcript, folder, mode } = record.conversation;
  return {
    model: record.identity.model,
    prompt: firstPromptOf(record.queue),
    conversation,
    transcript,
    folder,
    mode,
    argumentsUsed: !record.identity.argumentsUnused,
    dangerous: record.permissions.dangerous,
    dangerousRevoked: bypassIsRevoked(record.permissions),
    resumesGuest: record.guest.guestStays && !record.guest.guest?.wrapped,
    tools: record.team.lead ? toolServer(record.identity.id, paths) : null,
    loginShell: config.login_shell,
    silenceMs: config.silence * 1000,
    words: config.agents[record.identity.kind]?.words,
    wrapsStatusLine: config.usage.status_line,
  };
}

/** Has the adapter prepare a launch, and notes the address that it asks for. */
export async function prepareLaunch(
  adapter: Adapter,
  kind: string,
  spec: DriverSpec,
  openHooks: () => Promise<HookAddress>,
): Promise<{ launch: Launch; setup: LaunchSetup }> {
  const setup: LaunchSetup = { kind, spec, address: null };
  const listen = async (): Promise<HookAddress> => (setup.address = await openHooks());
  return { launch: await adapter.prepare({ ...spec, listen }), setup };
}
