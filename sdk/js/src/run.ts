import type { Finding, Location } from "./finding.ts";
import { bytes, Events, type Host, Http, Repo, Syntax } from "./host.ts";
import { type Settings, schemaOf, type Values, valuesOf } from "./settings.ts";

/** What a detector made of the `text` at one place. The verdict is one word. */
export interface Explanation {
  subject: string;
  at: Location;
  text: string;
  verdict: string;
  reason: string;
}

/** What a run hands to the host. */
export interface Report {
  findings: Finding[];
  examined: string[];
  skipped: { subject: string; reason: string }[];
  notes: string[];
  explanations: Explanation[];
  checkpoint?: Uint8Array;
}

/** What a host starts a run with. */
export interface Input {
  settings: Record<string, unknown>;
  subjects: string[];
  services: string[];
  checkpoint?: Uint8Array;
  unixMillis: number;
  explain?: boolean;
}

/** A detector's view of one run. */
export class Run {
  readonly repo: Repo;
  readonly syntax: Syntax;
  readonly http: Http;
  readonly events: Events;
  /** The subjects that the host needs looked at. Empty means all. */
  readonly subjects: readonly string[];
  /** The services whose errors the check grants. */
  readonly services: readonly string[];
  /** The run's time. Use it in place of the clock: the host fixes it when it verifies a repair. */
  readonly unixMillis: number;
  /** Whether the user asked for explanations, with `thymus scan --explain`. */
  readonly explains: boolean;
  readonly #report: Report;

  constructor(host: Host, input: Input, report: Report) {
    this.repo = new Repo(host);
    this.syntax = new Syntax(host);
    this.http = new Http(host);
    this.events = new Events(host);
    this.subjects = input.subjects;
    this.services = input.services;
    this.unixMillis = input.unixMillis;
    this.explains = input.explain ?? false;
    this.#report = report;
  }

  /** Whether the host needs this subject looked at. Looking at more is allowed, only slower. */
  wants(subject: string): boolean {
    return this.subjects.length === 0 || this.subjects.includes(subject);
  }

  /** What was last saved, by this run or an earlier one. */
  checkpoint<T = unknown>(): T | undefined {
    return this.#report.checkpoint && JSON.parse(new TextDecoder().decode(this.#report.checkpoint));
  }

  /** Saves JSON for the next run. A run that saves nothing keeps the checkpoint that it was given. */
  saveCheckpoint(checkpoint: unknown): void {
    this.#report.checkpoint = bytes(JSON.stringify(checkpoint ?? null));
  }

  /** Says that this subject was looked at in full. A run that examines nothing fails. */
  examined(subject: string): void {
    this.#report.examined.push(subject);
  }

  /** Says that this subject could not be looked at in full, which makes the run `partial`. */
  skip(subject: string, reason: string): void {
    this.#report.skipped.push({ subject, reason });
  }

  /** Reports something that is wrong. Report it in every run for as long as it is. */
  report(finding: Finding): void {
    this.#report.findings.push(finding);
  }

  /** Tells the user something that is not a fault. */
  note(note: string): void {
    this.#report.notes.push(note);
  }

  /** Says what became of a place, if the user asked. */
  explain(explanation: Explanation): void {
    if (this.explains) this.#report.explanations.push(explanation);
  }
}

/** A small repo and what surrounds it. */
export interface Sample {
  settings?: Record<string, unknown>;
  files?: Record<string, string>;
  replies?: {
    method?: string;
    url: string;
    status?: number;
    headers?: Record<string, string>;
    body: string;
  }[];
  errors?: { service: string; kind: string; message: string; stack: string }[];
  "unix-millis"?: number;
}

export interface Manifest<S extends Settings = Settings> {
  name: string;
  version?: string;
  summary?: string;
  settings?: S;
  /** A small known-bad sample that the detector must flag. */
  canary?: Sample;
}

export interface Detector {
  manifest: Manifest;
  settingsSchema: object;
  /** Runs the function. Hosts call this; tests use `FakeHost.run`. */
  execute(host: Host, input: Input): Promise<Report>;
}

/** Makes a function a detector. The result must be the default export of `detector.ts`. */
export function detector<const S extends Settings = Record<never, never>>(
  manifest: Manifest<S>,
  detect: (run: Run, settings: Values<S>) => void | Promise<void>,
): Detector {
  const settings = manifest.settings ?? ({} as S);
  return {
    manifest,
    settingsSchema: schemaOf(settings),
    async execute(host, input) {
      const report: Report = {
        findings: [],
        examined: [],
        skipped: [],
        notes: [],
        explanations: [],
        checkpoint: input.checkpoint,
      };
      await detect(new Run(host, input, report), valuesOf(settings, input.settings));
      return { ...report, examined: [...new Set(report.examined)] };
    },
  };
}
