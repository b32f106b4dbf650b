//! Stack traces, as runtimes print them.

use serde::{Deserialize, Serialize};

/// Where a line such as `app.rb:12` may be a frame. Without the list, `db.internal:5432` would be one.
const SOURCE_ENDINGS: &[&str] =
    &["c", "cc", "cpp", "erb", "ex", "go", "js", "lua", "php", "py", "rake", "rb", "rs", "swift", "ts"];
/// Parts of a path that mark a runtime's or a dependency's code.
const LIBRARY_FOLDERS: &[&str] = &[
    "node_modules/",
    "site-packages/",
    "dist-packages/",
    "/lib/python",
    "/Lib/",
    "/gems/",
    "/lib/ruby/",
    "/vendor/",
    "/go/pkg/mod/",
    "/go/src/runtime/",
    "/go/src/net/",
    "/.cargo/",
    "/rustc/",
];
const LIBRARY_PATHS: &[&str] =
    &["node:", "internal/process/", "internal/modules/", "<frozen ", "<internal:", "ext:"];
const LIBRARY_PACKAGES: &[&str] = &[
    "java.",
    "javax.",
    "jakarta.",
    "jdk.",
    "sun.",
    "kotlin.",
    "kotlinx.",
    "scala.",
    "org.apache.",
    "org.eclipse.",
    "org.springframework.",
    "io.netty.",
    "io.opentelemetry.",
    "System.",
    "Microsoft.",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Frame<Text = String> {
    /// Empty where the runtime gives none.
    pub path: Text,
    pub line: u32,
    pub function: Text,
    /// The line's text, which only Python prints.
    pub source: Text,
}

impl<Text: AsRef<str>> Frame<Text> {
    pub fn is_library(&self) -> bool {
        let (path, function) = (self.path.as_ref(), self.function.as_ref());
        let path = if path.contains('\\') { &path.replace('\\', "/") } else { path };
        LIBRARY_FOLDERS.iter().any(|folder| path.contains(folder))
            || LIBRARY_PATHS.iter().any(|start| path.starts_with(start))
            || LIBRARY_PACKAGES.iter().any(|package| function.starts_with(package))
    }

    /// The parts of its path, from the file's name up.
    pub fn parts(&self) -> impl Iterator<Item = &str> {
        self.path.as_ref().rsplit(['/', '\\']).filter(|part| !matches!(*part, "" | "." | ".."))
    }
}

/// The frames from the innermost out, with those of the root cause first.
pub fn frames(stack: &str) -> Vec<Frame<&str>> {
    let (mut frames, mut section, mut python) = (Vec::new(), 0, false);
    let (mut lines, mut before) = (stack.lines().map(unindented).enumerate().peekable(), "");
    while let Some((at, (indent, line))) = lines.next() {
        if let Some(frame) = python_frame(line) {
            let source = lines.next_if(|(_, (next, _))| *next > indent).map_or("", |(_, (_, source))| source);
            // Python prints the outermost frame first, and the root cause's traceback first.
            frames.push((section, usize::MAX - at, Frame { source, ..frame }));
            python = true;
        } else if line.ends_with("(most recent call last):") {
            section += 1;
        } else if python {
            continue;
        } else if line.starts_with("Caused by: ") || line.starts_with("[cause]: ") {
            section -= 1;
        } else {
            frames.extend(frame(line, before).map(|frame| (section, at, frame)));
        }
        before = line;
    }
    frames.sort_by_key(|&(section, order, _): &(i32, _, _)| (section, order));
    frames.into_iter().map(|(_, _, frame)| frame).collect()
}

/// A line's indent and its text. Python draws a margin beside a group of exceptions.
fn unindented(line: &str) -> (usize, &str) {
    let text = line.trim_start_matches([' ', '\t', '|']);
    (line.len() - text.len(), text.trim_end())
}

/// `File "app.py", line 3, in main`
fn python_frame(line: &str) -> Option<Frame<&str>> {
    let (path, rest) = line.strip_prefix("File \"")?.split_once("\", line ")?;
    let (number, function) = rest.split_once(", in ").unwrap_or((rest, ""));
    Some(Frame { path, line: number.parse().ok()?, function, source: "" })
}

fn frame<'a>(line: &'a str, before: &'a str) -> Option<Frame<&'a str>> {
    let (function, (path, line)) = if let Some(call) = line.strip_prefix("at ") {
        // Node opens an error's own fields on its last frame's line.
        at_frame(call.trim_end_matches(" {"), before)?
    } else if let Some((_, call)) = line.strip_prefix('#').and_then(|line| line.split_once(' ')) {
        // PHP: `#0 /app/Cart.php(12): Cart->total()`
        let (place, function) = call.split_once("): ")?;
        let (path, number) = place.rsplit_once('(')?;
        (without_arguments(function), (path, number.parse().ok()?))
    } else if let Some((place, rest)) = line.trim_start_matches("from ").split_once(":in ") {
        // Ruby: `cart.rb:12:in 'Cart#total'`
        (rest.split(['`', '\'']).nth(1)?, self::place(place)?)
    } else if let Some(frame) = bare_frame(line, before) {
        frame
    } else {
        // Firefox and Safari: `total@https://shop.example/cart.js:12:3`
        let (function, url) = line.split_once('@').filter(|_| !line.contains(": "))?;
        (function, place(url).filter(|_| url.contains("://"))?)
    };
    Some(Frame { path, line, function, source: "" })
}

type Place<'a> = (&'a str, u32);

fn at_frame<'a>(call: &'a str, before: &'a str) -> Option<(&'a str, Place<'a>)> {
    let call = call.trim_start_matches("async ");
    if let Some((function, rest)) = call.split_once(") in ") {
        // .NET: `at Shop.Cart.Total(Int32 id) in C:\shop\Cart.cs:line 12`
        let (path, number) = rest.rsplit_once(":line ")?;
        Some((without_arguments(function), (path, number.parse().ok()?)))
    } else if let Some((function, rest)) = call.strip_suffix(')').and_then(|call| call.split_once(" (")) {
        // V8: `at total (/app/cart.js:12:3)`
        Some((function.trim_start_matches("new "), place(rest)?))
    } else if let Some(place) = place(call) {
        // V8 again, or Rust, which has `7: shop::total` on the line before.
        let numbered = before.split_once(": ").filter(|(number, _)| number.parse::<u32>().is_ok());
        Some((numbered.map_or("", |(_, function)| function), place))
    } else {
        // The JVM: `at java.base/shop.Cart.total(Cart.java:12) ~[shop.jar]`, and .NET with no symbols.
        let (function, rest) = call.split_once('(').filter(|(function, _)| !function.contains(' '))?;
        let file = rest.split_once(')')?.0;
        Some((function.rsplit('/').next()?, place(file).unwrap_or_default()))
    }
}

/// `/app/cart.go:12 +0x1d`, which Go prints under its function, and `cart.py:12 in total`.
fn bare_frame<'a>(line: &'a str, before: &'a str) -> Option<(&'a str, Place<'a>)> {
    let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
    let (path, number) = place(first).filter(|(path, _)| !path.contains("@http"))?;
    let ending = path.rsplit_once('.').map(|(_, ending)| ending).filter(|it| SOURCE_ENDINGS.contains(it))?;
    let function = match ending {
        "go" => without_arguments(before.split(" in goroutine ").next()?),
        _ => rest.strip_prefix("in ").unwrap_or_default(),
    };
    Some((function, (path, number)))
}

/// `path:line` or `path:line:column`, where the path may be a URL.
fn place(text: &str) -> Option<Place<'_>> {
    fn numbered(text: &str) -> Option<Place<'_>> {
        let (path, number) = text.rsplit_once(':')?;
        Some((path, number.parse().ok()?))
    }
    let last = numbered(text)?;
    let (path, line) = numbered(last.0).unwrap_or(last);
    Some((path.split('?').next()?, line))
}

fn without_arguments(call: &str) -> &str {
    call.rsplit_once('(').map_or(call, |(function, _)| function)
}
