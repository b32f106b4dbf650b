// Uses every part of the SDK. Each language's copy must give the same report.

import { detector, HostError, Lines, type Run, replace, type SyntaxNode } from "thymus-sdk";

function give_up(message: string): never {
  throw new Error(message);
}

function noteSources(run: Run): void {
  const { files, unsearched } = run.repo.searchFiles("old");
  run.note(`${files[0]} ${unsearched[0].path} ${unsearched[0].why === "lfs-pointer"}`);
  const [nodes, whyNone] = run.syntax.parse([
    { language: "python", text: "é.b" },
    { language: "none", text: "" },
  ]);
  const n = (nodes as SyntaxNode[])[5];
  run.note(`${n.kind} ${n.field} ${n.start} ${n.end} ${n.descendants}`);
  run.note((whyNone as string).slice(0, 30));
}

export default detector(
  {
    name: "conformance",
    settings: { echoText: { type: "string", default: "" }, failWith: { type: "string", optional: true } },
    canary: { settings: { "fail-with": "canary" } },
  },
  (run, { echoText, failWith }) => {
    run.examined("app");
    const at = { path: "a.js", line: 1, column: 2 };
    run.explain({ subject: "app", at, text: "text", verdict: "use", reason: '"é"' });
    if (failWith === "canary") return run.report({ subject: "app", key: "canary", title: "canary" });
    if (failWith) give_up(failWith);
    run.note(echoText);
    run.note(`${run.unixMillis} ${run.repo.files().join(" ")}`);
    try {
      run.repo.read("missing");
    } catch (error) {
      if (error instanceof HostError && error.code === "not-found") run.skip("other", "missing");
    }
    const post = { url: "https://a.example/b", method: "POST", headers: { "x-a": "1" }, body: "é" };
    for (const reply of run.http.sendAll([
      { url: "https://a.example/a" },
      post,
      { url: "https://b.example/" },
    ])) {
      if (reply instanceof HostError) run.note(reply.code);
      else run.note(`${reply.status} ${reply.header("X-B") ?? "-"} ${reply.text()}`);
    }
    for (const e of run.events.errorsAfter(1, 1)) {
      run.note(`${e.cursor} ${e.unixMillis} ${e.service} ${e.kind} ${e.message} ${e.stack}`);
    }
    noteSources(run);
    run.saveCheckpoint("é");

    const text = run.repo.readText("src/a.js");
    for (const hit of run.repo.searchSyntax("old($ARG)", "**/*.js")) {
      const edits = [replace(hit, "fresh()")];
      run.report({
        subject: "app",
        key: hit.captures.ARG.text,
        title: "title",
        detail: "detail",
        group: "group",
        notice: "notice",
        severity: "critical",
        confidence: 0.25,
        evidence: [{ claim: "claim", source: "source" }],
        locations: [hit.captures.ARG.at, new Lines("src/a.js", text).at(text.indexOf("end"))],
        repair: {
          instructions: "instructions",
          edits,
          paths: ["src/**"],
          maxFiles: 1,
          maxLines: 2,
          provable: false,
        },
        extensions: { list: [1, "é"] },
      });
    }
  },
);
