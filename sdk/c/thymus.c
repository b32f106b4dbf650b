// Translates between thymus.h and the bindings that `thymus detector build` generates from the WIT.
#define _GNU_SOURCE
#include "thymus.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "thymus_wit.h"

#define WIT(name) thymus_detector_types_##name##_t
typedef thymus_wit_string_t wit_string;

static WIT(report) report;
static char *failure;
static bool explains;
// The items of a JSON list.
typedef struct { FILE *stream; char *json; size_t size; } json_items;
static json_items notes, explanations;

static void *must(void *memory) {
    if (!memory) abort();
    return memory;
}

// Adds an item to a list, which doubles whenever its length is a power of two.
#define PUSH(items, count, item) \
    do { \
        if (!(count & (count - 1))) items = must(realloc(items, (count * 2 + 1) * sizeof *items)); \
        items[count++] = item; \
    } while (0)
#define TO_WIT(list, item) PUSH(list.ptr, list.len, item)
#define TO_C(list, item) PUSH(list.items, list.count, item)

static thymus_bytes copy(const void *data, size_t size) {
    thymus_bytes bytes = {must(calloc(size + 1, 1)), size};
    if (size) memcpy(bytes.data, data, size);
    return bytes;
}

// The bindings free what a detector returns, so each string is a copy.
static wit_string owned(const char *text) {
    thymus_bytes bytes = copy(text, text ? strlen(text) : 0);
    return (wit_string){(uint8_t *)bytes.data, bytes.size};
}

#define BORROWED(text) (&(wit_string){(uint8_t *)(text), strlen(text)})

static thymus_bytes take(uint8_t *data, size_t size) {
    thymus_bytes bytes = {must(realloc(size ? data : NULL, size + 1)), size};
    bytes.data[size] = 0;
    return bytes;
}

static char *text(wit_string string) { return take(string.ptr, string.len).data; }

static WIT(location) wit_location(thymus_location at) { return (WIT(location)){owned(at.path), at.line, at.column}; }

static thymus_location location(WIT(location) at) { return (thymus_location){text(at.path), at.line, at.column}; }

static char *formatted(const char *format, va_list arguments) {
    char *result;
    if (vasprintf(&result, format, arguments) < 0) abort();
    return result;
}

char *thymus_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *result = formatted(format, arguments);
    va_end(arguments);
    return result;
}

void thymus_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!failure) failure = formatted(format, arguments);
    va_end(arguments);
}

// ---- Reporting

static WIT(repair) wit_repair(const thymus_repair *repair) {
    WIT(repair) out = {
        .instructions = owned(repair->instructions),
        .max_files = {repair->max_files > 0, repair->max_files},
        .max_lines = {repair->max_lines > 0, repair->max_lines},
        .provable = !repair->unprovable,
    };
    for (size_t i = 0; i < repair->edits.count; i++) {
        thymus_edit edit = repair->edits.items[i];
        TO_WIT(out.edits, ((WIT(edit)){wit_location(edit.at), owned(edit.old_text), owned(edit.new_text)}));
    }
    for (size_t i = 0; i < repair->paths.count; i++) TO_WIT(out.paths, owned(repair->paths.items[i]));
    return out;
}

void thymus_report_finding(const thymus_finding *finding) {
    WIT(finding) out = {
        .key = owned(finding->key),
        .subject = owned(finding->subject),
        .group = {finding->group != NULL, owned(finding->group)},
        .title = owned(finding->title),
        .detail = owned(finding->detail),
        .notice = {finding->notice != NULL, owned(finding->notice)},
        .severity = finding->severity,
        .confidence = finding->confidence,
        .extensions = owned(finding->extensions ? finding->extensions : "{}"),
    };
    for (size_t i = 0; i < finding->evidence.count; i++) {
        thymus_evidence evidence = finding->evidence.items[i];
        TO_WIT(out.evidence, ((WIT(evidence)){owned(evidence.claim), owned(evidence.source)}));
    }
    for (size_t i = 0; i < finding->locations.count; i++) {
        TO_WIT(out.locations, wit_location(finding->locations.items[i]));
    }
    if (finding->repair) out.repair = (WIT(option_repair)){true, wit_repair(finding->repair)};
    TO_WIT(report.findings, out);
}

void thymus_examined(const char *subject) { TO_WIT(report.examined, owned(subject)); }

void thymus_skip(const char *subject, const char *reason) {
    TO_WIT(report.skipped, ((WIT(skipped)){owned(subject), owned(reason)}));
}

static void put_string(FILE *stream, const char *before, const char *string) {
    fprintf(stream, "%s\"", before);
    for (const unsigned char *c = (const unsigned char *)string; *c; c++) {
        fprintf(stream, *c < ' ' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
    }
    fputc('"', stream);
}

void thymus_note(const char *note) { put_string(notes.stream, ftell(notes.stream) ? "," : "", note); }

void thymus_explain(const char *subject, thymus_location at, const char *text, const char *verdict,
                    const char *reason) {
    if (!explains) return;
    FILE *stream = explanations.stream;
    put_string(stream, ftell(stream) ? ",{\"subject\":" : "{\"subject\":", subject);
    put_string(stream, ",\"text\":", text);
    put_string(stream, ",\"verdict\":", verdict);
    put_string(stream, ",\"reason\":", reason);
    put_string(stream, ",\"at\":{\"path\":", at.path);
    fprintf(stream, ",\"line\":%u,\"column\":%u}}", at.line, at.column);
}

void thymus_save_checkpoint(const void *data, size_t size) {
    report.checkpoint = (thymus_wit_option_list_u8_t){true, {(uint8_t *)copy(data, size).data, size}};
}

// ---- Asking the host

static bool succeeded(bool ok, const WIT(host_error) *why, thymus_error *error) {
    if (error) *error = ok ? (thymus_error){THYMUS_OK, ""} : (thymus_error){why->code + 1, text(why->message)};
    else if (!ok) thymus_fail("%s", text(why->message));
    return ok;
}

static thymus_strings strings(thymus_wit_list_string_t list) {
    thymus_strings out = {0};
    for (size_t i = 0; i < list.len; i++) TO_C(out, text(list.ptr[i]));
    return out;
}

thymus_strings thymus_files(const char *glob, thymus_error *error) {
    thymus_wit_list_string_t paths = {0};
    WIT(host_error) why;
    succeeded(thymus_detector_repo_files(BORROWED(glob), &paths, &why), &why, error);
    return strings(paths);
}

thymus_bytes thymus_read(const char *path, thymus_error *error) {
    thymus_wit_list_u8_t bytes = {0};
    WIT(host_error) why;
    succeeded(thymus_detector_repo_read(BORROWED(path), &bytes, &why), &why, error);
    return take(bytes.ptr, bytes.len);
}

static thymus_hits search(typeof(thymus_detector_repo_search) *call, const char *query, const char *glob,
                          thymus_error *error) {
    thymus_detector_repo_list_hit_t found = {0};
    WIT(host_error) why;
    succeeded(call(BORROWED(query), BORROWED(glob), &found, &why), &why, error);
    thymus_hits hits = {0};
    for (size_t i = 0; i < found.len; i++) {
        thymus_hit hit = {.at = location(found.ptr[i].at), .text = text(found.ptr[i].text)};
        for (size_t j = 0; j < found.ptr[i].captures.len; j++) {
            thymus_detector_repo_capture_t capture = found.ptr[i].captures.ptr[j];
            TO_C(hit.captures, ((thymus_capture){text(capture.name), location(capture.at), text(capture.text)}));
        }
        TO_C(hits, hit);
    }
    return hits;
}

thymus_hits thymus_search(const char *regex, const char *glob, thymus_error *error) {
    return search(thymus_detector_repo_search, regex, glob, error);
}

thymus_hits thymus_search_syntax(const char *rule, const char *glob, thymus_error *error) {
    return search(thymus_detector_repo_search_syntax, rule, glob, error);
}

const thymus_capture *thymus_captured(const thymus_hit *hit, const char *name) {
    for (size_t i = 0; i < hit->captures.count; i++) {
        if (!strcmp(hit->captures.items[i].name, name)) return &hit->captures.items[i];
    }
    return NULL;
}

thymus_matches thymus_search_files(const char *regex, const char *glob, thymus_error *error) {
    thymus_detector_repo_matches_t found = {0};
    WIT(host_error) why;
    succeeded(thymus_detector_repo_search_files(BORROWED(regex), BORROWED(glob), &found, &why), &why, error);
    thymus_matches matches = {.files = strings(found.files)};
    for (size_t i = 0; i < found.unsearched.len; i++) {
        thymus_detector_repo_unsearched_t path = found.unsearched.ptr[i];
        TO_C(matches.unsearched, ((thymus_unsearched){text(path.path), path.why}));
    }
    return matches;
}

static thymus_tree tree(thymus_detector_syntax_tree_t parsed) {
    thymus_strings names = strings(parsed.names);
    thymus_tree out = {0};
    for (size_t i = 0; i < parsed.nodes.len; i++) {
        thymus_detector_syntax_node_t node = parsed.nodes.ptr[i];
        TO_C(out.nodes, ((thymus_node){names.items[node.kind], names.items[node.field], node.start, node.end,
                                       node.descendants, node.named}));
    }
    thymus_detector_syntax_list_node_free(&parsed.nodes);
    return out;
}

thymus_trees thymus_parse(size_t count, const thymus_source *sources, thymus_error *error) {
    thymus_detector_syntax_list_source_t sent = {0};
    for (size_t i = 0; i < count; i++) {
        TO_WIT(sent, ((thymus_detector_syntax_source_t){*BORROWED(sources[i].language), *BORROWED(sources[i].text)}));
    }
    thymus_detector_syntax_list_result_tree_string_t found = {0};
    WIT(host_error) why;
    succeeded(thymus_detector_syntax_parse(&sent, &found, &why), &why, error);
    thymus_trees trees = {0};
    for (size_t i = 0; i < found.len; i++) {
        thymus_detector_syntax_result_tree_string_t parsed = found.ptr[i];
        TO_C(trees, (parsed.is_err ? (thymus_tree){.why_none = text(parsed.val.err)} : tree(parsed.val.ok)));
    }
    return trees;
}

static thymus_detector_http_request_t wit_request(thymus_request request) {
    thymus_detector_http_request_t out = {
        .method = owned(request.method ? request.method : "GET"),
        .url = owned(request.url),
        .body = {(uint8_t *)request.body.data, request.body.size},
    };
    for (size_t i = 0; i < request.headers.count; i++) {
        thymus_header header = request.headers.items[i];
        TO_WIT(out.headers, ((thymus_wit_tuple2_string_string_t){owned(header.name), owned(header.value)}));
    }
    return out;
}

void thymus_fetch(size_t count, const thymus_request *requests, thymus_response *responses, thymus_error *errors) {
    thymus_detector_http_list_request_t sent = {0};
    for (size_t i = 0; i < count; i++) TO_WIT(sent, wit_request(requests[i]));
    thymus_detector_http_list_result_response_host_error_t replies;
    thymus_detector_http_fetch(&sent, &replies);
    for (size_t i = 0; i < count; i++) {
        thymus_detector_http_response_t reply = {0};
        if (succeeded(!replies.ptr[i].is_err, &replies.ptr[i].val.err, errors ? &errors[i] : NULL)) {
            reply = replies.ptr[i].val.ok;
        }
        responses[i] = (thymus_response){.status = reply.status, .body = take(reply.body.ptr, reply.body.len)};
        for (size_t j = 0; j < reply.headers.len; j++) {
            thymus_header header = {text(reply.headers.ptr[j].f0), text(reply.headers.ptr[j].f1)};
            TO_C(responses[i].headers, header);
        }
    }
}

thymus_response thymus_get(const char *url, thymus_error *error) {
    thymus_response response;
    thymus_fetch(1, &(thymus_request){.url = url}, &response, error);
    return response;
}

thymus_events thymus_errors_after(uint64_t cursor, uint32_t limit, thymus_error *error) {
    thymus_detector_events_list_error_event_t found = {0};
    WIT(host_error) why;
    succeeded(thymus_detector_events_errors_after(cursor, limit, &found, &why), &why, error);
    thymus_events events = {0};
    for (size_t i = 0; i < found.len; i++) {
        thymus_detector_events_error_event_t event = found.ptr[i];
        TO_C(events, ((thymus_event){event.cursor, event.unix_millis, text(event.service), text(event.kind),
                                     text(event.message), text(event.stack)}));
    }
    return events;
}

// ---- Conveniences

// The host writes settings as compact JSON, and uses \u only for control characters.
static const char *end_of_value(const char *json) {
    for (int depth = 0; *json && (depth || !strchr(":,}", *json)); json++) {
        depth += (*json == '{' || *json == '[') - (*json == '}' || *json == ']');
        if (*json != '"') continue;
        for (json++; *json != '"'; json++) json += *json == '\\';
    }
    return json;
}

static char *value_text(const char *start, const char *end) {
    char *result = copy(start, end - start).data, *out = result;
    if (*start != '"') return result;
    for (const char *c = start + 1; c < end - 1; c++) {
        static const char escapes[] = "b\bf\fn\nr\rt\t\"\"\\\\//";
        if (*c != '\\') *out++ = *c;
        else if (*++c != 'u') *out++ = strchr(escapes, *c)[1];
        else sscanf(c + 1, "%4hhx", (unsigned char *)out++), c += 4;
    }
    *out = 0;
    return result;
}

const char *thymus_setting(const thymus_run *run, const char *name, const char *fallback) {
    for (const char *key = run->settings + 1; *key == '"';) {
        const char *colon = end_of_value(key), *end = end_of_value(colon + 1);
        if (!strcmp(value_text(key, colon), name)) return value_text(colon + 1, end);
        key = end + 1;
    }
    return fallback;
}

thymus_location thymus_locate(const char *path, const char *text, size_t offset) {
    thymus_location at = {path, 1, 1};
    for (size_t i = strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3; i < offset; i++) {
        if (text[i] == '\n') at.line++, at.column = 1;
        else at.column += (text[i] & 0xc0) != 0x80;
    }
    return at;
}

// ---- What the host calls

void exports_thymus_detector_guest_describe(WIT(manifest) *manifest) {
    thymus_manifest given = thymus_detector;
    const char *no_settings = "{\"type\":\"object\",\"additionalProperties\":false}";
    *manifest = (WIT(manifest)){
        .name = owned(given.name),
        .version = owned(given.version ? given.version : "0.1.0"),
        .summary = owned(given.summary),
        .settings_schema = owned(given.settings_schema ? given.settings_schema : no_settings),
        .extensions = owned(given.canary ? thymus_format("{\"canary\":%s}", given.canary) : "{}"),
    };
}

bool exports_thymus_detector_guest_run(WIT(input) *input, WIT(report) *result, wit_string *error) {
    thymus_run run = {text(input->settings), strings(input->subjects), {0}, input->unix_millis,
                      text(input->extensions)};
    report.checkpoint = input->checkpoint;
    if (input->checkpoint.is_some) run.checkpoint = copy(input->checkpoint.val.ptr, input->checkpoint.val.len);
    run.explains = explains = !strcmp(thymus_setting(&(thymus_run){run.extensions}, "explain", ""), "true");
    notes.stream = must(open_memstream(&notes.json, &notes.size));
    explanations.stream = must(open_memstream(&explanations.json, &explanations.size));
    thymus_detect(&run);
    fflush(NULL);
    report.extensions = owned(thymus_format("{\"notes\":[%s],\"explanations\":[%s]}", notes.size ? notes.json : "",
                                            explanations.size ? explanations.json : ""));
    *result = report;
    *error = owned(failure);
    return !failure;
}
