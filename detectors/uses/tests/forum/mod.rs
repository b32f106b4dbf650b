//! A forum's API, in which a post's `body` is renamed and a reply's is not.

use std::sync::OnceLock;

use regex::bytes::{RegexBuilder, RegexSet};
use thymus_syntax::testing::try_tree;
use thymus_uses::{
    Api, App, Change, Field, Kind, Operation, Parser, Shape, Source, Traced, Tracer, Value, Verdict,
};

const SHAPES: &[(&str, &str)] = &[
    (
        "Post",
        "slug title summary body tagList:[] createdAt updatedAt starred:bool starsCount:int author:Member",
    ),
    ("NewPost", "title summary body tagList:[]"),
    ("UpdatePost", "title summary body"),
    ("Answer", "id:int createdAt updatedAt body author:Member"),
    ("NewAnswer", "body"),
    ("Member", "handle bio image followed:bool"),
    ("Account", "email token handle bio image"),
    ("UpdateAccount", "email password handle bio image"),
    ("Board", "id:int name image postsCount:int rank:int"),
    ("Parcel", "id delivered_at weight_grams:int courier_name recipient tracking_code"),
    ("Problem", "startLine:int startColumn:int endLine:int endColumn:int message warning:bool"),
    ("_post", "post:Post"),
    ("_posts", "posts:Post postsCount:int"),
    ("_newPost", "post:NewPost"),
    ("_updatePost", "post:UpdatePost"),
    ("_answers", "answers:Answer"),
    ("_newAnswer", "answer:NewAnswer"),
    ("_member", "member:Member"),
    ("_account", "account:Account"),
    ("_updateAccount", "account:UpdateAccount"),
];

/// Method, path, id, reply, request body.
const OPERATIONS: &[[&str; 5]] = &[
    ["GET", "/posts", "listPosts", "_posts", ""],
    ["POST", "/posts", "createPost", "_post", "_newPost"],
    ["GET", "/posts/{slug}", "getPost", "_post", ""],
    ["PUT", "/posts/{slug}", "updatePost", "_post", "_updatePost"],
    ["GET", "/posts/{slug}/answers", "listAnswers", "_answers", ""],
    ["POST", "/posts/{slug}/answers", "createAnswer", "", "_newAnswer"],
    ["GET", "/members/{handle}", "getMember", "_member", ""],
    ["GET", "/account", "getAccount", "_account", ""],
    ["PUT", "/account", "updateAccount", "_account", "_updateAccount"],
    ["GET", "/boards/{id}", "getBoard", "Board", ""],
    ["GET", "/pinned", "getPinned", "Post", ""],
    ["GET", "/parcels/{id}", "getParcel", "Parcel", ""],
    ["POST", "/parcels", "createParcel", "", "Parcel"],
    ["DELETE", "/tracking/{tracking_code}", "stopTracking", "", ""],
    ["GET", "/problems", "listProblems", "Problem", ""],
];

/// Shapes, old name, new name. `rank` is removed.
const CHANGES: &[(&str, &str, &str)] = &[
    ("Post NewPost UpdatePost", "body", "content"),
    ("Post", "starred", "isStarred"),
    ("Post", "starsCount", "likeCount"),
    ("Member", "followed", "isFollowed"),
    ("Member Account UpdateAccount", "image", "avatarUrl"),
    ("Board", "rank", ""),
    ("Parcel", "delivered_at", "delivered_time"),
    ("Parcel", "recipient", "recipient_name"),
    ("Parcel", "tracking_code", "tracking_number"),
    ("Problem", "startLine", "start_line"),
];

fn shape(name: &str) -> Option<usize> {
    SHAPES.iter().position(|shape| shape.0 == name)
}

fn value(kind: &str) -> Value {
    let shapes = shape(kind).into_iter().collect();
    let kind = match kind {
        "" => Kind::String,
        "int" => Kind::Number,
        "bool" => Kind::Boolean,
        "[]" => Kind::List,
        _ => Kind::Object,
    };
    Value { kind, shapes }
}

pub fn api() -> (Api, Vec<Change>) {
    let field = |field: &str| {
        let (name, kind) = field.split_once(':').unwrap_or((field, ""));
        Field { name: name.into(), value: value(kind) }
    };
    let shapes = SHAPES.iter().map(|&(name, fields)| Shape {
        name: if name.starts_with('_') { "" } else { name }.into(),
        fields: fields.split(' ').map(field).collect(),
    });
    let operations = OPERATIONS.iter().map(|&[method, path, id, returns, takes]| Operation {
        method: method.into(),
        path: path.into(),
        id: id.into(),
        returns: value(returns),
        takes: value(takes),
        query: ["tag", "author", "starred", "limit"]
            .iter()
            .filter(|_| id == "listPosts")
            .map(|&it| it.into())
            .collect(),
    });
    let changes = CHANGES.iter().flat_map(|&(shapes, old, new)| {
        let new = (!new.is_empty()).then_some(new);
        shapes.split(' ').map(move |name| Change {
            shape: shape(name).unwrap(),
            old: old.into(),
            new: new.map(Into::into),
        })
    });
    (Api { shapes: shapes.collect(), operations: operations.collect() }, changes.collect())
}

/// Traces an app as api-drift does. Only uses and doubts are kept, and each one's `file` is an index into `files`.
pub fn trace_with(tracer: &Tracer, files: &[(String, String)]) -> Traced {
    static REGEXES: OnceLock<RegexSet> = OnceLock::new();
    let regexes = REGEXES.get_or_init(|| RegexSet::new(tracer.regexes()).unwrap());
    let holds = |text: &str| regexes.is_match(text.as_bytes());
    let held: Vec<_> = (0..files.len()).filter(|&at| holds(&files[at].1)).collect();
    let sources: Vec<_> = held.iter().map(|&at| Source { path: &files[at].0, text: &files[at].1 }).collect();
    let paths: Vec<_> = files.iter().map(|file| file.0.clone()).collect();
    let read = |path: &str| files.iter().find(|file| file.0 == path).map(|file| file.1.clone());
    let search = |regex: &str| {
        let regex = RegexBuilder::new(regex).multi_line(true).build().unwrap();
        files.iter().filter(|file| regex.is_match(file.1.as_bytes())).map(|file| file.0.clone()).collect()
    };
    let parse: &Parser = &|texts| texts.iter().map(|&(language, text)| try_tree(language, text)).collect();
    let app = App { paths: &paths, files: &sources, read: &read, search: &search, parse, rulings: &[] };
    let mut traced = tracer.trace(&app);
    traced.places.retain(|it| matches!(it.verdict, Verdict::Use(_) | Verdict::Doubt(_)));
    traced.places.iter_mut().for_each(|found| found.file = held[found.file]);
    traced
}

pub fn trace(files: &[(String, String)]) -> Traced {
    let (api, changes) = api();
    trace_with(&Tracer::new(&api, &changes), files)
}
