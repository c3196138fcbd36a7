import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../../lib/protocol/program';
import { type HomeOptions, installed, MADE_UP_KEY, putFile } from '../clis';

export function configureCopilot({ home, projects, modelUrl, settings }: HomeOptions): Environment {
  putFile(join(home, '.copilot/settings.json'), { banner: 'never', showTipsOnStartup: false, ...settings });
  putFile(join(home, '.copilot/config.json'), { trustedFolders: projects.map((project) => realpathSync(project)) });
  return {
    COPILOT_OFFLINE: 'true',
    COPILOT_AUTO_UPDATE: 'false',
    COPILOT_PROVIDER_BASE_URL: `${modelUrl}/copilot/v1`,
    COPILOT_PROVIDER_API_KEY: MADE_UP_KEY,
    COPILOT_MODEL: 'scripted',
    // Its first start unpacks 235 MB, so all the scratch homes share the result, and nothing else of its cache. Two
    // first starts may race: each unpacks into a folder of its own and renames that, and the second discards its copy.
    COPILOT_PKG_CACHE_HOME: installed('.cache/copilot'),
  };
}
