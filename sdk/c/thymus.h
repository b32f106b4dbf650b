// Write a Thymus detector in C: define `thymus_detector` and `thymus_detect`.
//
//     #include "thymus.h"
//     const thymus_manifest thymus_detector = {.name = "hello"};
//     void thymus_detect(const thymus_run *run) {
//         thymus_examined(".");
//         thymus_report(.subject = ".", .key = "hello", .title = "Hello, world");
//     }
//
// Text is UTF-8 and ends in a NUL. What you pass is copied. What you get lasts for the run, and each run has
// fresh memory, so nothing needs freeing; a detector that reads many files may `free` each one's `data`.
#ifndef THYMUS_H
#define THYMUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define THYMUS_LIST(item) struct { item *items; size_t count; }
#define THYMUS_PRINTF __attribute__((format(printf, 1, 2)))

// Bytes, followed by a NUL that `size` does not count.
typedef struct { char *data; size_t size; } thymus_bytes;
typedef THYMUS_LIST(const char *) thymus_strings;

// ---- What you define

typedef struct {
    const char *name, *version, *summary;
    const char *settings_schema; // JSON Schema. NULL: there are no settings.
    const char *canary;          // JSON: a small known-bad sample that the detector must flag.
} thymus_manifest;

typedef struct {
    const char *settings;    // JSON that the host has checked against the schema.
    thymus_strings subjects; // Those that the host needs looked at. None means all.
    thymus_bytes checkpoint; // `data` is NULL if none was saved.
    uint64_t unix_millis;    // Use it in place of the clock: the host fixes it when it verifies a repair.
    const char *extensions;  // A JSON object. `services` lists those whose errors the check grants.
    bool explains;           // Whether the user asked for explanations, with `thymus scan --explain`.
} thymus_run;

extern const thymus_manifest thymus_detector;
void thymus_detect(const thymus_run *run);

// ---- Reporting

// Lines and columns start at 1; columns count Unicode characters.
typedef struct { const char *path; uint32_t line, column; } thymus_location;
// `old_text` must be at `at`; an empty one inserts. Edits may not overlap.
typedef struct { thymus_location at; const char *old_text, *new_text; } thymus_edit;
typedef struct { const char *claim, *source; } thymus_evidence;
typedef enum { THYMUS_LOW, THYMUS_MEDIUM, THYMUS_HIGH, THYMUS_CRITICAL } thymus_severity;

typedef struct {
    const char *instructions;
    THYMUS_LIST(const thymus_edit) edits; // None where the repair takes judgment.
    thymus_strings paths;                 // Globs that an attempt may change. None means the cited files.
    uint32_t max_files, max_lines;        // 0 means the host's ceiling.
    bool unprovable;                      // Running the detector again cannot show that the repair worked.
} thymus_repair;

typedef struct {
    const char *subject; // One that the run examined.
    const char *key;     // The same in every run: no line numbers, counts or times.
    const char *title, *detail, *group, *notice;
    thymus_severity severity;
    double confidence;
    THYMUS_LIST(const thymus_evidence) evidence;
    THYMUS_LIST(const thymus_location) locations;
    const thymus_repair *repair; // NULL: a person has to look.
    const char *extensions;      // A JSON object.
} thymus_finding;

// Reports a finding, given as designated initialisers. It has medium severity and full confidence by default.
#define thymus_report(...) \
    thymus_report_finding(&(thymus_finding){.severity = THYMUS_MEDIUM, .confidence = 1, __VA_ARGS__})
void thymus_report_finding(const thymus_finding *finding);
// Says that this subject was looked at in full. A run that examines nothing fails.
void thymus_examined(const char *subject);
// Says that this subject could not be looked at in full, which makes the run `partial`.
void thymus_skip(const char *subject, const char *reason);
// Tells the user something that is not a fault.
void thymus_note(const char *note);
// Says what became of the `text` at a place, if the user asked. The verdict is one word.
void thymus_explain(const char *subject, thymus_location at, const char *text, const char *verdict,
                    const char *reason);
// Saves bytes for the next run. A run that saves nothing keeps the checkpoint that it was given.
void thymus_save_checkpoint(const void *data, size_t size);
// Fails the run, once `thymus_detect` returns. The first message is the one shown.
void thymus_fail(const char *format, ...) THYMUS_PRINTF;

// ---- Asking the host
//
// A call that fails returns nothing (a count, size or status of 0) and fills `error`. If `error` is NULL, it
// fails the run.

typedef enum {
    THYMUS_OK, THYMUS_DENIED, THYMUS_NOT_FOUND, THYMUS_INVALID, THYMUS_OVER_LIMIT, THYMUS_UNAVAILABLE
} thymus_error_code;
typedef struct { thymus_error_code code; const char *message; } thymus_error;

typedef struct { const char *name; thymus_location at; const char *text; } thymus_capture;
typedef struct { thymus_location at; const char *text; THYMUS_LIST(thymus_capture) captures; } thymus_hit;
typedef THYMUS_LIST(thymus_hit) thymus_hits;

// Paths and globs start at the repo's root; `*` stays within a folder and `**` crosses folders.
thymus_strings thymus_files(const char *glob, thymus_error *error);
thymus_bytes thymus_read(const char *path, thymus_error *error);
// The regex is in the syntax of Rust's `regex` crate. Named groups become captures.
thymus_hits thymus_search(const char *regex, const char *glob, thymus_error *error);
// The rule is an ast-grep pattern or rule. Metavariables become captures.
thymus_hits thymus_search_syntax(const char *rule, const char *glob, thymus_error *error);
// NULL if the hit has no such capture.
const thymus_capture *thymus_captured(const thymus_hit *hit, const char *name);

// Why a path's text was not searched. The WIT describes each.
typedef enum {
    THYMUS_SUBMODULE, THYMUS_LFS_POINTER, THYMUS_WIDE_TEXT, THYMUS_BINARY, THYMUS_TOO_LARGE, THYMUS_NAME,
    THYMUS_SYMLINK, THYMUS_IO
} thymus_obstacle;
typedef struct { const char *path; thymus_obstacle why; } thymus_unsearched;
typedef struct { thymus_strings files; THYMUS_LIST(thymus_unsearched) unsearched; } thymus_matches;

// As `thymus_search`, but gives only paths, and no one file can fail it.
thymus_matches thymus_search_files(const char *regex, const char *glob, thymus_error *error);

// `language` is a name that ast-grep knows, such as "go", "csharp" or "tsx".
typedef struct { const char *language, *text; } thymus_source;
// A node of tree-sitter's. `start` and `end` count bytes, and its descendants follow it.
typedef struct { const char *kind, *field; uint32_t start, end, descendants; bool named; } thymus_node;
// `why_none` is NULL unless the source has no tree.
typedef struct { THYMUS_LIST(thymus_node) nodes; const char *why_none; } thymus_tree;
typedef THYMUS_LIST(thymus_tree) thymus_trees;

// Parses `count` sources side by side. The trees keep their order.
thymus_trees thymus_parse(size_t count, const thymus_source *sources, thymus_error *error);

typedef struct { const char *name, *value; } thymus_header;
typedef THYMUS_LIST(thymus_header) thymus_headers;
typedef struct { const char *method, *url; thymus_headers headers; thymus_bytes body; } thymus_request;
typedef struct { uint16_t status; thymus_headers headers; thymus_bytes body; } thymus_response;

thymus_response thymus_get(const char *url, thymus_error *error);
// Sends `count` requests side by side, and fills as many `responses` and, unless it is NULL, `errors`.
void thymus_fetch(size_t count, const thymus_request *requests, thymus_response *responses, thymus_error *errors);

typedef struct { uint64_t cursor, unix_millis; const char *service, *kind, *message, *stack; } thymus_event;
typedef THYMUS_LIST(thymus_event) thymus_events;

// At most `limit` error events that came after `cursor`, oldest first. Start from 0.
thymus_events thymus_errors_after(uint64_t cursor, uint32_t limit, thymus_error *error);

// ---- Conveniences

// A top-level setting: a string's text, or any other value's JSON. `fallback` if it is not set.
const char *thymus_setting(const thymus_run *run, const char *name, const char *fallback);
// Where the byte at `offset` of a file's text is.
thymus_location thymus_locate(const char *path, const char *text, size_t offset);
// `sprintf` into fresh memory.
char *thymus_format(const char *format, ...) THYMUS_PRINTF;

#endif
