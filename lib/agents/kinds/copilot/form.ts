// Copilot asks its questions as a form with a field for each, which it shows one after another.
import * as z from 'zod/mini';
import type { Question, Reply } from '../../../status/types';
import type { DialogKey } from '../../driver/key-answers';
import { questionRequest, type RequestContent } from '../../driver/request-text';
import { anyText, lenient, listOf } from '../../transcript/lenient';

const Labelled = listOf(z.object({ const: z.string(), title: anyText }));
const Field = z.object({
  type: anyText,
  title: anyText,
  enum: listOf(z.string()),
  enumNames: listOf(z.string()),
  oneOf: Labelled,
  items: lenient(z.object({ enum: listOf(z.string()), anyOf: Labelled })),
  default: z.optional(z.unknown()),
});
const Form = z.object({
  message: anyText,
  requestedSchema: z.object({ properties: z.record(z.string(), Field) }),
});

/** How a field stands when it is shown. */
export interface FieldState {
  /** Its options, which a row for other text follows. None in a field for text. */
  rows: number;
  multiple: boolean;
  /** The row that is highlighted, from 0. It is `rows` if the field opens on text. */
  highlighted: number;
  /** The rows that are ticked. */
  ticked: number[];
  /** How much text it holds. */
  typed: number;
}

function optionsOf(field: z.infer<typeof Field>): { value: unknown; label: string }[] {
  if (field.type === 'boolean') return [true, false].map((value) => ({ value, label: value ? 'Yes' : 'No' }));
  const labelled = field.items?.anyOf ?? field.oneOf;
  if (labelled.length > 0) return labelled.map(({ const: value, title = value }) => ({ value, label: title }));
  const names = field.enumNames.length === field.enum.length ? field.enumNames : [];
  return (field.items?.enum ?? field.enum).map((value, index) => ({ value, label: names[index] ?? value }));
}

function stateOf(field: z.infer<typeof Field>): FieldState {
  const values = optionsOf(field).map(({ value }) => value);
  const multiple = field.type === 'array';
  const defaults = [field.default ?? []].flat();
  const chosen = defaults.map((value) => values.indexOf(value)).filter((row) => row >= 0);
  const typed = defaults
    .filter((value) => !values.includes(value))
    .map(String)
    .join('').length;
  const highlighted = typed > 0 ? values.length : multiple ? 0 : (chosen[0] ?? 0);
  return { rows: values.length, multiple, highlighted, ticked: multiple ? chosen : [], typed };
}

/** Null for arguments that are no form. */
export function readForm(toolArguments: unknown): { content: RequestContent; fields: FieldState[] } | null {
  const form = Form.safeParse(toolArguments).data;
  const named = Object.entries(form?.requestedSchema.properties ?? {});
  if (!form || named.length === 0) return null;
  const questions = named.map(([name, field]): Question => ({
    text: (named.length === 1 ? form.message : undefined) ?? field.title ?? name,
    options: optionsOf(field).map(({ label }) => label),
    multiple: field.type === 'array',
  }));
  const content = questionRequest(questions);
  const lines = new Set([form.message ?? [], questions.map(({ text }) => text)].flat());
  return { content: { ...content, body: [...lines].join('\n') }, fields: named.map(([, field]) => stateOf(field)) };
}

const repeated = (key: string, times: number): string[] => Array<string>(Math.max(0, times)).fill(key);

/** What fills a field in and goes on to the next. Digits do nothing there. */
export function keysForField({ rows, multiple, highlighted, ticked, typed }: FieldState, reply: Reply): DialogKey[] {
  const wanted = 'options' in reply ? reply.options.map((option) => option - 1) : [];
  const toggled = [...Array(multiple ? rows : 0).keys()].filter((row) => wanted.includes(row) !== ticked.includes(row));
  const keys: DialogKey[] = repeated('BSpace', typed);
  let at = highlighted;
  const moveTo = (row: number): void => {
    keys.push(...repeated('Down', row - at), ...repeated('Up', at - row));
    at = row;
  };
  for (const row of toggled) {
    moveTo(row);
    keys.push('Space');
  }
  if (!multiple || 'text' in reply) moveTo(wanted[0] ?? rows);
  return [...keys, ...('text' in reply ? [{ paste: reply.text }] : []), 'Enter'];
}
