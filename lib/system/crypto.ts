/** It takes some milliseconds to load, which neither a short command nor the first frame should wait for. */
export const crypto = (): typeof import('node:crypto') => process.getBuiltinModule('node:crypto');

/** In hexadecimal. */
export const sha256 = (text: string): string => crypto().hash('sha256', text);
