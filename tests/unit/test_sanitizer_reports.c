// The parsers of sanitizers' reports. The samples for NVIDIA's and Ascend's tools follow the former's manual and the
// latter's source; no device made them.
#include "tests/unit/harness.h"

#include "base/file.h"
#include "worker/defect.h"

#define FRAME(object, function) "<frame><ip>0x48A1B2C</ip><obj>" object "</obj><fn>" function "</fn></frame>"
#define MALLOC FRAME("/usr/libexec/valgrind/vgpreload_memcheck-amd64-linux.so", "malloc")
#define PYTHON FRAME("/usr/lib/libpython3.11.so.1.0", "_PyLong_New")
#define KERNEL FRAME("/ops/libops.so", "void ops::fill&lt;float&gt;(float*) [clone .isra.0]")
#define ERROR(what, stack, rest) "<error><what>" what "</what><stack>" stack "</stack>" rest "</error>\n"
#define ORIGIN(stack) "<auxwhat>Uninitialised value was created by a heap allocation</auxwhat><stack>" stack "</stack>"

static const char VALGRIND[] =
    ERROR("Invalid write of size 4", KERNEL PYTHON, "<auxwhat>Address 0x10 is not stack'd</auxwhat>") //
    ERROR("Use of uninitialised value of size 8", KERNEL, ORIGIN(MALLOC PYTHON))                      //
    ERROR("Syscall param write(buf) points to uninitialised byte(s)", PYTHON, ORIGIN(MALLOC KERNEL))  //
    ERROR("Source and destination overlap in memcpy_chk(0x1f0, 0x1f0, 4)", MALLOC KERNEL, "")         //
    ERROR("Source and destination overlap in memcpy(0x1f0, 0x1f04, 64)",
          MALLOC "<frame><ip>0x5D0A7C1</ip>" //
                 "<obj>/ops/stripped.so</obj></frame>",
          "") //
    "<error><kind>Leak_DefinitelyLost</kind><xwhat><text>8 bytes</text></xwhat></error>";

static const char RUNTIME[] =
    "==7==ERROR: AddressSanitizer: heap-use-after-free on address 0x6020 at pc 0x1\n"
    "READ of size 4 at 0x6020 thread T0\n"
    "    #0 __interceptor_memcpy ../sanitizer_common.inc:827 (libasan.so.8+0x4814a)\n"
    "    #1 (anonymous namespace)::Pad<int>::Run(int) const /my ops/pad.cc:7:3 (libops.so+0x12)"
    " (BuildId: 5a1)\n"
    "    #2 <null> <null> (libcompiler.so+0x99)\n\n"
    "SUMMARY: AddressSanitizer: heap-use-after-free\n"
    "==7==ERROR: AddressSanitizer: attempting double-free on 0x6020 in thread T0:\n"
    "    #0 <null> <null> (libops.so+0x3f0)\n"
    "pad.cc:9:4: runtime error: store to misaligned address 0x11 for type 'int'\n"
    "    #0 pad pad.cc:9 (libops.so+0x20)\n"
    "note: runtime error: only what a worker printed\n"
    "pad.cc:12:4: runtime error: division by zero\n";

static const char *sample(gs_arena *arena, const char *name) {
  const gs_source *file = gs_read_file(arena, gs_format(arena, "tests/data/sanitizers/%s.txt", name), 1 << 20, NULL);
  assert_non_null(file);
  return file->text;
}

static const char *keys(gs_arena *arena, gs_reading reading) {
  static const char *const kinds[] = {"memory", "race", "uninitialised", "undefined"};
  gs_text text = {.arena = arena};
  GS_EACH (defect, reading.defects)
    if (gs_is_interpreter_noise(defect))
      gs_put(&text, "noise\n");
    else
      gs_putf(&text, "%s: %s\n", kinds[defect->kind], gs_defect_key(arena, defect));
  return gs_text_string(&text);
}

static void valgrind_blames_where_a_value_came_from(void **state) {
  assert_string_equal(keys(*state, gs_read_valgrind(*state, VALGRIND)),
                      "memory: invalid write in ops::fill\n"
                      "noise\n"
                      "uninitialised: uninitialised output\n"
                      "memory: overlapping copy in stripped.so+0x..7C1\n");
}

static void runtime_keys_leave_out_what_varies(void **state) {
  assert_string_equal(keys(*state, gs_read_runtime_report(*state, RUNTIME)),
                      "memory: heap-use-after-free read in Pad::Run\n"
                      "memory: double-free in libops.so+0x3f0\n"
                      "memory: misaligned address in pad\n"
                      "undefined: division by zero in unknown code\n");
}

static void compute_sanitizer_reports_are_read(void **state) {
  gs_reading reading = gs_read_compute_sanitizer(*state, sample(*state, "compute-sanitizer"));
  assert_string_equal(keys(*state, reading), "memory: invalid write in store < pad_rows\n"
                                             "memory: invalid read in scan_rows\n"
                                             "race: data race between partial_sum and reduce_rows\n"
                                             "race: data race between partial_sum and reduce_rows\n"
                                             "uninitialised: uninitialised read in accumulate\n");
  assert_contains(reading.defects.items[0].text, "Host Frame: launch_pad_rows");
}

static void compute_sanitizer_is_clean_only_by_its_summary(void **state) {
  assert_null(gs_read_compute_sanitizer(*state, "========= ERROR SUMMARY: 0 errors\n").gap);
  assert_null(gs_read_compute_sanitizer(*state, "========= RACECHECK SUMMARY: 0 hazards displayed\n").gap);
  static const char *const cases[][2] = {
      {"========= COMPUTE-SANITIZER\n", "no summary"},
      {"========= Error: Target application terminated before first instrumented API call\n", "before first"},
      {"========= Internal Sanitizer Error: no memory\n========= ERROR SUMMARY: 0 errors\n", "Internal"},
      {"========= Something new\n========= ERROR SUMMARY: 1 error\n", "cannot read"},
  };
  for (size_t i = 0; i < GS_COUNT(cases); i++)
    assert_contains(gs_read_compute_sanitizer(*state, cases[i][0]).gap, cases[i][1]);
}

static void mssanitizer_reports_are_read(void **state) {
  gs_reading reading = gs_read_mssanitizer(*state, sample(*state, "mssanitizer"));
  assert_string_equal(keys(*state, reading), "memory: illegal write in pad_rows.cpp:52 < pad_rows.cpp:88\n"
                                             "memory: write by several cores in pad_rows.cpp:61\n"
                                             "uninitialised: uninitialised read in pad_rows_3\n"
                                             "race: data race between pad_rows.cpp:27 and pad_rows.cpp:34\n"
                                             "race: unpaired or redundant flag in pad_rows.cpp:45\n");
  assert_null(reading.gap);
}

#define START "[mssanitizer] Start memcheck sanitizer on kernel k\n"
#define FINISH "[mssanitizer] Sanitizer finished on kernel k. No error detected.\n"

static void mssanitizer_is_clean_only_if_it_finished_all(void **state) {
  assert_null(gs_read_mssanitizer(*state, START FINISH).gap);
  static const char *const cases[][2] = {
      {"", "on no kernel"},
      {START FINISH START, "not finish on every"},
      {"[mssanitizer] No active sanitizer tool on kernel k.\n" FINISH, "no tool was active"},
      {START "[mssanitizer] WARN: racecheck is not supported, thus it's temporarily ignored.\n" FINISH, "skipped"},
      {START FINISH "[mssanitizer] [warning] 9 records undetected in block 0\n", "dropped records"},
      {START "====== ERROR: new\n[mssanitizer] Sanitizer finished on kernel k. See all above.\n", "cannot read"},
  };
  for (size_t i = 0; i < GS_COUNT(cases); i++)
    assert_contains(gs_read_mssanitizer(*state, cases[i][0]).gap, cases[i][1]);
}

// A tool may be killed in the middle of a line, or a worker may print anything.
static void any_piece_of_any_report_is_read_by_every_parser(void **state) {
  const char *texts[] = {VALGRIND, RUNTIME, sample(*state, "mssanitizer"), sample(*state, "compute-sanitizer")};
  gs_reading (*const parsers[])(gs_arena *, const char *) = {gs_read_valgrind, gs_read_runtime_report,
                                                             gs_read_mssanitizer, gs_read_compute_sanitizer};
  gs_arena *arena = gs_arena_new(*state);
  for (size_t i = 0; i < GS_COUNT(texts); i++)
    for (size_t size = 0; size < strlen(texts[i]); size++, gs_arena_reset(arena))
      for (size_t j = 0; j < GS_COUNT(parsers); j++) {
        gs_reading reading = parsers[j](arena, gs_strndup(arena, texts[i], size));
        GS_EACH (defect, reading.defects)
          assert_true(i == j && *defect->text && *gs_defect_key(arena, defect));
        assert_true(j < 2 || reading.gap || reading.defects.count);
      }
  gs_arena_free(arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(valgrind_blames_where_a_value_came_from),
      ARENA_TEST(runtime_keys_leave_out_what_varies),
      ARENA_TEST(compute_sanitizer_reports_are_read),
      ARENA_TEST(compute_sanitizer_is_clean_only_by_its_summary),
      ARENA_TEST(mssanitizer_reports_are_read),
      ARENA_TEST(mssanitizer_is_clean_only_if_it_finished_all),
      ARENA_TEST(any_piece_of_any_report_is_read_by_every_parser),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
