import type { TestContext } from 'vitest';
import { findProgram } from './programs';

/** The path of a program that the test drives. Without it the test is skipped with a warning, and in CI it fails. */
export function needs(program: string, context: TestContext): string {
  return findProgram(program) ?? cannotRun(context, `${program}, which is not on PATH`);
}

/** Skips the test with a warning that says what it lacks. In CI it fails. */
export function cannotRun(context: TestContext, lack: string): never {
  const message = `NOT TESTED: "${context.task.name}" needs ${lack}.`;
  if (process.env.CI) throw new Error(message);
  console.warn(message);
  return context.skip(message);
}
