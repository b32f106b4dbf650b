use thymus_git::Error;
use thymus_harness::Project;

use crate::{Fixture, edit};

#[tokio::test]
async fn a_diff_reads_the_same_however_it_was_made_and_saved() {
    let fixture = Fixture::new().await;
    let patch = fixture.work("sed s/2/é/ <../repo/a.txt >a.txt").await.unwrap();
    assert_eq!(patch, edit("2", "é"));
    let made = |script: &str| fixture.sh(&format!("cd ../work; {script} || true")) + "\n";
    let plain = made("git diff");
    let windows = plain.replace('\n', "\r\n");
    let forms = [
        made("git diff --no-prefix").into(),
        made("git diff -U0").into(),
        made("git -c color.ui=always diff").into(),
        made("cd ..; diff -u repo/a.txt work/a.txt").into(),
        made("git commit -qam 'Fix it'; git format-patch -1 --stdout").into(),
        format!("\u{feff}{windows}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        format!("\u{feff}{plain}").into(),
        format!("Try this:\n\n{plain}\n\n").into(),
        plain.trim_end().into(),
        patch.unified().into(),
        windows.into_bytes(),
    ];
    let mut refused = Vec::new();
    for (number, diff) in forms.iter().enumerate() {
        match fixture.mirror.parse(&fixture.base, diff).await {
            Ok(read) => assert_eq!(read, patch, "form {number}"),
            Err(error) => refused.push(format!("{number}: {error}")),
        }
    }
    // Without context a hunk could land on the wrong line, and colour codes could be a file's own.
    assert!(
        matches!(&refused[..], [bare, coloured] if bare.contains("context") && coloured.contains("--no-color")),
        "{refused:?}"
    );
}

#[tokio::test]
async fn files_with_crlf_keep_it() {
    let repo = Project::new();
    repo.write("a.txt", "1\r\n2\r\n3\r\n");
    let fixture = Fixture::of(repo, "").await;
    let patch = fixture.work("tr 2 x <../repo/a.txt >a.txt; git diff >../diff").await.unwrap();
    let diff = fixture.repo.read("../diff");
    for diff in [diff.replace('\r', "").replace('\n', "\r\n"), diff] {
        assert_eq!(fixture.mirror.parse(&fixture.base, diff.as_bytes()).await, Ok(patch.clone()));
    }
}

#[tokio::test]
async fn bytes_that_are_not_utf_8_stay_as_they_are() {
    let fixture = Fixture::new().await;
    let patch = fixture.work(r"printf 'caf\351\n' >>a.txt; git diff >../diff").await.unwrap();
    let diff = std::fs::read(fixture.repo.outside("diff")).unwrap();
    assert_eq!(fixture.mirror.parse(&fixture.base, &diff).await, Ok(patch));
}

#[tokio::test]
async fn a_bad_diff_is_refused_with_its_cause() {
    let fixture = Fixture::new().await;
    let add = |path: &str| format!("--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+x\n");
    for (diff, cause) in [
        ("Looks good to me".into(), "not a unified diff"),
        (edit("2", "x").unified().replace("-2", "-7"), "a.txt: patch does not apply"),
        (add("../outside"), "invalid path '../outside'"),
        (add(".git/hooks/pre-commit"), "invalid path '.git/hooks/pre-commit'"),
        (add("a.txt"), "already exists"),
        ("diff --git a/x b/x\nnew file mode 120000\n".into(), "target is not a path"),
        (add(&"a".repeat(256)), "is too long"),
        (add(&("a/".repeat(2000) + "a")), "is too long"),
        ("diff --git a/x b/x\nnew file mode 100644\nGIT binary patch\nliteral 9999999999\n".into(), "64 MiB"),
    ] {
        let Err(Error::BadPatch(why)) = fixture.mirror.parse(&fixture.base, diff.as_bytes()).await else {
            panic!("{diff}")
        };
        assert!(why.contains(cause), "{why}");
    }
}
