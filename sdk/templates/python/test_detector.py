from detector import detect
from thymus_sdk.testing import FakeHost


def test_finds_only_the_empty_file():
    report = FakeHost(files={"a.json": "", "b.json": "{}"}).run(detect)
    assert [finding.title for finding in report.findings] == ["a.json is empty"]
