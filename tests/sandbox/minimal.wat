;; The least that is a detector: it examines "." and finds nothing.
;; Tests replace the line marked BODY with what no Rust guest can say.
(component
  (core module $module
    (memory (export "memory") 1)
    (func $act) ;; BODY
    (data (i32.const 16) "minimal.")
    ;; The manifest: a name, and four empty strings.
    (data (i32.const 32) "\10\00\00\00\07\00\00\00")
    ;; The list of subjects, and the report that points to it.
    (data (i32.const 96) "\17\00\00\00\01\00\00\00")
    (data (i32.const 140) "\60\00\00\00\01\00\00\00")
    (func (export "realloc") (param i32 i32 i32 i32) (result i32) i32.const 1024)
    (func (export "describe") (result i32) i32.const 32)
    (func (export "run") (param i32 i32 i32 i32 i32 i32 i32 i64 i32 i32) (result i32) call $act i32.const 128))
  (core instance $core (instantiate $module))

  (type $location (record (field "path" string) (field "line" u32) (field "column" u32)))
  (type $edit (record (field "at" $location) (field "old" string) (field "new" string)))
  (type $evidence (record (field "claim" string) (field "source" string)))
  (type $repair (record (field "instructions" string) (field "edits" (list $edit)) (field "paths" (list string))
    (field "max-files" (option u32)) (field "max-lines" (option u32)) (field "provable" bool)))
  (type $severity (enum "low" "medium" "high" "critical"))
  (type $finding (record (field "key" string) (field "subject" string) (field "group" (option string))
    (field "title" string) (field "detail" string) (field "notice" (option string)) (field "severity" $severity)
    (field "confidence" f64) (field "evidence" (list $evidence)) (field "locations" (list $location))
    (field "repair" (option $repair)) (field "extensions" string)))
  (type $skipped (record (field "subject" string) (field "reason" string)))
  (type $input (record (field "settings" string) (field "subjects" (list string))
    (field "checkpoint" (option (list u8))) (field "unix-millis" u64) (field "extensions" string)))
  (type $report (record (field "findings" (list $finding)) (field "examined" (list string))
    (field "skipped" (list $skipped)) (field "checkpoint" (option (list u8))) (field "extensions" string)))
  (type $manifest (record (field "name" string) (field "version" string) (field "summary" string)
    (field "settings-schema" string) (field "extensions" string)))

  (alias core export $core "memory" (core memory $memory))
  (alias core export $core "realloc" (core func $realloc))
  (func $describe (result $manifest) (canon lift (core func $core "describe") (memory $memory)))
  (func $run (param "input" $input) (result (result $report (error string)))
    (canon lift (core func $core "run") (memory $memory) (realloc $realloc)))
  (instance $guest
    (export "location" (type $location)) (export "edit" (type $edit)) (export "evidence" (type $evidence))
    (export "repair" (type $repair)) (export "severity" (type $severity)) (export "finding" (type $finding))
    (export "skipped" (type $skipped)) (export "input" (type $input)) (export "report" (type $report))
    (export "manifest" (type $manifest)) (export "describe" (func $describe)) (export "run" (func $run)))
  (export "thymus:detector/guest@0.1.0" (instance $guest)))
