// Beside its screen, Qwen Code writes events to one file and reads commands from another. They give each dialog of the main
// agent an id, by which it can be answered. It stops writing for good if a megabyte piles up, so nothing may depend on them.
import { join } from 'node:path';
import * as z from 'zod/mini';
import { unlessStalled } from '../../../system/stalling-paths';
import type { DriverCore } from '../../driver/core';
import { FileLane } from '../../files/file-lane';
import { appendText } from '../../files/regular-files';
import { writeLayerFile } from '../../launch/layer';
import { JsonTail } from '../../transcript/json-tail';
import { anyFields, anyText, lenient } from '../../transcript/lenient';
import type { Call } from './hooks';

const EVENTS = 'events.jsonl';
const COMMANDS = 'commands.jsonl';

const Event = z.object({
  type: z.enum(['system', 'user', 'control_request', 'control_response']),
  session_id: anyText,
  request_id: anyText,
  request: lenient(z.object({ tool_name: anyText, tool_use_id: anyText, input: anyFields })),
  response: lenient(z.object({ request_id: z.string(), response: z.object({ allowed: z.boolean() }) })),
});

interface Listener {
  conversationNamed(id: string): void;
  dialogOpened(id: string, call: Call): void;
  dialogAnswered(id: string, isAllowed: boolean): void;
}

export function sideChannelFlags(layer: string): string[] {
  return [`--json-file=${writeLayerFile(layer, EVENTS, '')}`, `--input-file=${writeLayerFile(layer, COMMANDS, '')}`];
}

export class SideChannel {
  isHeard: boolean;
  private readonly events: JsonTail;

  constructor(
    private readonly core: DriverCore,
    private readonly listener: Listener,
  ) {
    const { port, spec } = core;
    this.isHeard = port.keep('qwen-side-channel', () => this.isHeard) ?? false;
    this.events = new JsonTail({
      scope: port.scope,
      files: new FileLane(),
      isBusy: () => core.busy,
      onLine: (line) => this.take(line),
    }).keptAs('qwen-events', port);
    void this.events.follow(join(spec.layer, EVENTS));
  }

  expectLines(): void {
    this.events.expectLines();
  }

  answer(id: string, allowed: boolean): Promise<void> {
    return this.send({ type: 'confirmation_response', request_id: id, allowed });
  }

  submit(text: string): Promise<void> {
    return this.send({ type: 'submit', text });
  }

  private async send(command: object): Promise<void> {
    const path = join(this.core.spec.layer, COMMANDS);
    await unlessStalled(path, () => appendText(path, `${JSON.stringify(command)}\n`));
    this.expectLines();
  }

  private take(line: unknown): void {
    const event = Event.safeParse(line).data;
    if (!event) return;
    this.isHeard = true;
    const { session_id: conversation, request_id: id, request, response } = event;
    if (conversation) this.listener.conversationNamed(conversation);
    if (response) this.listener.dialogAnswered(response.request_id, response.response.allowed);
    if (!id || !request) return;
    const { tool_name, input: tool_input, tool_use_id: tool_call_id } = request;
    this.listener.dialogOpened(id, { tool_name, tool_input, tool_call_id });
  }
}
