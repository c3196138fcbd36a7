import { Refusal } from '../../errors/refusal';
import { LIMITS } from '../../protocol/limits';
import type { CallOptions } from '../../session/calls/types';
import { expressionPattern, flawOfExpression } from '../../text/search';
import { Prompt } from '../dialogs/prompt';
import type { Workspace } from '../workspace';
import { conversationRows } from './conversation-rows';
import type { CopyMode } from './copy-mode';

const CONTEXT_LINES = 8;

/** The agent CLIs draw on the alternate screen, so what they said a while ago is only in their own record. */
async function addConversation(
  workspace: Workspace,
  copy: CopyMode,
  text: string,
  options: CallOptions,
): Promise<void> {
  const { search } = copy;
  const args = { agents: [workspace.focus!], text, regex: true, context: CONTEXT_LINES };
  const { matches, problems } = await workspace.calls.make('search', args, options);
  if (copy.search !== search) return;
  const inConversation = matches.filter(({ from }) => from !== 'pane');
  copy.putAbove(conversationRows(inConversation, copy.cols));
  if (problems.length > 0) workspace.say(problems.join('\n'), true);
  workspace.redraw();
}

function noMatch(text: string): Refusal {
  const flaw = flawOfExpression(text);
  return new Refusal('no-match', flaw ? `No match. It is not a regular expression either: ${flaw}.` : 'No match.');
}

/** A match in the pane is shown at once, and the conversation is added when it comes. */
function search(workspace: Workspace, copy: CopyMode, text: string, options: CallOptions): Promise<void> | void {
  copy.putAbove(conversationRows([], copy.cols));
  const isInPane = copy.findNext(false);
  if (!workspace.agent?.conversation) {
    if (!isInPane) throw noMatch(text);
    return;
  }
  const adding = addConversation(workspace, copy, text, options);
  if (isInPane) return void adding.catch((error: unknown) => workspace.showError(error));
  return adding.then(() => {
    if (!copy.findNext(false)) throw noMatch(text);
  });
}

export function askSearch(workspace: Workspace, copy: CopyMode, step: 1 | -1): void {
  const question = { title: step > 0 ? 'Search down' : 'Search up', help: 'Text, or a regular expression.' };
  workspace.open(
    new Prompt(workspace, question, (typed, options) => {
      const text = typed.slice(0, LIMITS.searchLength);
      if (text === '') return void copy.findNext(false);
      copy.search = { pattern: expressionPattern(text), step };
      return search(workspace, copy, text, options);
    }),
  );
}
