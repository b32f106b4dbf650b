/** The JSON Schema of one setting. It is required unless it has a `default` or is `optional`. */
export interface Setting {
  type?: "string" | "number" | "integer" | "boolean" | "array" | "object";
  description?: string;
  enum?: readonly unknown[];
  items?: Setting;
  default?: unknown;
  optional?: boolean;
  [keyword: string]: unknown;
}

/** A detector's settings by name. `maxAge` is `max-age` in the config. */
export type Settings = Record<string, Setting>;

interface Scalars {
  string: string;
  number: number;
  integer: number;
  boolean: boolean;
  object: Record<string, unknown>;
  array: unknown[];
}

type Value<S> = S extends { enum: readonly (infer Choice)[] }
  ? Choice
  : S extends { items: infer Item }
    ? Value<Item>[]
    : S extends { type: keyof Scalars }
      ? Scalars[S["type"]]
      : unknown;

/** The values that a detector gets for these settings. */
export type Values<S extends Settings> = {
  [Name in keyof S]: S[Name] extends { optional: true } ? Value<S[Name]> | undefined : Value<S[Name]>;
};

function key(name: string): string {
  return name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
}

/** The JSON Schema that the host checks a check's settings against. */
export function schemaOf(settings: Settings): object {
  const entries = Object.entries(settings);
  return {
    type: "object",
    properties: Object.fromEntries(entries.map(([name, { optional, ...schema }]) => [key(name), schema])),
    required: entries.filter(([, each]) => !each.optional && !("default" in each)).map(([name]) => key(name)),
    additionalProperties: false,
  };
}

/** A check's settings under the detector's names for them, with defaults filled in. */
export function valuesOf<S extends Settings>(settings: S, given: Record<string, unknown>): Values<S> {
  const values = Object.entries(settings).map(([name, each]) => [name, given[key(name)] ?? each.default]);
  return Object.fromEntries(values);
}
