/** A host in memory, for testing a detector with node's test runner. @module */

import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, sep } from "node:path";
import { type Edit, type Finding, Lines } from "./finding.ts";
import {
  bytes,
  type ErrorEvent,
  type Hit,
  type Host,
  HostError,
  type HttpRequest,
  HttpResponse,
  type Obstacle,
  Repo,
  type Source,
  type SyntaxNode,
} from "./host.ts";
import type { Detector, Report } from "./run.ts";

/**
 * Files, canned replies and error events, with a checkpoint that lasts from one run to the next.
 *
 * ```ts
 * const host = new FakeHost({ files: { "a.txt": "colour" }, settings: { word: "colour" } });
 * host.apply((await host.run(detect)).findings[0]);
 * assert.deepEqual((await host.run(detect)).findings, []);
 * ```
 */
export class FakeHost {
  files: Record<string, string | Uint8Array> = {};
  settings: Record<string, unknown> = {};
  /** By "URL" or "METHOD URL": an HttpResponse, a HostError, text or JSON. Any other request gets no reply. */
  replies: Record<string, unknown> = {};
  errors: Partial<ErrorEvent>[] = [];
  /** Granted besides those of `errors`. */
  services: string[] = [];
  /** By rule. The fake host has no parsers; `thymus detector test` has. */
  syntaxHits: Record<string, Hit[]> = {};
  /** Paths that `searchFiles` cannot search, such as submodules. It tells only "binary" by itself. */
  unsearchable: Record<string, Obstacle> = {};
  /** What answers `run.syntax.parse`. */
  parser?: (source: Source) => SyntaxNode[] | string;
  explain = false;
  unixMillis = 0;
  checkpoint?: Uint8Array;
  /** Every request that was sent, in order. */
  readonly requests: HttpRequest[] = [];

  constructor(world: Partial<FakeHost> = {}) {
    Object.assign(this, world);
  }

  /** A host whose repo is a copy of `folder`. */
  static fromFolder(folder: string, world: Partial<FakeHost> = {}): FakeHost {
    const files = readdirSync(folder, { recursive: true, encoding: "utf8" })
      .filter((path) => !path.split(sep).includes(".git") && statSync(join(folder, path)).isFile())
      .map((path) => [path.replaceAll(sep, "/"), readFileSync(join(folder, path))]);
    return new FakeHost({ ...world, files: Object.fromEntries(files) });
  }

  /** Runs a detector and keeps its checkpoint for the next run. */
  async run(detector: Detector, subjects: string[] = []): Promise<Report> {
    const { settings, checkpoint, unixMillis, explain } = this;
    const services = [...new Set([...this.services, ...this.errors.map((error) => error.service ?? "")])];
    const input = { settings, subjects, services, checkpoint, unixMillis, explain };
    const report = await detector.execute(calls(this), input);
    this.checkpoint = report.checkpoint;
    return report;
  }

  /** A file as it is now. */
  text(path: string): string {
    return new Repo(calls(this)).readText(path);
  }

  /** Applies a finding's edits, or none of them if the real host would refuse one. */
  apply(finding: Finding): void {
    const edits = finding.repair?.edits ?? [];
    const edited = [...new Set(edits.map((edit) => edit.at.path))].map((path) => {
      const own = edits.filter((edit) => edit.at.path === path);
      return [path, applied(path, this.text(path), own)];
    });
    Object.assign(this.files, Object.fromEntries(edited));
  }
}

function applied(path: string, text: string, edits: Edit[]): string {
  const lines = new Lines(path, text);
  let [result, done] = ["", 0];
  for (const edit of edits.sort((a, b) => a.at.line - b.at.line || a.at.column - b.at.column)) {
    const [start, place] = [lines.index(edit.at), `${path}:${edit.at.line}:${edit.at.column}`];
    if (start === undefined || !text.startsWith(edit.old, start)) {
      throw new Error(`${JSON.stringify(edit.old)} is not at ${place}`);
    }
    if (start < done) throw new Error(`edits overlap at ${place}`);
    result += text.slice(done, start) + edit.new;
    done = start + edit.old.length;
  }
  return result + text.slice(done);
}

const GLOB: Record<string, string> = {
  "**/": "(?:.*/)?",
  "**": ".*",
  "*": "[^/]*",
  "?": "[^/]",
  "{": "(?:",
  "}": ")",
};

function globRegex(glob: string): RegExp {
  let depth = 0;
  const source = glob.replace(/\*\*\/?|\[.+?\]|[^\w/]/g, (token) => {
    depth += Number(token === "{") - Number(token === "}");
    if (token === "," && depth > 0) return "|";
    return token.startsWith("[") ? token.replace("[!", "[^") : (GLOB[token] ?? `\\${token}`);
  });
  return new RegExp(`^${source}$`);
}

/** The host's spellings of named groups and leading flags, in JavaScript's. */
function hostRegex(regex: string): RegExp {
  const [, flags = "", source] = /^(?:\(\?([is]+)\))?(.*)$/s.exec(regex) ?? [];
  return new RegExp(source.replaceAll("(?P<", "(?<"), `dgm${flags}`);
}

function calls(host: FakeHost): Host {
  const files = (glob: string) => {
    const regex = globRegex(glob);
    return Object.keys(host.files)
      .filter((path) => regex.test(path))
      .sort();
  };
  const read = (path: string) => {
    if (!Object.hasOwn(host.files, path)) throw new HostError("not-found", `${path} is not in the repo`);
    return bytes(host.files[path]);
  };
  const searchFile = (regex: RegExp, path: string): Hit[] => {
    const text = new TextDecoder().decode(read(path));
    const lines = new Lines(path, text);
    return Array.from(text.includes("\0") ? [] : text.matchAll(regex), (match) => {
      const captures = Object.entries(match.indices?.groups ?? {}).flatMap(([name, span]) =>
        span ? [[name, { at: lines.at(span[0]), text: text.slice(...span) }]] : [],
      );
      return { at: lines.at(match.index), text: match[0], captures: Object.fromEntries(captures) };
    });
  };
  const reply = (request: HttpRequest) => {
    host.requests.push(request);
    const name = `${request.method ?? "GET"} ${request.url}`;
    const canned = host.replies[name] ?? host.replies[name.replace(/^GET /, "")];
    if (canned === undefined) return new HostError("unavailable", `${name} got no reply`);
    if (canned instanceof HttpResponse || canned instanceof HostError) return canned;
    return new HttpResponse(200, typeof canned === "string" ? canned : JSON.stringify(canned));
  };
  return {
    files,
    read,
    search: (regex, glob) => files(glob).flatMap((path) => searchFile(hostRegex(regex), path)),
    searchFiles(regex, glob) {
      const why = (path: string) =>
        host.unsearchable[path] ?? (read(path).includes(0) ? "binary" : undefined);
      const others = Object.keys(host.unsearchable).filter((path) => globRegex(glob).test(path));
      const paths = [...new Set([...files(glob), ...others])].sort();
      return {
        files: paths.filter((path) => !why(path) && searchFile(hostRegex(regex), path).length > 0),
        unsearched: paths.filter(why).map((path) => ({ path, why: why(path) })),
      };
    },
    parse(sources) {
      if (!host.parser) throw new HostError("invalid", "give the fake host a `parser`");
      return sources.map(host.parser);
    },
    searchSyntax(rule, glob) {
      const [hits, paths] = [host.syntaxHits[rule], new Set(files(glob))];
      if (!hits)
        throw new HostError("invalid", `give the fake host \`syntaxHits\` for ${JSON.stringify(rule)}`);
      return hits.filter((hit) => paths.has(hit.at.path));
    },
    fetch: (requests) => requests.map(reply),
    errorsAfter(cursor, limit) {
      const blank = { service: "", kind: "", message: "", stack: "", unixMillis: host.unixMillis };
      const events = host.errors.slice(cursor, cursor + limit);
      return events.map((event, index) => ({ ...blank, ...event, cursor: cursor + index + 1 }));
    },
  };
}
