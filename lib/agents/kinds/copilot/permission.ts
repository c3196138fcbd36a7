// The text of each permission that Copilot asks for, and the files that its tools write.
import { resolve } from 'node:path';
import { permissionRequest, type RequestContent } from '../../driver/request-text';
import { anyFields } from '../../transcript/lenient';
import type { Event, PermissionPrompt } from './events';

const HERE = 'in this repository or folder, for good';
const PATCHED_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;
const EDITING_TOOLS = ['create', 'edit', 'str_replace_editor'];
// The tools of an MCP server have its name and a dash before theirs.
const MAY_WRITE = /^(?:(?:read_|write_)?bash|local_shell)$|-/;

const asJson = (value: unknown): string => JSON.stringify(value ?? {}, null, 2);

export function describePrompt(prompt: PermissionPrompt): RequestContent {
  const { kind, fullCommandText: command = '', fileName = '', paths, path = '', url = '', toolName } = prompt;
  // The second row of a dialog about the sandbox would switch that off.
  const offersAlways =
    prompt.canOfferSessionApproval !== false && !prompt.managedApprovalRequired && !prompt.requestSandboxBypass;
  const request = (
    wish: string,
    body: string,
    always: string | null,
    format: 'text' | 'diff' = 'text',
  ): RequestContent => {
    const where = prompt.requestSandboxBypass ? 'Outside its sandbox, ' : '';
    const alwaysEffect = offersAlways ? always : null;
    return permissionRequest(`${where}Copilot wants to ${wish}`, body, { alwaysEffect, format });
  };
  switch (kind) {
    case 'commands':
      return request(`run: ${command}`, command, `allow ${prompt.commandIdentifiers.join(', ')} ${HERE}`);
    case 'write':
      return request(`edit: ${fileName}`, prompt.diff?.trimStart() ?? '', `allow every edit ${HERE}`, 'diff');
    case 'path':
      return request(
        `${prompt.accessKind === 'read' ? 'read' : 'use'} a path outside its folders: ${paths.join(', ')}`,
        paths.join('\n'),
        'allow these paths for this session',
      );
    case 'read':
      return request(`read: ${path}`, path, null);
    case 'url':
      return request(`fetch: ${url}`, url, null);
    case 'mcp':
      return request(`use ${toolName} of ${prompt.serverName}`, asJson(prompt.args), `allow this tool ${HERE}`);
    default:
      return request(`use ${toolName ?? kind ?? 'a tool'}`, asJson(prompt), null);
  }
}

/** Null for a tool that only reads. Empty for one that may write anything. */
export function filesWritten({ toolName = '', arguments: given }: Event['data'], cwd: string): string[] | null {
  const { path, input, command } = anyFields.parse(given);
  if (EDITING_TOOLS.includes(toolName))
    return typeof path === 'string' && command !== 'view' ? [resolve(cwd, path)] : null;
  if (toolName !== 'apply_patch') return MAY_WRITE.test(toolName) ? [] : null;
  const patch = [given, input].find((text) => typeof text === 'string') ?? '';
  return [...patch.matchAll(PATCHED_FILE)].map(([, file = '']) => resolve(cwd, file));
}
