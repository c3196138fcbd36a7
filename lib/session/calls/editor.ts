import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import * as z from 'zod/mini';
import { Refusal } from '../../errors/refusal';
import type { Environment, Program } from '../../protocol/program';
import { PRIVATE_FOLDER } from '../../system/private-folder';
import { exists } from '../../system/stalling-paths';
import { plainLine } from '../../text/plain';
import { inheritedEnvironment } from '../launch/environment';
import { withPortAt } from '../launch/port';
import { count, defineCall } from './call';

/** Most editors take `+LINE FILE`. These do not. */
function wordsFor(editor: string, file: string, line: number): string[] {
  const name = basename(editor.split(' ')[0] ?? '');
  if (/^(code|codium|cursor|windsurf)(-insiders)?$/.test(name)) return ['--goto', `${file}:${line}`];
  if (/^(hx|helix|subl|zed)$/.test(name)) return [`${file}:${line}`];
  return [`+${line}`, file];
}

function editorProgram(env: Environment, cwd: string, words: (command: string) => string[]): Program {
  const command = env.VISUAL || env.EDITOR || 'vi';
  const args = ['-c', `${command} "$@"`, 'sh', ...words(command)];
  return { file: '/bin/sh', args, cwd, env: inheritedEnvironment(env) };
}

/** The program that opens a file at a line in the caller's editor. */
export const editor = defineCall({
  args: z.strictObject({ folder: z.string(), path: z.string(), line: count }),
  // The editor changes files, so a read-only terminal gets none.
  effect: 'changes',
  runsProgram: true,
  needs: () => ['command'],
  async run({ folder, path, line }, { session, caller: { env } }): Promise<Program> {
    const file = resolve(folder, path);
    if (!(await exists(file))) throw new Refusal('no-such-file', `${plainLine(path)} is not there any more.`);
    const program = editorProgram(env, folder, (command) => wordsFor(command, file, line));
    return { ...program, env: await withPortAt(folder, program.env, session.services) };
  },
});

/** A private file with this text, and the program that edits it. The caller reads the file and removes its folder. */
export const promptEditor = defineCall({
  args: z.strictObject({ text: z.string() }),
  effect: 'changes',
  runsProgram: true,
  needs: () => ['command'],
  async run({ text }, { session, caller }) {
    const { scratch } = session.services.paths;
    await mkdir(scratch, { recursive: true, mode: PRIVATE_FOLDER });
    const folder = await mkdtemp(join(scratch, 'prompt-'));
    const file = join(folder, 'prompt.md');
    await writeFile(file, text);
    return { file, program: editorProgram(caller.env, folder, () => [file]) };
  },
});
