// Threads take the next test in turn. Its line of the manifest waits in a ring until those before it are written.
#include "synth/batch.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "synth/catalog.h"
#include "synth/data_sets.h"

enum { RING_SIZE = 1024, STACK_SIZE = 8 << 20 };

struct writer {
  const gs_generator *generator;
  const gs_batch *batch;
  const char *manifest_path;
  uint64_t total;
  pthread_mutex_t lock; // guards everything below
  pthread_cond_t moved;
  gs_arena *arena;
  int manifest;
  off_t manifest_size; // of its whole lines
  uint64_t taken, written;
  char *lines[RING_SIZE];
  bool failed;
  gs_batch_summary *summary;
  gs_diags *diags;
};

static void fail_to_write(struct writer *writer) {
  if (!writer->failed)
    gs_error(writer->diags, gs_file_span(writer->arena, writer->manifest_path), "cannot write it: %s", strerror(errno));
  writer->failed = true;
}

static void count_test(gs_batch_summary *summary, const gs_test *test) {
  summary->tests++;
  GS_EACH (graft, test->grafts) {
    summary->grafts++;
    summary->adapters += graft->adapters.count;
    summary->near_misses += graft->near_miss != NULL;
    summary->strategies[graft->strategy]++;
  }
}

// A batch that is interrupted, or fills the disk, still has a manifest of whole lines.
static void append_line(struct writer *writer, char *line) {
  size_t size = strlen(line) + 1;
  line[size - 1] = '\n';
  for (size_t done = 0; done < size;) {
    ssize_t written = write(writer->manifest, line + done, size - done);
    if (written < 0 && errno != EINTR) {
      fail_to_write(writer);
      if (ftruncate(writer->manifest, writer->manifest_size) != 0)
        gs_note(writer->diags, GS_NOWHERE, "its last line may be incomplete");
      return;
    }
    done += written < 0 ? 0 : (size_t)written;
  }
  writer->manifest_size += (off_t)size;
}

static void flush_lines(struct writer *writer) {
  for (char **line; !writer->failed && *(line = &writer->lines[writer->written % RING_SIZE]); writer->written++) {
    append_line(writer, *line);
    free(*line);
    *line = NULL;
  }
  if (writer->batch->progress)
    writer->batch->progress(writer->batch->data, writer->written, writer->total);
}

// The messages and the sources that they name go to an arena that lasts.
static void report(struct writer *writer, const gs_diags *diags) {
  GS_EACH (diag, diags->list) {
    const gs_source *source = diag->span.source;
    gs_span span =
        source && !source->text ? gs_file_span(writer->arena, gs_strdup(writer->arena, source->path)) : diag->span;
    if (!writer->failed)
      gs_error(writer->diags, span, "%s", diag->message);
  }
  writer->failed = true;
}

// Its line of the manifest, which the caller frees, or NULL.
static char *make_test(gs_arena *arena, const struct writer *writer, gs_solver *solver, uint64_t number, gs_test *test,
                       gs_diags *diags) {
  const gs_batch *batch = writer->batch;
  uint64_t index = number * batch->shards + batch->shard;
  if (!gs_generate(arena, writer->generator, solver, index, NULL, test, diags))
    return NULL;
  const gs_generator_options *options = &writer->generator->options;
  if (!batch->inputs_only)
    gs_add_data_sets(arena, &(gs_variety){options->rules, options->support}, test);
  if (!gs_write_test(arena, test, gs_format(arena, "%s/%s", batch->folder, gs_test_id(arena, index)), diags))
    return NULL;
  json_t *entry = gs_test_manifest(test);
  char *line = json_dumps(entry, 0);
  json_decref(entry);
  if (!line)
    gs_arena_fail(arena);
  return line;
}

static void *work(void *data) {
  struct writer *writer = data;
  gs_arena *lasting = gs_arena_new(writer->arena), *arena = gs_arena_new(writer->arena);
  gs_solver *solver = gs_solver_new(lasting);
  pthread_mutex_lock(&writer->lock);
  while (!writer->failed && writer->taken < writer->total) {
    if (writer->taken - writer->written == RING_SIZE) {
      pthread_cond_wait(&writer->moved, &writer->lock);
      continue;
    }
    uint64_t number = writer->taken++;
    pthread_mutex_unlock(&writer->lock);
    gs_arena_reset(arena);
    gs_diags diags = {.arena = arena};
    gs_test test;
    char *line = make_test(arena, writer, solver, number, &test, &diags);
    pthread_mutex_lock(&writer->lock);
    writer->lines[number % RING_SIZE] = line;
    if (line)
      count_test(writer->summary, &test);
    else
      report(writer, &diags);
    flush_lines(writer);
    pthread_cond_broadcast(&writer->moved);
  }
  gs_solver_counts counts = gs_solver_counted(solver), *sum = &writer->summary->questions;
  sum->folded += counts.folded;
  sum->searched += counts.searched;
  sum->z3 += counts.z3;
  sum->z3_calls += counts.z3_calls;
  sum->cache_hits += counts.cache_hits;
  pthread_mutex_unlock(&writer->lock);
  gs_arena_free(arena);
  gs_arena_free(lasting);
  return NULL;
}

// The calling thread is one of them. Those that cannot be started are done without.
static void run_threads(struct writer *writer, size_t count) {
  pthread_t *threads = GS_ARRAY(writer->arena, pthread_t, count);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_SIZE);
  size_t started = 0;
  while (started + 1 < count && !pthread_create(&threads[started], &attributes, work, writer))
    started++;
  pthread_attr_destroy(&attributes);
  work(writer);
  while (started)
    pthread_join(threads[--started], NULL);
}

static bool write_tests(gs_arena *arena, const gs_generator *generator, const gs_batch *batch,
                        gs_batch_summary *summary, gs_diags *diags) {
  struct writer writer = {generator,
                          batch,
                          gs_format(arena, "%s/manifest.jsonl", batch->folder),
                          batch->count / batch->shards + (batch->shard < batch->count % batch->shards),
                          PTHREAD_MUTEX_INITIALIZER,
                          PTHREAD_COND_INITIALIZER,
                          arena,
                          .summary = summary,
                          .diags = diags};
  writer.manifest = open(writer.manifest_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (writer.manifest < 0) {
    fail_to_write(&writer);
    return false;
  }
  run_threads(&writer, batch->threads < writer.total ? batch->threads : (size_t)writer.total);
  if (close(writer.manifest) != 0)
    fail_to_write(&writer);
  for (size_t i = 0; i < RING_SIZE; i++)
    free(writer.lines[i]);
  return !writer.failed;
}

bool gs_write_batch(gs_arena *arena, const gs_generator *generator, const gs_batch *batch, gs_batch_summary *summary,
                    gs_diags *diags) {
  *summary = (gs_batch_summary){0};
  gs_arena *locked = gs_arena_new(arena);
  bool written = gs_clear_batch(locked, batch->folder, diags) && write_tests(arena, generator, batch, summary, diags) &&
                 gs_seal_batch(locked, batch->folder, diags);
  gs_arena_free(locked);
  return written;
}
