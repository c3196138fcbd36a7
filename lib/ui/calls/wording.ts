// Every result and every error that the workspace shows gets its words here.
import { messageOf } from '../../errors/refusal';
import { counted } from '../../text/count';
import { type AnsweredCall, FailedCall } from './made-call';

/** Null where the screen shows the result by itself. */
export function resultText(call: AnsweredCall): string | null {
  if (call.name === 'zoom') return null;
  if (call.name === 'queue') {
    const verb = call.args.change === 'clear' ? 'Cleared' : 'Released';
    return `${verb} ${counted(call.agent?.queued ?? 0, 'queued prompt')}.`;
  }
  const { result } = call;
  return result && typeof result === 'object' && 'message' in result ? result.message : null;
}

function failureText({ cause }: FailedCall): string {
  return messageOf(cause);
}

/** For a call that failed, and for what the workspace refuses by itself. */
export function errorText(error: unknown): string {
  return error instanceof FailedCall ? failureText(error) : messageOf(error);
}
