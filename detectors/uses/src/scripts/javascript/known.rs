//! What the functions of the language and of common libraries do, by name.

use crate::index::words::split;

/// Gives back its argument, or a container of it.
pub fn passes_through(name: &str) -> bool {
    matches!(name, "ref" | "shallowRef" | "reactive" | "readonly" | "unref" | "toRef" | "toRefs" | "toRaw")
        || matches!(name, "toValue" | "storeToRefs" | "defineComponent" | "withDefaults" | "proxy" | "atom")
        || matches!(name, "signal" | "toSignal" | "toObservable" | "model" | "input" | "FormControl" | "of")
        || matches!(name, "from" | "resolve" | "firstValueFrom" | "lastValueFrom" | "BehaviorSubject")
        || matches!(name, "writable" | "readable" | "$state" | "$derived" | "$bindable" | "useSignal")
        || matches!(name, "observable" | "makeAutoObservable" | "toJS" | "observer" | "action" | "fromJS")
        || matches!(name, "memo" | "forwardRef" | "withRouter" | "useCallback" | "useRef" | "component$")
        || matches!(name, "useDeferredValue" | "debounce" | "structuredClone" | "clone" | "cloneDeep")
        || matches!(name, "freeze" | "stringify" | "objectContaining" | "arrayContaining" | "Some" | "Ok")
        || matches!(name, "object" | "strictObject" | "looseObject" | "array" | "shape" | "exact" | "arrayOf")
        || matches!(name, "optional" | "nullable" | "Object" | "Array" | "Record" | "Struct" | "pickBy")
        || matches!(
            name,
            "omitBy"
                | "chain"
                | "compact"
                | "uniq"
                | "zodResolver"
                | "yupResolver"
                | "valibotResolver"
                | "toTypedSchema"
        )
}

/// Gives what the function among its arguments returns.
pub fn runs_function(name: &str) -> bool {
    matches!(name, "computed" | "useMemo" | "createMemo" | "useComputed" | "by" | "lazy" | "defer")
        || matches!(name, "useSelector" | "useAppSelector" | "useLocalObservable" | "createAsync" | "useSWR")
        || matches!(name, "useQuery" | "useSuspenseQuery" | "createQuery" | "useAsync" | "useRequest")
        || matches!(name, "useAsyncData" | "useLazyAsyncData")
}

/// A method that gives back its receiver, or some of it.
pub fn keeps_receiver(name: &str) -> bool {
    matches!(name, "slice" | "concat" | "at" | "pop" | "shift" | "reverse" | "toReversed" | "flat")
        || matches!(name, "toPromise" | "toArray" | "asObservable" | "asReadonly" | "unwrap" | "getValue")
        || matches!(name, "getRawValue" | "value" | "catch" | "finally" | "toJS" | "toJSON" | "unwrapOr")
        || matches!(name, "optional" | "nullable" | "nullish" | "partial" | "strict" | "passthrough")
        || matches!(name, "required" | "array" | "defined" | "describe")
}

/// A method or an operator that calls its callback with each item, and whether the result replaces it.
pub fn iterates(name: &str) -> Option<bool> {
    match name {
        "map" | "flatMap" | "then" | "switchMap" | "mergeMap" | "concatMap" | "exhaustMap" | "transform"
        | "select" => Some(true),
        "forEach" | "filter" | "find" | "findLast" | "findIndex" | "some" | "every" | "sort" | "toSorted"
        | "subscribe" | "tap" | "each" | "takeWhile" | "sortBy" | "update" | "done" | "success"
        | "groupBy" | "keyBy" | "countBy" | "orderBy" | "uniqBy" | "sumBy" | "minBy" | "maxBy" | "reject"
        | "partition" | "findLastIndex" | "refine" | "superRefine" | "actions" | "views" => Some(false),
        _ => None,
    }
}

/// What a function of lodash's kind does with the keys that it is given as strings.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keyed {
    /// They are a path, and it gives what is at the end.
    Gets,
    /// They are a path, and it gives the object.
    Follows,
    /// Each is a key of the object, which it gives.
    Lists,
}

pub fn keyed(name: &str) -> Option<Keyed> {
    match name {
        "get" | "getIn" | "prop" | "path" | "pluck" | "mapBy" => Some(Keyed::Gets),
        "set" | "$set" | "setIn" | "updateIn" | "assoc" | "assocPath" | "dissoc" | "unset" | "has"
        | "hasOwn" | "hasOwnProperty" | "toggleProperty" | "incrementProperty" | "decrementProperty"
        | "filterBy" | "findBy" | "groupBy" | "keyBy" | "uniqBy" | "sumBy" | "maxBy" | "minBy" => {
            Some(Keyed::Follows)
        }
        "pick" | "omit" | "sortBy" | "orderBy" | "getProperties" => Some(Keyed::Lists),
        _ => None,
    }
}

/// Makes a record of the model that a string before it names: `create("post", { … })`.
pub fn makes_record(name: &str) -> bool {
    matches!(
        name,
        "create" | "createList" | "createRecord" | "build" | "buildList" | "make" | "model" | "define"
    )
}

/// For a key under which a form's field or a table's column has the field's name, its rank among those.
pub fn names_a_field(key: &str) -> Option<usize> {
    ["dataIndex", "dataKey", "accessorKey", "accessor", "field", "prop", "name", "key", "value"]
        .iter()
        .position(|known| *known == key)
}

/// Whether a prop is what tables and lists of options take their rows by.
pub fn holds_rows(prop: &str) -> bool {
    matches!(prop, "items" | "data" | "dataSource" | "data-source" | "rows" | "rowData" | "options")
}

/// Whether an import that is none of the app's files may be the API's client: an SDK, or what a build generates.
pub fn is_api_package(specifier: &str) -> bool {
    let is_sign = |word: &String| {
        matches!(
            word.as_str(),
            "api" | "openapi" | "swagger" | "sdk" | "client" | "generated" | "gen" | "proto"
        ) || matches!(word.as_str(), "pb" | "types" | "model" | "models" | "schema" | "schemas" | "dto")
    };
    specifier.starts_with(['.', '~', '$', '#'])
        || specifier.starts_with("@/")
        || split(specifier).iter().any(is_sign)
}

/// Whether a function's name says what it does, and so not what it returns: `resetPost`.
pub fn is_command(name: &str) -> bool {
    let verb = &name[..name.find(|c: char| !c.is_ascii_lowercase()).unwrap_or(name.len())];
    matches!(verb, "set" | "reset" | "clear" | "delete" | "remove" | "on" | "handle" | "toggle" | "validate")
}
