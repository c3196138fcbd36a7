import type { AgentInfo } from '../protocol/agent-info';
import { counted } from '../text/count';

/** "2 files +10 -3". */
export function sizeText(size: AgentInfo['changes']): string {
  if (size === null) return '';
  return size.files === 0 ? 'none' : `${counted(size.files, 'file')} +${size.added} -${size.removed}`;
}
