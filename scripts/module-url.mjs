/* global __filename */
// Stands in for `import.meta.url`, which yargs reads and a CommonJS bundle lacks.
export const moduleUrl = /* @__PURE__ */ (() => process.getBuiltinModule('node:url').pathToFileURL(__filename).href)();
