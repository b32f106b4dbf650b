import assert from "node:assert/strict";
import { test } from "node:test";
import { detector, type Edit, HostError, HttpResponse, Lines, type Run, replace } from "thymus-sdk";
import { FakeHost } from "thymus-sdk/testing";

async function ask<T>(host: FakeHost, question: (run: Run) => T): Promise<T> {
  const answers: T[] = [];
  await host.run(detector({ name: "test" }, (run) => void answers.push(question(run))));
  return answers[0];
}

const repair = (...edits: Edit[]) => ({
  subject: ".",
  key: "k",
  title: "t",
  repair: { instructions: "", edits },
});

test("columns count characters and no byte order mark", () => {
  const text = "\ufeffé🚀x\r\n\n🚀はy";
  const lines = new Lines("a", text);
  for (const [letter, line, column] of [
    ["é", 1, 1],
    ["x", 1, 3],
    ["y", 3, 3],
  ] as const) {
    assert.deepEqual(lines.at(text.indexOf(letter)), { path: "a", line, column });
    assert.equal(lines.index({ path: "a", line, column }), text.indexOf(letter));
  }
  assert.equal(lines.index({ path: "a", line: 2, column: 2 }), undefined);
});

test("globs", async () => {
  const host = new FakeHost({
    files: { "x/y/b.md": "", "a.md": "", "x/a,b.ts": "", ".github/c.md": "", aXmd: "" },
  });
  const files = (glob: string) => ask(host, (run) => run.repo.files(glob).join(" "));
  assert.equal(await files("*.md"), "a.md");
  assert.equal(await files("**/*.md"), ".github/c.md a.md x/y/b.md");
  assert.equal(await files("{a,x/*/[a-c]}.md"), "a.md x/y/b.md");
  assert.equal(await files("x/?,b.ts"), "x/a,b.ts");
});

test("a capture becomes an edit that applies", async () => {
  const host = new FakeHost({ files: { a: "\ufeff🚀 V=1\r\nv=22\r\n", binary: "\0v=3" } });
  const hits = await ask(host, (run) => run.repo.search("(?i)v=(?P<n>\\d+)$"));
  host.apply(repair(...hits.map((hit) => replace(hit.captures.n, "9"))));
  assert.equal(host.text("a"), "\ufeff🚀 V=9\r\nv=9\r\n");
});

test("a bad edit changes nothing", () => {
  const host = new FakeHost({ files: { a: "abc", b: "abc" } });
  const edit = (path: string, column: number, old: string) => ({
    at: { path, line: 1, column },
    old,
    new: "",
  });
  assert.throws(() => host.apply(repair(edit("a", 1, "ab"), edit("b", 1, "z"))), /"z" is not at b:1:1/);
  assert.throws(() => host.apply(repair(edit("a", 1, "ab"), edit("a", 2, "b"))), /overlap/);
  assert.deepEqual(host.files, { a: "abc", b: "abc" });
});

test("replies and silence", async () => {
  const url = "https://a.example/";
  const host = new FakeHost({ replies: { [url]: { n: 1 }, [`POST ${url}`]: new HttpResponse(201) } });
  assert.deepEqual(await ask(host, (run) => run.http.get(url).json()), { n: 1 });
  assert.equal(await ask(host, (run) => run.http.send({ url, method: "POST" }).status), 201);
  await assert.rejects(
    ask(host, (run) => run.http.get("https://b.example/")),
    HostError,
  );
  assert.equal(host.requests.length, 3);
});

test("a checkpoint lasts until it is saved again", async () => {
  const host = new FakeHost({ errors: [{ message: "a" }, { message: "b" }, { message: "c" }] });
  await ask(host, (run) => run.saveCheckpoint(run.events.errorsAfter(0, 2)[1].cursor));
  await ask(host, () => {});
  const events = await ask(host, (run) => run.events.errorsAfter(run.checkpoint<number>()));
  assert.deepEqual(
    events.map((event) => event.message),
    ["c"],
  );
});

test("settings are typed, and get their defaults", async () => {
  const seen: [string, "a" | "b", number[] | undefined][] = [];
  const detect = detector(
    {
      name: "test",
      settings: {
        baseUrl: { type: "string" },
        mode: { enum: ["a", "b"], default: "a" },
        sizes: { type: "array", items: { type: "integer" }, optional: true },
      },
    },
    (_, { baseUrl, mode, sizes }) => void seen.push([baseUrl, mode, sizes]),
  );
  await new FakeHost({ settings: { "base-url": "u" } }).run(detect);
  assert.deepEqual(seen, [["u", "a", undefined]]);
  assert.deepEqual((detect.settingsSchema as { required: string[] }).required, ["base-url"]);
});
