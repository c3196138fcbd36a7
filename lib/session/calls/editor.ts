import { basename, resolve } from 'node:path';
import * as z from 'zod/mini';
import { Refusal } from '../../errors/refusal';
import type { Program } from '../../protocol/program';
import { exists } from '../../system/stalling-paths';
import { plainLine } from '../../text/plain';
import { inheritedEnvironment } from '../launch/environment';
import { count, defineCall } from './call';

/** Most editors take `+LINE FILE`. These do not. */
function wordsFor(editor: string, file: string, line: number): string[] {
  const name = basename(editor.split(' ')[0] ?? '');
  if (/^(code|codium|cursor|windsurf)(-insiders)?$/.test(name)) return ['--goto', `${file}:${line}`];
  if (/^(hx|helix|subl|zed)$/.test(name)) return [`${file}:${line}`];
  return [`+${line}`, file];
}

/** The program that opens a file at a line in the caller's editor. */
export const editor = defineCall({
  args: z.strictObject({ folder: z.string(), path: z.string(), line: count }),
  // The editor changes files, so a read-only terminal gets none.
  effect: 'changes',
  runsProgram: true,
  needs: () => ['command'],
  async run({ folder, path, line }, { caller: { env } }): Promise<Program> {
    const file = resolve(folder, path);
    if (!(await exists(file))) throw new Refusal('no-such-file', `${plainLine(path)} is not there any more.`);
    const command = env.VISUAL || env.EDITOR || 'vi';
    return {
      file: '/bin/sh',
      args: ['-c', `${command} "$@"`, 'sh', ...wordsFor(command, file, line)],
      cwd: folder,
      env: inheritedEnvironment(env),
    };
  },
});
