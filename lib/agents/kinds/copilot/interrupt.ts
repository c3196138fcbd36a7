import type { DriverCore } from '../../driver/core';
import { comesTrue, INTERRUPT_WORKS_WITHIN_MS, interruptUntil, pause } from '../../driver/interruption';

// Escapes that come together are read as one key.
const BETWEEN_KEYS_MS = 150;
const TAKES_PROMPT_BACK = /esc (?:esc|again to) edit prompt/;

/**
 * Two Escapes stop the turn alone, where Ctrl+C also ends what runs in the background and drops the prompts that wait.
 * But before the first token, they would take the turn's prompt out of the conversation.
 */
function keysThatStop({ port, requests }: DriverCore): string[] {
  if (requests.dialogOpen) return ['Escape'];
  return TAKES_PROMPT_BACK.test(port.screenText()) && !port.summary().turnExpected ? ['C-c'] : ['Escape', 'Escape'];
}

/** False if there was nothing to interrupt. */
export async function stopTurn(core: DriverCore, keyPressed: () => void): Promise<boolean> {
  const { port, turns, requests, box } = core;
  const rests = (): boolean => (!turns.running && requests.all.length === 0) || port.scope.closed;
  if (rests()) return false;
  const before = turns.interruptions;
  const hasStopped = (): boolean => rests() || turns.interruptions > before;
  const wasInserting = !box.draft.inNormalMode;
  const press = async (key: string): Promise<void> => {
    port.press(key);
    keyPressed();
    await pause(BETWEEN_KEYS_MS);
  };
  await interruptUntil(hasStopped, async () => {
    // Escape only closes a form, and the turn goes on.
    if (requests.all[0]?.request.kind === 'question') {
      await press('Escape');
      await comesTrue(() => !requests.dialogOpen, INTERRUPT_WORKS_WITHIN_MS);
    }
    if (box.keys.vim && !box.draft.inNormalMode && !requests.dialogOpen) {
      await press('Escape');
      box.draft.inNormalMode = true;
    }
    // At rest, two Escapes would open the menu for rewinding.
    for (const key of keysThatStop(core)) if (!hasStopped()) await press(key);
    return INTERRUPT_WORKS_WITHIN_MS;
  });
  if (wasInserting && !requests.dialogOpen) box.resumeInserting();
  return true;
}
