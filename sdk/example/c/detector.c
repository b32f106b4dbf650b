#include <stdlib.h>
#include <string.h>

#include "thymus.h"

#define PIN "(?P<name>[A-Za-z0-9_.-]+)(?:@|==)(?P<version>[0-9]+[.][0-9]+(?:[.+-][0-9A-Za-z]+)+)"
#define JSON(...) #__VA_ARGS__

const thymus_manifest thymus_detector = {
    .name = "stale-pins",
    .summary = "Finds docs that tell people to install an old version",
    .settings_schema = JSON({
        "type": "object", "required": ["package", "latest"], "additionalProperties": false,
        "properties": {
            "package": {"type": "string", "description": "The package's name"},
            "latest": {"type": "string", "description": "A URL that answers with the newest version, as plain text"},
            "files": {"type": "string", "description": "The files to search", "default": "**/*.md"}
        }
    }),
};

void thymus_detect(const thymus_run *run) {
    const char *package = thymus_setting(run, "package", NULL), *latest = thymus_setting(run, "latest", NULL);
    thymus_response reply = thymus_get(latest, NULL);
    const char *newest = strtok(reply.body.data, " \t\r\n");
    if (reply.status / 100 != 2 || !newest || newest[strspn(newest, "0123456789.")] || strtok(NULL, " \t\r\n")) {
        thymus_fail("%s gave no version (status %d)", latest, reply.status);
        return;
    }

    thymus_hits hits = thymus_search(PIN, thymus_setting(run, "files", "**/*.md"), NULL);
    thymus_location *locations = calloc(hits.count, sizeof *locations);
    thymus_edit *edits = calloc(hits.count, sizeof *edits);
    for (size_t i = 0; i < hits.count;) {
        const char *path = hits.items[i].at.path;
        size_t count = 0;
        for (; i < hits.count && !strcmp(hits.items[i].at.path, path); i++) {
            const thymus_capture *pin = thymus_captured(&hits.items[i], "version");
            if (strcmp(thymus_captured(&hits.items[i], "name")->text, package) || !strcmp(pin->text, newest)) continue;
            locations[count] = pin->at;
            edits[count++] = (thymus_edit){pin->at, pin->text, newest};
        }
        if (count == 0) continue;
        thymus_evidence evidence = {thymus_format("the newest version is %s", newest), latest};
        thymus_repair repair = {thymus_format("Change each version to %s.", newest), .edits = {edits, count}};
        thymus_report(.subject = ".", .key = path, .title = thymus_format("%s installs an old %s", path, package),
                      .evidence = {&evidence, 1}, .locations = {locations, count}, .repair = &repair);
    }
    thymus_examined(".");
}
