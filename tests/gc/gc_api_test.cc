// A program that allocates through Boehm's gc.h.
#include <dlfcn.h>
#include <gc/gc.h>

#include <cstring>
#include <stdexcept>

#include "tests/gc/heap_test.h"

namespace stw::test {
namespace {

struct Cons {
  Cons* next;
  const char* text;
};

Cons* cons(Cons* next) {
  auto* cell = GC_NEW(Cons);
  *cell = {next, GC_STRDUP("kept")};
  return cell;
}

STW_TEST_SUITE(GcHeader, .policies = {"adaptive"}, .procs = {2},
               .collectors = {"boehm", "parallel"});

TEST_P(GcHeader, GarbageIsCollectedAndTheRestKept) {
  config.heap_limit = 8 * kMiB;
  config.verify_heap = true;
  run([] {
    GC_INIT();
    Cons* list = nullptr;
    for (int i = 0; i < 1000; ++i) {
      list = cons(list);
      for (int j = 0; j < 40; ++j) keep(GC_MALLOC(1000));
    }
    EXPECT_GE(GC_get_gc_no(), 5U);
    EXPECT_LT(GC_get_heap_size(), 16 * kMiB);
    int length = 0;
    for (; list != nullptr; list = list->next, ++length) ASSERT_STREQ(list->text, "kept");
    EXPECT_EQ(length, 1000);
  });
}

TEST_P(GcHeader, ReallocKeepsTheContentsAndGoesOnScanning) {
  config.verify_heap = true;
  run([] {
    Cons** cells = nullptr;
    for (std::size_t count = 1; count <= 8192; count *= 2) {
      cells = static_cast<Cons**>(GC_REALLOC(cells, count * sizeof(void*)));
      for (std::size_t i = count / 2; i < count; ++i) {
        ASSERT_EQ(cells[i], nullptr);
        cells[i] = cons(nullptr);
      }
      GC_gcollect();
    }
    for (std::size_t i = 0; i < 8192; ++i) ASSERT_STREQ(cells[i]->text, "kept");
  });
}

TEST_P(GcHeader, IsHeldToTheHeapLimit) {
  config.heap_limit = 2 * kMiB;
  const Result result = run_to_failure([] {
    Cons* list = nullptr;
    for (std::size_t i = 0; i < kMiB; ++i) list = cons(list);
    keep(list);
  });
  EXPECT_NE(result.error.find("heap limit of 2097152"), std::string::npos) << result.error;
}

STW_TEST_SUITE(GcHeaderRefusal, .policies = {"adaptive"}, .procs = {2},
               .collectors = {"concurrent"});

TEST_P(GcHeaderRefusal, NamesACollectorThatNeedsTheBarrier) {
  const Result result = run_to_failure([] { keep(cons(nullptr)); });
  EXPECT_NE(result.error.find("GC_MALLOC cannot be used"), std::string::npos) << result.error;
  EXPECT_NE(result.error.find("'concurrent'"), std::string::npos) << result.error;
}

TEST_P(GcHeaderRefusal, NamesAFunctionThatWouldReachLibgc) {
  ASSERT_NE(dlopen(STWLAB_FINALIZER_USER, RTLD_NOW), nullptr) << dlerror();
  try {
    stw::run(config, [] {});
    ADD_FAILURE() << "the run went ahead";
  } catch (const std::invalid_argument& error) {
    EXPECT_NE(std::strstr(error.what(), "GC_register_finalizer"), nullptr) << error.what();
  }
}

}  // namespace
}  // namespace stw::test
