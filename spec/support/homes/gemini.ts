import { existsSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../../lib/protocol/program';
import { type HomeOptions, installed, MADE_UP_KEY, putFile } from '../clis';

export function configureGemini({ home, projects, modelUrl, settings }: HomeOptions): Environment {
  const bundle = installed('@google/gemini-cli/bundle/gemini.js');
  if (!existsSync(bundle)) throw new Error('gemini is not installed. Run: npm run test:agents');
  // gemini.sh starts it from there.
  rmSync(join(home, 'bin/gemini.js'), { force: true });
  symlinkSync(bundle, join(home, 'bin/gemini.js'));
  putFile(join(home, '.gemini/settings.json'), {
    security: { auth: { selectedType: 'gemini-api-key' } },
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    privacy: { usageStatisticsEnabled: false },
    // It would end an endless answer by itself.
    model: { disableLoopDetection: true },
    ...settings,
  });
  const trusted = projects.map((project) => [realpathSync(project), 'TRUST_FOLDER']);
  putFile(join(home, '.gemini/trustedFolders.json'), Object.fromEntries(trusted));
  // It would ask a proxy for a tunnel, which the scripted model refuses.
  return { GOOGLE_GEMINI_BASE_URL: modelUrl, GEMINI_API_KEY: MADE_UP_KEY, no_proxy: '127.0.0.1' };
}
