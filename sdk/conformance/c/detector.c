// Uses every part of the SDK. Each language's copy must give the same report.
#include <string.h>

#include "thymus.h"

const thymus_manifest thymus_detector = {
    .name = "conformance",
    .settings_schema = "{\"type\": \"object\"}",
    .canary = "{\"settings\": {\"nested\": {\"fail-with\": [\"},\"]}, \"n\": 1, \"fail-with\": \"canary\"}}",
};

static void note_replies(void) {
    thymus_request requests[] = {
        {.url = "https://a.example/a"},
        {"POST", "https://a.example/b", {&(thymus_header){"x-a", "1"}, 1}, {"é", 2}},
        {.url = "https://b.example/"},
    };
    thymus_response replies[3];
    thymus_error errors[3];
    thymus_fetch(3, requests, replies, errors);
    for (size_t i = 0; i < 3; i++) {
        const char *header = replies[i].headers.count ? replies[i].headers.items[0].value : "-";
        const char *reply = thymus_format("%d %s %s", replies[i].status, header, replies[i].body.data);
        thymus_note(errors[i].code == THYMUS_UNAVAILABLE ? "unavailable" : reply);
    }
}

static void note_sources(void) {
    thymus_matches matches = thymus_search_files("old", "**", NULL);
    thymus_unsearched unsearched = matches.unsearched.items[0];
    const char *why = unsearched.why == THYMUS_LFS_POINTER ? "true" : "false";
    thymus_note(thymus_format("%s %s %s", matches.files.items[0], unsearched.path, why));
    thymus_trees trees = thymus_parse(2, (thymus_source[]){{"python", "é.b"}, {"none", ""}}, NULL);
    thymus_node n = trees.items[0].nodes.items[5];
    thymus_note(thymus_format("%s %s %u %u %u", n.kind, n.field, n.start, n.end, n.descendants));
    thymus_note(thymus_format("%.30s", trees.items[1].why_none));
}

void thymus_detect(const thymus_run *run) {
    thymus_examined("app");
    const char *fail_with = thymus_setting(run, "fail-with", NULL);
    if (fail_with) {
        thymus_explain("app", (thymus_location){"a.js", 1, 2}, "text", "use", "\"é\"");
        if (strcmp(fail_with, "canary")) thymus_fail("in give_up: %s", fail_with);
        else thymus_report(.subject = "app", .key = "canary", .title = "canary");
        return;
    }
    thymus_note(thymus_setting(run, "echo-text", ""));
    char *line = thymus_format("%llu", run->unix_millis);
    thymus_strings paths = thymus_files("**", NULL);
    for (size_t i = 0; i < paths.count; i++) line = thymus_format("%s %s", line, paths.items[i]);
    thymus_note(line);
    thymus_error error;
    thymus_read("missing", &error);
    if (error.code == THYMUS_NOT_FOUND) thymus_skip("other", "missing");
    note_replies();
    thymus_event e = thymus_errors_after(1, 1, NULL).items[0];
    thymus_note(thymus_format("%llu %llu %s %s %s %s", e.cursor, e.unix_millis, e.service, e.kind, e.message, e.stack));
    note_sources();
    thymus_save_checkpoint("\"é\"", 4);

    const char *text = thymus_read("src/a.js", NULL).data;
    thymus_hits hits = thymus_search_syntax("old($ARG)", "**/*.js", NULL);
    for (thymus_hit *hit = hits.items; hit < hits.items + hits.count; hit++) {
        const thymus_capture *argument = thymus_captured(hit, "ARG");
        thymus_location locations[] = {argument->at, thymus_locate("src/a.js", text, strstr(text, "end") - text)};
        thymus_edit edit = {hit->at, hit->text, "fresh()"};
        thymus_repair repair = {"instructions", {&edit, 1}, {(const char *[]){"src/**"}, 1}, 1, 2, true};
        thymus_report(.subject = "app", .key = argument->text, .title = "title", .detail = "detail",
                      .group = "group", .notice = "notice", .severity = THYMUS_CRITICAL, .confidence = 0.25,
                      .evidence = {&(thymus_evidence){"claim", "source"}, 1}, .locations = {locations, 2},
                      .repair = &repair, .extensions = "{\"list\": [1, \"é\"]}");
    }
}
