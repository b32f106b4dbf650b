import assert from "node:assert/strict";
import { test } from "node:test";
import { FakeHost } from "thymus-sdk/testing";
import detect from "./detector.ts";

test("finds only the empty file", async () => {
  const report = await new FakeHost({ files: { "a.json": "", "b.json": "{}" } }).run(detect);
  assert.deepEqual(report.findings, [{ subject: ".", key: "a.json", title: "a.json is empty" }]);
});
