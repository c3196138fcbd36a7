// In a shell pane, what reads the keys can change at any moment. A prompt for a guest must never reach the shell, which
// would run it, and the Enter after a command must never reach a CLI, where it could grant a permission.
import { Refusal } from '../../errors/refusal';
import { until } from '../../lifetime/until';
import { cliInFront } from '../launch/guest-process';
import type { Agent } from './agent';

// From the start of a CLI's starter until the host has heard from it, on a loaded machine.
const ADMISSION_PATIENCE_MS = 2000;

export function guestHasLeft({ name }: Agent): Refusal {
  return new Refusal('guest-left', `The agent CLI in ${name} has ended, and nothing was typed into its shell.`);
}

/** Refuses unless the CLI that this agent had a moment ago, if any, still has the terminal. */
export async function checkCliInFront(agent: Agent): Promise<void> {
  const hadCli = agent.cli !== null;
  await agent.lookAtGuest();
  if (hadCli && !agent.cli) throw guestHasLeft(agent);
  if (agent.launch?.standing !== 'suspended') return;
  throw new Refusal('guest-suspended', `The agent CLI in ${agent.name} is suspended. Type fg in its pane.`);
}

/** After a guest has failed to come back, it takes `force` to say that the text is meant for the shell. */
export function checkGuestIsNotMissed(agent: Agent, force: boolean): void {
  if (!agent.record.guest.guestMissed) return;
  if (force) return agent.apply({ type: 'shell-used' });
  const cause = `The agent CLI in ${agent.name} did not start again, and its shell would run this. Nothing was sent.`;
  throw new Refusal('guest-missed', cause, { agent: agent.name });
}

/** Waits for a CLI that has just been typed to become the guest. Refuses if one runs of which nsq knows nothing. */
export async function checkNoUnknownCli(agent: Agent): Promise<void> {
  const { adapter, launch, name, pane } = agent;
  const pid = launch?.pid;
  if (!adapter.closesOnExit || agent.cli || !pid || launch.summary.guest !== null) return;
  const cli = await cliInFront(pid);
  if (cli === null) return;
  await until(agent.updated, () => agent.cli ?? undefined, AbortSignal.timeout(ADMISSION_PATIENCE_MS)).catch(
    () => null,
  );
  // A CLI that runs for a script does not read the terminal, so it asks for no pastes.
  if (agent.cli || launch.summary.guest !== null || !pane.bracketedPaste) return;
  if ((await cliInFront(pid)) === null) return;
  throw new Refusal(
    'cli-not-followed',
    `${cli} runs in ${name} unseen by nsq, and may be at a dialog that Enter would approve. Nothing was sent. ` +
      `Quit it and type \`${cli}\` with no path, or type in its pane.`,
  );
}
