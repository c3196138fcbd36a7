import type { TestContext } from 'vitest';
import { findProgram } from './programs';

/** The path of a program that the test drives. Without it the test is skipped with a warning, and in CI it fails. */
export function needs(program: string, context: TestContext): string {
  const path = findProgram(program);
  if (path) return path;
  const message = `NOT TESTED: "${context.task.name}" needs ${program}, which is not on PATH.`;
  if (process.env.CI) throw new Error(message);
  console.warn(message);
  return context.skip(message);
}
