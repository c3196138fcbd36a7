import { execFileSync, spawn } from 'node:child_process';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

// The one host that gh speaks plain HTTP to. The name can only mean this machine.
const HOST = 'github.localhost';
export const TOKEN = 'made-up-token-for-specs';

interface ForgePullRequest {
  number: number;
  url: string;
  state: 'OPEN' | 'MERGED' | 'CLOSED';
  title: string;
  body: string;
  baseRefName: string;
  headRefName: string;
  headRepositoryOwner: { login: string };
  checks: object[];
}

export const checkRun = (name: string, conclusion: string | null, startedAt = '2026-01-01T00:00:00Z') => ({
  ...{ __typename: 'CheckRun', name, conclusion, startedAt },
  status: conclusion ? 'COMPLETED' : 'IN_PROGRESS',
});

export const commitStatus = (context: string, state: string) => ({ __typename: 'StatusContext', context, state });

/**
 * As much of GitHub as git and the real gh need, on loopback. It is also their proxy for every host, and serves only
 * its own, so nothing that they try leaves the machine.
 */
export class Forge {
  readonly pullRequests: ForgePullRequest[] = [];
  /** The name of each GraphQL operation, in order. */
  readonly operations: string[] = [];
  /** Whether git has to log in, with the token as its password. */
  needsLogin = false;
  isDown = false;
  /** For git and gh. The token is not in it. */
  env: Record<string, string>;
  private readonly server = createServer((request, response) => void this.serve(request, response));

  private constructor(private readonly folder: string) {}

  /** It ends with the test. Its repositories go in `folder`. */
  static async start(folder: string): Promise<Forge> {
    const forge = new Forge(folder);
    const { server } = forge;
    await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
    onTestFinished(() => void server.close().closeAllConnections());
    const proxy = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    forge.env = { http_proxy: proxy, https_proxy: proxy, GH_HOST: HOST, GH_TELEMETRY: '0' };
    return forge;
  }

  /** Makes an empty repository, such as "acme/shop". */
  add(name: string): { url: string; folder: string } {
    const folder = join(this.folder, `${name}.git`);
    execFileSync('git', ['init', '--quiet', '--bare', '--initial-branch=main', folder]);
    return { url: `http://${HOST}/${name}.git`, folder };
  }

  open(repository: string, head: string, fields: Partial<ForgePullRequest>): ForgePullRequest {
    const number = this.pullRequests.length + 41;
    const [headRefName, login = repository.split('/')[0]] = head.split(':').reverse();
    const url = `http://${HOST}/${repository}/pull/${number}`;
    const made = { number, url, headRefName, headRepositoryOwner: { login }, title: '', body: '', checks: [] };
    this.pullRequests.push({ ...made, state: 'OPEN', baseRefName: 'main', ...fields });
    return this.pullRequests.at(-1);
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const url = new URL(request.url, 'http://unknown.invalid');
    if (this.isDown) return response.writeHead(503).end();
    if (url.host === HOST) return this.serveGit(url, request, response);
    if (url.href !== `http://api.${HOST}/graphql`) return response.writeHead(404).end();
    response.setHeader('content-type', 'application/json');
    if (request.headers.authorization !== `token ${TOKEN}`) {
      return response.writeHead(401).end(JSON.stringify({ message: 'Bad credentials' }));
    }
    const { query, variables } = JSON.parse(await text(request));
    const [, operation] = /(?:query|mutation) (\w+)/.exec(query);
    this.operations.push(operation);
    const data = this.answer(operation, variables);
    return response.end(JSON.stringify(data ? { data } : { errors: [{ message: `The forge lacks ${operation}` }] }));
  }

  private serveGit(url: URL, request: IncomingMessage, response: ServerResponse): unknown {
    const login = Buffer.from(request.headers.authorization?.replace('Basic ', '') ?? '', 'base64').toString();
    if (this.needsLogin && !login.endsWith(`:${TOKEN}`)) {
      return response.writeHead(401, { 'www-authenticate': 'Basic realm="forge"' }).end();
    }
    const [, name, action] = /^(.*\.git)\/(.*)$/.exec(url.pathname);
    const advertised = url.searchParams.get('service');
    const service = advertised ?? action;
    response.setHeader('content-type', `application/x-${service}-${advertised ? 'advertisement' : 'result'}`);
    const greeting = `# service=${service}\n`;
    if (advertised) response.write(`${(greeting.length + 4).toString(16).padStart(4, '0')}${greeting}0000`);
    const options = ['--stateless-rpc', ...(advertised ? ['--advertise-refs'] : [])];
    const child = spawn('git', [service.replace('git-', ''), ...options, join(this.folder, name)]);
    request.pipe(child.stdin.on('error', () => {}));
    return child.stdout.pipe(response);
  }

  private answer(operation: string, variables): object | null {
    const { owner, name = variables?.repo, input } = variables ?? {};
    const shown = ({ checks, ...fields }: ForgePullRequest) => {
      const contexts = { nodes: checks, pageInfo: { hasNextPage: false } };
      const statusCheckRollup = { nodes: [{ commit: { statusCheckRollup: { contexts } } }] };
      return { ...fields, id: `PR${fields.number}`, statusCheckRollup };
    };
    switch (operation) {
      case 'RepositoryInfo': {
        const id = `${owner}/${name}`;
        const details = { viewerPermission: 'WRITE', defaultBranchRef: { name: 'main' } };
        return { repository: { id, name, owner: { login: owner }, url: `http://${HOST}/${id}`, ...details } };
      }
      case 'PullRequestList':
      case 'PullRequestForBranch': {
        const branch = variables.headBranch ?? variables.headRefName;
        const open = this.pullRequests.filter(({ state, headRefName }) => state === 'OPEN' && headRefName === branch);
        const nodes = open.map((each) => ({
          ...shown(each),
          isCrossRepository: each.headRepositoryOwner.login !== owner,
        }));
        return { repository: { pullRequests: { nodes, totalCount: nodes.length, pageInfo: { hasNextPage: false } } } };
      }
      case 'PullRequestByNumber':
        return {
          repository: { pullRequest: shown(this.pullRequests.find(({ number }) => number === variables.pr_number)) },
        };
      case 'PullRequestCreate': {
        const { repositoryId, headRefName, baseRefName, title, body } = input;
        const { number, url } = this.open(repositoryId, headRefName, { baseRefName, title, body });
        return { createPullRequest: { pullRequest: { id: `PR${number}`, url } } };
      }
      default:
        return null;
    }
  }
}
