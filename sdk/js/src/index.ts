/**
 * Write a Thymus detector in TypeScript.
 *
 * ```ts
 * import { detector } from "thymus-sdk";
 * export default detector({ name: "hello" }, (run) => {
 *   run.examined(".");
 *   run.report({ subject: ".", key: "hello", title: "Hello, world" });
 * });
 * ```
 *
 * `FakeHost`, from "thymus-sdk/testing", runs a detector under node's test runner.
 * @module
 */

export * from "./finding.ts";
export * from "./host.ts";
export * from "./run.ts";
export * from "./settings.ts";
