import type { AgentInfo } from '../../protocol/agent-info';
import type { Args } from '../../session/calls/types';
import type { Answer, Request } from '../../status/types';
import { counted } from '../../text/count';
import { Confirm } from './confirm';
import type { Workspace } from '../workspace';

/** A request as the user saw it. The answer names its id, so it can land on no other. */
export interface ShownRequest {
  agent: AgentInfo;
  request: Request;
}

export function answerArgs({ agent, request }: ShownRequest, answer: Answer): Args<'answer'> {
  return { agent: agent.id, request: request.id, answer };
}

export function sendAnswer(workspace: Workspace, shown: ShownRequest, answer: Answer): void {
  workspace.calls.start('answer', answerArgs(shown, answer));
}

/** Approves at once only if the user has seen all of it and nothing else follows from it. */
export function answerAfterAsking(
  workspace: Workspace,
  shown: ShownRequest,
  type: 'yes' | 'always',
  unseenLines: number,
  unlessProse = (action: () => void): void => action(),
): void {
  const { agent, request } = shown;
  const effect = type === 'always' ? request.alwaysEffect : request.yesEffect;
  const warnings = [
    unseenLines > 0 &&
      `You have not seen ${Number.isFinite(unseenLines) ? `${counted(unseenLines, 'line')} of ` : ''}this request.`,
    request.truncated && 'Its text is cut short: you would approve more than nsq can show.',
    effect && `${type === 'always' ? 'Always' : 'Yes'}: ${effect}`,
  ].filter((warning) => typeof warning === 'string');
  const send = (): void => sendAnswer(workspace, shown, { type });
  // The host says why an answer does not fit.
  if (warnings.length === 0 || !request.answerable || (type === 'always' && !effect)) return unlessProse(send);
  const title = `${type === 'always' ? 'Always allow' : 'Approve'} this for ${agent.name}?`;
  workspace.open(new Confirm(workspace, { title, text: [...warnings, request.text].join('\n\n'), grants: true }, send));
}
