import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../../errors/refusal';
import { writePatch } from '../../git/changes';
import { findCheckout } from '../../git/repository';
import { plainLine } from '../../text/plain';
import type { Agent } from '../agent/agent';
import type { GitAccess } from './access';

// The most that V8 holds in one string is twice this.
const TEXT_LIMIT_BYTES = 256 * 1024 * 1024;

/** Hands over the agent's patch byte for byte, and no faster than `write` takes it. */
export async function streamDiff(
  agent: Agent,
  access: GitAccess,
  write: (bytes: Buffer) => Promise<void> | void,
): Promise<void> {
  const { name } = agent;
  const { worktree } = agent.record.checkout;
  const { cwd } = agent.record.identity;
  const git = access.gitIn(worktree?.path ?? cwd);
  const checkout = await findCheckout(git);
  if (!checkout) {
    throw new Refusal(
      'no-diff',
      `${name} works in ${plainLine(cwd)}, which is not in a git repository, so there is no diff.`,
    );
  }
  const record = worktree && (await access.recordOf({ name, worktree }));
  await git.inScratchFolder(async (folder) => {
    const file = join(folder, 'patch');
    await writePatch(git.at(checkout.top), record, file);
    for await (const bytes of createReadStream(file, { signal: access.work.signal })) await write(bytes as Buffer);
  });
}

export async function diffAsText(agent: Agent, access: GitAccess): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  await streamDiff(agent, access, (bytes) => {
    chunks.push(bytes);
    size += bytes.length;
    if (size <= TEXT_LIMIT_BYTES) return;
    throw new Refusal('too-large', `The diff of ${agent.name} is too large to show. Send it to a file from a shell.`);
  });
  return Buffer.concat(chunks).toString();
}
