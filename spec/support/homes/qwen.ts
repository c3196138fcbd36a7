import { join } from 'node:path';
import type { Environment } from '../../../lib/protocol/program';
import { type HomeOptions, putFile } from '../clis';

export function configureQwen({ home, modelUrl, settings }: HomeOptions): Environment {
  putFile(join(home, '.qwen/settings.json'), {
    // The current format, so that it has nothing to migrate.
    $version: 4,
    security: { auth: { selectedType: 'openai' } },
    general: { enableAutoUpdate: false },
    privacy: { usageStatisticsEnabled: false },
    model: { name: 'scripted', generationConfig: { maxRetries: 0 } },
    tools: { approvalMode: 'default', useRipgrep: false },
    permissions: { allow: ['agent'] },
    // Each asks the model once more after a turn. The customised home has them on.
    ui: { enableFollowupSuggestions: false },
    memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false, enableAutoSkill: false },
    ...settings,
  });
  return {
    OPENAI_BASE_URL: `${modelUrl}/qwen/v1`,
    OPENAI_API_KEY: 'made-up',
    TMPDIR: home,
    // It would ask a proxy for a tunnel, which the scripted model refuses. Any other port still goes there.
    no_proxy: new URL(modelUrl).host,
  };
}
