import type * as Host from '../host/main';
import type { HostOptions } from '../protocol/launcher';
import { load } from './load';

const options = JSON.parse(process.argv[2] ?? '') as HostOptions;
const use = options.attachment ? 'drawing' : 'detached';
void (load('./host.js', options.handoverFd === undefined ? use : 'taking-over') as typeof Host).serve(options);
