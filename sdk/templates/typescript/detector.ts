import { detector } from "thymus-sdk";

export default detector({ name: "my-detector", summary: "Finds JSON files that are empty" }, (run) => {
  for (const path of run.repo.files("**/*.json")) {
    if (run.repo.read(path).length === 0) run.report({ subject: ".", key: path, title: `${path} is empty` });
  }
  run.examined(".");
});
