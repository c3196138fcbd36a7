import type * as Host from '../host/main';
import type { HostOptions } from '../protocol/launcher';
import { load } from './load';

const options = JSON.parse(process.argv[2] ?? '') as HostOptions;
void (load('./host.js', options.attachment ? 'drawing' : 'detached') as typeof Host).serve(options);
