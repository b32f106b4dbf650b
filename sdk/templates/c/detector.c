#include "thymus.h"

const thymus_manifest thymus_detector = {.name = "my-detector", .summary = "Finds JSON files that are empty"};

void thymus_detect(const thymus_run *run) {
    thymus_strings paths = thymus_files("**/*.json", NULL);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        if (thymus_read(path, NULL).size == 0) {
            thymus_report(.subject = ".", .key = path, .title = thymus_format("%s is empty", path));
        }
    }
    thymus_examined(".");
}
