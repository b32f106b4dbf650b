from thymus_sdk import Finding, Run, detector


@detector("my-detector", summary="Finds JSON files that are empty")
def detect(run: Run) -> None:
    for path in run.repo.files("**/*.json"):
        if not run.repo.read(path):
            run.report(Finding(".", path, f"{path} is empty"))
    run.examined(".")
