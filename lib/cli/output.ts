import { writeSync } from 'node:fs';
import { codeOf } from '../errors/refusal';
import { LINE_CONTROLS, plainText } from '../text/plain';

const STDOUT = 1;
const STDERR = 2;
const BARE_IN_JSON = new RegExp(String.raw`[\x7f-\x9f${LINE_CONTROLS}]`, 'g');
// A pipe that another program has made non-blocking is full: its reader needs a moment.
const FULL_PIPE_WAIT_MS = 5;

/** Straight to the descriptor: `process.stdout` takes milliseconds to set up, and would queue without bound. */
function writeAll(fd: number, data: string | Uint8Array): void {
  const bytes = typeof data === 'string' ? Buffer.from(data) : data;
  for (let written = 0; written < bytes.length;) {
    try {
      written += writeSync(fd, bytes, written);
    } catch (error) {
      // The reader has what it wanted, or the terminal has gone.
      if (codeOf(error) === 'EPIPE' || codeOf(error) === 'EIO') process.exit();
      if (codeOf(error) !== 'EAGAIN') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, FULL_PIPE_WAIT_MS);
    }
  }
}

export const write = (data: string | Uint8Array): void => writeAll(STDOUT, data);

/** Prints text that may come from an agent. Nothing for an empty one. */
export function print(text: string): void {
  if (text) write(`${plainText(text).replace(/\n$/, '')}\n`);
}

/** JSON leaves some controls bare, and a terminal would obey them. */
export function printJson(value: unknown, indent = 2): void {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  write(`${JSON.stringify(value, null, indent).replace(BARE_IN_JSON, escape)}\n`);
}

export function warn(message: string): void {
  writeAll(STDERR, `nsq: ${plainText(message)}\n`);
}

/** Output of a program that the host runs for this command. It goes to standard error, and keeps no colours. */
export function showProgress(text: string): void {
  const { stripVTControlCharacters } = process.getBuiltinModule('node:util');
  writeAll(STDERR, plainText(stripVTControlCharacters(text).replace(/\r+\n?/g, '\n')));
}

export const isTerminal = (fd: number): boolean => process.getBuiltinModule('node:tty').isatty(fd);

export function usesColour(): boolean {
  return !process.env.NO_COLOR && process.env.TERM !== 'dumb' && isTerminal(STDOUT);
}
