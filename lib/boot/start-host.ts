import type * as Host from '../host/main';
import type { HostOptions } from '../protocol/launcher';
import { load } from './load';

void (load('./host.js') as typeof Host).serve(JSON.parse(process.argv[2] ?? '') as HostOptions);
