/** A place in a file. Lines and columns start at 1; columns count Unicode characters, not UTF-16 units. */
export interface Location {
  path: string;
  line: number;
  column: number;
}

/** One replacement. `old` must be at `at`; an empty `old` inserts. Edits may not overlap. */
export interface Edit {
  at: Location;
  old: string;
  new: string;
}

/** How to mend a finding, and the limits of the repair. */
export interface Repair {
  instructions: string;
  /** The proposed replacement. None where the repair takes judgment. */
  edits?: Edit[];
  /** Globs that an attempt may change. By default, the files of the locations and edits. */
  paths?: string[];
  maxFiles?: number;
  maxLines?: number;
  /** Whether running the detector on the patched repo can show that the repair worked. True by default. */
  provable?: boolean;
}

export type Severity = "low" | "medium" | "high" | "critical";

/** One thing that is wrong. */
export interface Finding {
  /** One of the subjects that the run examined. */
  subject: string;
  /** Names the problem within its subject, the same in every run: no line numbers, counts or times. */
  key: string;
  title: string;
  detail?: string;
  /** Shared by findings with one cause, so that they can be reviewed together. */
  group?: string;
  /** One sentence that is safe to show a customer. */
  notice?: string;
  /** "medium" by default. */
  severity?: Severity;
  /** From 0 to 1, and 1 by default. */
  confidence?: number;
  /** Claims, and where a person can check them. */
  evidence?: { claim: string; source: string }[];
  locations?: Location[];
  /** With none, a person has to look. */
  repair?: Repair;
  extensions?: Record<string, unknown>;
}

/** The edit that puts `text` in place of a hit or a capture. */
export function replace(found: { at: Location; text: string }, text: string): Edit {
  return { at: found.at, old: found.text, new: text };
}

/** Turns indexes into a file's text into locations, counted as the host counts them. */
export class Lines {
  readonly #path: string;
  readonly #text: string;
  readonly #starts: number[];
  /** Where each character that takes two UTF-16 units begins. */
  readonly #pairs: number[];

  constructor(path: string, text: string) {
    this.#path = path;
    this.#text = text;
    const breaks = Array.from(text.matchAll(/\n/g), (match) => match.index + 1);
    this.#starts = [text.startsWith("\ufeff") ? 1 : 0, ...breaks];
    this.#pairs = Array.from(text.matchAll(/[\ud800-\udbff]/g), (match) => match.index);
  }

  /** Where `text[index]` is. */
  at(index: number): Location {
    const line = Math.max(countBelow(this.#starts, index + 1), 1);
    const start = this.#starts[line - 1];
    const pairs = countBelow(this.#pairs, index) - countBelow(this.#pairs, start);
    return { path: this.#path, line, column: Math.max(index - start - pairs, 0) + 1 };
  }

  /** The edit that puts `text` in place of the slice from `start` to `end`. */
  replace(start: number, end: number, text: string): Edit {
    return { at: this.at(start), old: this.#text.slice(start, end), new: text };
  }

  /** The index of a location, if the file has such a place. */
  index(at: Location): number | undefined {
    const start = this.#starts[at.line - 1];
    if (start === undefined || at.column < 1) return undefined;
    const characters = Array.from(this.#text.slice(start).split("\n", 1)[0]);
    if (at.column > characters.length + 1) return undefined;
    return start + characters.slice(0, at.column - 1).join("").length;
  }
}

function countBelow(sorted: number[], limit: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
