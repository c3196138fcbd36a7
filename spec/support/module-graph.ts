import { relative, resolve } from 'node:path';
import ts from 'typescript';

const OPTIONS: ts.CompilerOptions = {
  module: ts.ModuleKind.Preserve,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  target: ts.ScriptTarget.ES2023,
  // Enough to see through `await` and `Promise.all`. Packages are not read, which keeps this quick.
  lib: ['lib.es2015.d.ts'],
  types: [],
};

function nodesOf(root: ts.Node): ts.Node[] {
  const nodes: ts.Node[] = [];
  const visit = (node: ts.Node): void => {
    nodes.push(node);
    ts.forEachChild(node, visit);
  };
  visit(root);
  return nodes;
}

/** The path in an import, a re-export, an `import()` or the type `import()`. */
function specifierOf(node: ts.Node): ts.Node | undefined {
  if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node)) return node.moduleSpecifier;
  if (ts.isCallExpression(node) && node.expression.kind === ts.SyntaxKind.ImportKeyword) return node.arguments[0];
  if (ts.isImportTypeNode(node) && ts.isLiteralTypeNode(node.argument)) return node.argument.literal;
  return undefined;
}

/** What TypeScript makes of some source files, given by path with their text. */
export class ModuleGraph {
  private readonly checker: ts.TypeChecker;
  private readonly nodes = new Map<ts.SourceFile, ts.Node[]>();

  constructor(sources: Record<string, string>) {
    const texts = new Map(Object.entries(sources).map(([path, text]) => [resolve(path), text]));
    const host = ts.createCompilerHost(OPTIONS);
    host.fileExists = (path) => texts.has(path);
    host.directoryExists = undefined;
    host.readFile = (path) => texts.get(path) ?? ts.sys.readFile(path);
    const program = ts.createProgram([...texts.keys()], OPTIONS, host);
    this.checker = program.getTypeChecker();
    for (const path of texts.keys()) {
      const file = program.getSourceFile(path);
      this.nodes.set(file, nodesOf(file));
    }
  }

  /** Each as `a.ts -> b.ts -> a.ts`. Imports of types count too. */
  cycles(folder: string): string[] {
    const cycles: string[] = [];
    const done = new Set<ts.SourceFile>();
    const visit = (file: ts.SourceFile, trail: ts.SourceFile[]): void => {
      if (trail.includes(file)) {
        cycles.push([...trail.slice(trail.indexOf(file)), file].map(pathOf).join(' -> '));
      } else if (!done.has(file)) {
        done.add(file);
        for (const next of this.importsOf(file)) visit(next, [...trail, file]);
      }
    };
    for (const file of this.filesIn(folder)) visit(file, []);
    return cycles;
  }

  /** What the folder's files export and no other file takes, each as `a.ts: name`. */
  deadExports(folder: string): string[] {
    const dead = new Map<ts.Symbol, ts.SourceFile>();
    for (const file of this.filesIn(folder))
      this.checker.getSymbolAtLocation(file)?.exports.forEach((symbol) => dead.set(symbol, file));
    const strike = (symbolOf: (node: ts.Node) => ts.Symbol | undefined): void => {
      for (const [file, nodes] of this.nodes) {
        for (const symbol of nodes.map(symbolOf)) if (dead.get(symbol) !== file) dead.delete(symbol);
      }
    };
    strike((node) => this.importedByName(node));
    for (const nodes of this.nodes.values())
      for (const module of this.takenWhole(nodes)) module.exports?.forEach((symbol) => dead.delete(symbol));
    // Working out a type is slow, so it is done only for the names that are left.
    const names = new Set([...dead.keys()].map(({ name }) => name));
    strike((node) => (ts.isIdentifier(node) && names.has(node.text) ? this.takenFromObject(node) : undefined));
    return [...dead]
      .filter(([symbol]) => !(symbol.flags & ts.SymbolFlags.ExportStar))
      .map(([{ name }, file]) => `${pathOf(file)}: ${name}`);
  }

  private filesIn(folder: string): ts.SourceFile[] {
    return [...this.nodes.keys()].filter((file) => pathOf(file).startsWith(`${folder}/`));
  }

  private importsOf(file: ts.SourceFile): Set<ts.SourceFile> {
    const specifiers = this.nodes.get(file).flatMap((node) => specifierOf(node) ?? []);
    const modules = specifiers.map((specifier) => this.checker.getSymbolAtLocation(specifier)?.valueDeclaration);
    return new Set(modules.filter((module) => module && ts.isSourceFile(module)));
  }

  private importedByName(node: ts.Node): ts.Symbol | undefined {
    const exported = (declaration: ts.Node, name: string): ts.Symbol | undefined => {
      const specifier = specifierOf(declaration);
      const module = specifier && this.checker.getSymbolAtLocation(specifier);
      return module && this.checker.tryGetMemberInModuleExports(name, module);
    };
    if (ts.isImportClause(node) && node.name) return exported(node.parent, 'default');
    if (ts.isImportSpecifier(node)) return exported(node.parent.parent.parent, (node.propertyName ?? node.name).text);
    if (ts.isExportSpecifier(node)) return exported(node.parent.parent, (node.propertyName ?? node.name).text);
    return undefined;
  }

  /** The modules of `import * as table` that are passed on as one value, as a table of calls is. */
  private takenWhole(nodes: ts.Node[]): ts.Symbol[] {
    const passesOn = ({ parent }: ts.Node): boolean =>
      ts.isCallExpression(parent) ||
      ts.isSpreadAssignment(parent) ||
      ts.isElementAccessExpression(parent) ||
      ts.isSatisfiesExpression(parent) ||
      ts.isAsExpression(parent) ||
      (ts.isVariableDeclaration(parent) && ts.isIdentifier(parent.name));
    return nodes
      .filter(ts.isNamespaceImport)
      .filter(({ name }) => nodes.some((node) => ts.isIdentifier(node) && node.text === name.text && passesOn(node)))
      .flatMap(({ parent }) => this.checker.getSymbolAtLocation(parent.parent.moduleSpecifier) ?? []);
  }

  /** `module.name` or `{ name } = module`, however the module was come by. */
  private takenFromObject(name: ts.Identifier): ts.Symbol | undefined {
    const { parent } = name;
    if (ts.isBindingElement(parent) && (parent.propertyName ?? parent.name) === name)
      return this.checker.getTypeAtLocation(parent.parent).getProperty(name.text);
    if (ts.isPropertyAccessExpression(parent) && parent.name === name)
      return this.checker.getTypeAtLocation(parent.expression).getProperty(name.text);
    if (ts.isQualifiedName(parent) || ts.isImportTypeNode(parent)) return this.checker.getSymbolAtLocation(name);
    return undefined;
  }
}

function pathOf(file: ts.SourceFile): string {
  return relative('.', file.fileName);
}
