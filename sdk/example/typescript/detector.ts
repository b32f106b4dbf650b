import { type Capture, detector, replace } from "thymus-sdk";

const PIN = "(?<name>[A-Za-z0-9_.-]+)(?:@|==)(?<version>[0-9]+[.][0-9]+(?:[.+-][0-9A-Za-z]+)+)";

export default detector(
  {
    name: "stale-pins",
    summary: "Finds docs that tell people to install an old version",
    settings: {
      package: { type: "string", description: "The package's name" },
      latest: { type: "string", description: "A URL that answers with the newest version, as plain text" },
      files: { type: "string", description: "The files to search", default: "**/*.md" },
    },
  },
  async (run, settings) => {
    const reply = await fetch(settings.latest);
    const newest = (await reply.text()).trim();
    if (!reply.ok || !/^[0-9.]+$/.test(newest)) {
      throw new Error(`${settings.latest} gave no version (status ${reply.status})`);
    }

    const stale = new Map<string, Capture[]>();
    for (const { at, captures } of run.repo.search(PIN, settings.files)) {
      if (captures.name.text !== settings.package || captures.version.text === newest) continue;
      stale.set(at.path, [...(stale.get(at.path) ?? []), captures.version]);
    }
    for (const [path, pins] of stale) {
      run.report({
        subject: ".",
        key: path,
        title: `${path} installs an old ${settings.package}`,
        evidence: [{ claim: `the newest version is ${newest}`, source: settings.latest }],
        locations: pins.map((pin) => pin.at),
        repair: {
          instructions: `Change each version to ${newest}.`,
          edits: pins.map((pin) => replace(pin, newest)),
        },
      });
    }
    run.examined(".");
  },
);
