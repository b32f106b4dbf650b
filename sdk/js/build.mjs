// Usage: node build.mjs TOOLS ENTRY OUTPUT. Bundles a detector with the SDK and makes a component of it.

import { readFile, writeFile } from "node:fs/promises";
import { createRequire, SourceMap } from "node:module";
import { join, relative, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const [tools, entry, output] = process.argv.slice(2);
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const esbuild = createRequire(join(tools, "node_modules/"))("esbuild");
const componentizer = join(tools, "node_modules/@bytecodealliance/componentize-js/src/componentize.js");

const bundle = here("../bundle.js");
const built = await esbuild
  .build({
    entryPoints: [here("src/component.js")],
    alias: { "thymus-sdk": here("src/index.ts"), "thymus-detector": resolve(entry) },
    external: ["thymus:*"],
    bundle: true,
    format: "esm",
    target: "es2022",
    sourcemap: "external",
    outfile: bundle,
    write: false,
  })
  // esbuild has printed its errors.
  .catch(() => process.exit(1));
const [map, code] = built.outputFiles.map((file) => file.text);

// For each line of the bundle, where it came from. The SDK's own lines stay out of stack traces.
const sourceMap = new SourceMap(JSON.parse(map));
const sourceLines = code.split("\n").map((text, line) => {
  const { originalSource, originalLine } = sourceMap.findEntry(line, text.search(/\S|$/));
  const source = resolve(here(".."), originalSource ?? "js");
  return source.startsWith(here("../js")) ? "" : `${relative(".", source)}:${originalLine + 1}`;
});
await writeFile(bundle, `${code}globalThis.thymusSourceLines = ${JSON.stringify(sourceLines)};\n`);

const { componentize } = await import(pathToFileURL(componentizer));
const witWorld = await readFile(here("../wit/detector.wit"), "utf8");
const options = { sourcePath: bundle, witWorld, worldName: "detector", disableFeatures: ["fetch-event"] };
const { component } = await componentize(options).catch((error) => {
  console.error(error.message);
  process.exit(1);
});
await writeFile(output, component);
