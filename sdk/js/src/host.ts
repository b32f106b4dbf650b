import type { Location } from "./finding.ts";

export type ErrorCode = "denied" | "not-found" | "invalid" | "over-limit" | "unavailable";

/** Why the host did not do what was asked. */
export class HostError extends Error {
  override name = "HostError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}

/** A named group of a regex, or a metavariable of a syntax rule. */
export interface Capture {
  at: Location;
  text: string;
}

/** One match of a search. */
export interface Hit extends Capture {
  captures: Record<string, Capture>;
}

/** Why a path's text was not searched. */
export type Obstacle =
  "submodule" | "lfs-pointer" | "wide-text" | "binary" | "too-large" | "name" | "symlink" | "io";

/** The files in which a regex matches, and the paths that could not be searched. */
export interface Matches {
  files: string[];
  unsearched: { path: string; why: Obstacle }[];
}

/** A text to parse. `language` is a name that ast-grep knows, such as "go", "csharp" or "tsx". */
export interface Source {
  language: string;
  text: string;
}

/** A node of tree-sitter's. `start` and `end` count UTF-8 bytes, and its descendants follow it. */
export interface SyntaxNode {
  kind: string;
  field: string;
  start: number;
  end: number;
  descendants: number;
  named: boolean;
}

export interface HttpRequest {
  url: string;
  /** "GET" by default. */
  method?: string;
  headers?: Record<string, string>;
  body?: string | Uint8Array;
}

/** A reply, whatever its status. */
export class HttpResponse {
  readonly status: number;
  readonly body: Uint8Array;
  readonly headers: [string, string][];

  constructor(status: number, body: string | Uint8Array = "", headers: [string, string][] = []) {
    this.status = status;
    this.body = bytes(body);
    this.headers = headers;
  }

  /** Whether the status is from 200 to 299. */
  get ok(): boolean {
    return this.status >= 200 && this.status < 300;
  }

  /** The first header of this name, in any case. */
  header(name: string): string | undefined {
    return this.headers.find(([key]) => key.toLowerCase() === name.toLowerCase())?.[1];
  }

  text(): string {
    return new TextDecoder().decode(this.body);
  }

  json<T = unknown>(): T {
    return JSON.parse(this.text());
  }
}

/** An error that a service reported to the host. */
export interface ErrorEvent {
  cursor: number;
  unixMillis: number;
  service: string;
  kind: string;
  message: string;
  stack: string;
}

/** The real host or the fake one. */
export interface Host {
  files(glob: string): string[];
  read(path: string): Uint8Array;
  search(regex: string, glob: string): Hit[];
  searchFiles(regex: string, glob: string): Matches;
  searchSyntax(rule: string, glob: string): Hit[];
  parse(sources: Source[]): (SyntaxNode[] | string)[];
  fetch(requests: HttpRequest[]): (HttpResponse | HostError)[];
  errorsAfter(cursor: number, limit: number): ErrorEvent[];
}

/** Text as UTF-8. */
export function bytes(data: string | Uint8Array): Uint8Array {
  return typeof data === "string" ? new TextEncoder().encode(data) : data;
}

/** The repo's files. Paths and globs start at its root; `*` stays within a folder and `**` crosses folders. */
export class Repo {
  readonly #host: Host;

  constructor(host: Host) {
    this.#host = host;
  }

  /** The paths that match, in order. */
  files(glob = "**"): string[] {
    return this.#host.files(glob);
  }

  read(path: string): Uint8Array {
    return this.#host.read(path);
  }

  /** Reads a UTF-8 file. A byte order mark is kept, so that indexes suit `Lines`. */
  readText(path: string): string {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(this.read(path));
  }

  /** Searches in the host, with a regex in the syntax of Rust's `regex` crate. */
  search(regex: string, glob = "**"): Hit[] {
    return this.#host.search(regex, glob);
  }

  /** As `search`, but gives only paths, and no one file can fail it. */
  searchFiles(regex: string, glob = "**"): Matches {
    return this.#host.searchFiles(regex, glob);
  }

  /** Searches in the host, with an ast-grep pattern or rule. */
  searchSyntax(rule: string, glob = "**"): Hit[] {
    return this.#host.searchSyntax(rule, glob);
  }
}

/** The host's parsers, which need no grant. */
export class Syntax {
  readonly #host: Host;

  constructor(host: Host) {
    this.#host = host;
  }

  /** Parses them side by side. Each gives its nodes, or why it has none. */
  parse(sources: Source[]): (SyntaxNode[] | string)[] {
    return this.#host.parse(sources);
  }
}

/** Requests to the origins that the check grants. */
export class Http {
  readonly #host: Host;

  constructor(host: Host) {
    this.#host = host;
  }

  get(url: string, headers?: Record<string, string>): HttpResponse {
    return this.send({ url, headers });
  }

  send(request: HttpRequest): HttpResponse {
    const [reply] = this.sendAll([request]);
    if (reply instanceof HostError) throw reply;
    return reply;
  }

  /** Sends them side by side. The replies keep the requests' order. */
  sendAll(requests: HttpRequest[]): (HttpResponse | HostError)[] {
    return this.#host.fetch(requests);
  }
}

/** The error events of the services that the check grants. */
export class Events {
  readonly #host: Host;

  constructor(host: Host) {
    this.#host = host;
  }

  /** At most `limit` events that came after `cursor`, oldest first. */
  errorsAfter(cursor = 0, limit = 1000): ErrorEvent[] {
    return this.#host.errorsAfter(cursor, limit);
  }
}
