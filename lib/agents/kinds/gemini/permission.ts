import { basename, resolve } from 'node:path';
import * as z from 'zod/mini';
import type { Answer, Question, Reply, Request } from '../../../status/types';
import type { DialogKey } from '../../driver/key-answers';
import {
  permissionRequest,
  planRequest,
  questionRequest,
  replacementDiff,
  type RequestContent,
} from '../../driver/request-text';
import { anyText, lenient, listOf } from '../../transcript/lenient';
import { compact, type ShownDialog } from './dialog-screen';
import type { Call } from './record';
import type { Keys } from './settings';

const SHELL = 'run_shell_command';
const EDITS = ['write_file', 'replace'];
const QUESTION = 'ask_user';
export const PLAN = 'exit_plan_mode';
export const SUBAGENT = 'invoke_agent';
const ONLY_READ = /^(?:read_\w+|glob|grep_search|list_\w+|google_web_search|update_topic|write_todos|complete_task)$/;
const FOR_SESSION = /^Allow (?:tool )?for this session/;

const Questions = listOf(
  z.object({
    question: z.string(),
    type: anyText,
    multiSelect: lenient(z.boolean()),
    options: listOf(z.object({ label: z.string() })),
  }),
);

const textIn = ({ args }: Call, name: string): string => anyText.parse(args[name]) ?? '';

/** Null if the calls only read. Empty if they may have written anything. */
export function filesWritten(calls: Call[], cwd: string): string[] | null {
  const writing = calls.filter(({ name }) => !ONLY_READ.test(name) && name !== QUESTION);
  const edits = writing.filter(({ name, status }) => EDITS.includes(name) && status === 'success');
  return writing.length === 0 ? null : edits.map((call) => resolve(cwd, textIn(call, 'file_path')));
}

function fitsHeading(call: Call, heading: string): boolean {
  if (call.name === QUESTION) return heading.startsWith('Answer Questions');
  if (call.name === PLAN) return heading.startsWith('Ready to start');
  const [shown, tool] = [compact(heading), compact(call.displayName ?? call.name)];
  const isCutShort = shown.endsWith('…');
  const startsWith = (text: string): boolean =>
    shown.startsWith(text) || (isCutShort && text.startsWith(shown.slice(0, -1)));
  if (call.name === SHELL) return startsWith(tool + compact(textIn(call, 'command').trim().split('\n')[0] ?? ''));
  if (!EDITS.includes(call.name)) return startsWith(tool);
  // A long path is shortened.
  return startsWith(tool) && (/…|\.\.\./.test(shown) || shown.includes(compact(basename(textIn(call, 'file_path')))));
}

/** The calls that the dialog may be for: mostly one, and none if it is for something that the record lacks. */
export function callsShown(calls: Call[], { heading, body }: ShownDialog): Call[] {
  const fitting = calls.filter((call) =>
    heading === null ? !ONLY_READ.test(call.name) && call.name !== SUBAGENT : fitsHeading(call, heading),
  );
  const exact = fitting.filter((call) => call.name === SHELL && compact(textIn(call, 'command')) === body);
  const distinct = new Map(
    (exact.length > 0 ? exact : fitting).map((call) => [JSON.stringify([call.name, call.args]), call]),
  );
  return [...distinct.values()];
}

function questionsOf({ args }: Call): Question[] {
  return Questions.parse(args.questions).map(({ question, type, options, multiSelect = false }) => ({
    text: question,
    options: type === 'yesno' ? ['Yes', 'No'] : type === 'text' ? [] : options.map(({ label }) => label),
    multiple: multiSelect && type !== 'yesno' && type !== 'text',
  }));
}

function describePermission(call: Call): RequestContent {
  const [command, file] = [textIn(call, 'command'), textIn(call, 'file_path')];
  if (call.name === SHELL) {
    const alwaysEffect = 'allow commands that start like this one, for this session';
    return permissionRequest(`Gemini wants to run: ${command}`, command, { alwaysEffect });
  }
  if (EDITS.includes(call.name)) {
    const diff = replacementDiff(textIn(call, 'old_string'), textIn(call, 'new_string') || textIn(call, 'content'));
    const extras = { alwaysEffect: 'allow all edits, for this session', format: 'diff' as const };
    return permissionRequest(`Gemini wants to ${call.name === 'replace' ? 'edit' : 'write'}: ${file}`, diff, extras);
  }
  const extras = { alwaysEffect: 'allow this tool, for this session' };
  return permissionRequest(
    `Gemini wants to use ${call.displayName ?? call.name}`,
    JSON.stringify(call.args, null, 2),
    extras,
  );
}

/** Null if there is nothing that nsq could answer. `plan` is the text of the plan, where a call proposes one. */
export function describe(calls: Call[], { choices }: ShownDialog, plan: string): RequestContent | null {
  const [call, ...others] = calls;
  if (!call) return null;
  if (calls.some(({ name }) => name === QUESTION || name === PLAN)) {
    if (others.length > 0) return null;
    return call.name === PLAN
      ? { ...planRequest(plan, 'leave plan mode; edits still ask'), truncated: plan === '' }
      : questionRequest(questionsOf(call));
  }
  const first = describePermission(call);
  const all = calls.map(describePermission);
  // Where it is not offered, the second row opens an editor or refuses.
  const offersAlways = FOR_SESSION.test(choices[1]?.label ?? '') && calls.every(({ name }) => name === call.name);
  const alwaysEffect = offersAlways ? first.alwaysEffect : null;
  if (others.length === 0) return { ...first, alwaysEffect };
  // The dialog is for one of these, so all of them are shown.
  const body = all.map(({ text, body }) => `${text}\n${body}`).join('\n\n');
  const format = all.every((each) => each.format === 'diff') ? 'diff' : 'text';
  return permissionRequest(`${first.text} (or one of ${others.length} more)`, body, { alwaysEffect, format });
}

function keysForReply({ options, multiple }: Question, reply: Reply, keys: Keys): DialogKey[] {
  // The rows after the options: "All of the above" where several can be chosen, the free text, and then "Done".
  const freeRow = options.length + (multiple && options.length > 1 ? 2 : 1);
  if ('options' in reply) return [...reply.options, ...(multiple ? [freeRow + 1] : [])].map(String);
  return [...(options.length > 0 ? [String(freeRow)] : []), { paste: reply.text }, ...(keys.submit[0] ?? [])];
}

/** What to press, or to paste, in the dialog of that request. */
export function keysFor({ kind, questions }: Request, answer: Answer, keys: Keys): DialogKey[] {
  switch (answer.type) {
    case 'yes':
      // The first row of a plan would let edits pass unasked.
      return [kind === 'plan' ? '2' : '1'];
    case 'always':
      return ['2'];
    case 'no':
      if (kind === 'plan' && answer.feedback) return ['3', { paste: answer.feedback }, ...(keys.submit[0] ?? [])];
      return keys.cancel[0] ?? ['Escape'];
    case 'replies': {
      const replies = questions.flatMap((question, index) => {
        const reply = answer.replies[index];
        return reply ? keysForReply(question, reply, keys) : [];
      });
      // Several answers are shown once more.
      return questions.length > 1 ? [...replies, ...(keys.confirm[0] ?? [])] : replies;
    }
  }
}

/** What a key that the user types does in that dialog. */
export function meaningOf(key: string, { kind }: Request, shown: ShownDialog | null): 'accepts' | 'refuses' | null {
  if (key === 'Escape' || key === 'C-c') return 'refuses';
  if (kind !== 'permission') return null;
  const confirms = key === 'Enter' || key === 'Space';
  const label = shown?.choices.find((choice) => (confirms ? choice.isCurrent : choice.key === key))?.label ?? '';
  return label.startsWith('Allow') ? 'accepts' : label.startsWith('No') ? 'refuses' : null;
}
