// Which stores get the barrier for raw pointers. barrier_test.cc shows that it works.
#include <gtest/gtest.h>

#include "tests/plugin/compiler.h"

namespace stw::testing {
namespace {

const Arguments kPromise = {"-fplugin-arg-stwcheck-no-heap-elsewhere"};
const std::string kMakesNodes = R"(
  #include <stwlab/gc.h>
  struct Node { stw::gc::Ptr<Node> next; };
  Node* make_node() { return stw::gc::make<Node>(); }
)";

bool has_barrier(const Source& source) {
  const Outcome assembly = assembly_of(source);
  EXPECT_TRUE(assembly.succeeded) << assembly.output;
  return assembly.mentions("stw_preserve_");
}

TEST(RawBarrier, CoversAnyPointerUnlessNoOtherFileMakesObjects) {
  const std::string store = "struct Other; void clear(Other** slot) { *slot = nullptr; }";
  EXPECT_TRUE(has_barrier(store));
  EXPECT_FALSE(has_barrier({store, kPromise}));
  EXPECT_FALSE(has_barrier({kMakesNodes + store, kPromise}));
}

TEST(RawBarrier, CoversUntypedStoresInTheOnlyFileThatMakesObjects) {
  for (const char* store : {
           "void clear(void** slot) { *slot = nullptr; }",
           "void copy(void* to, void* from, unsigned bytes) { std::memcpy(to, from, bytes); }",
           R"(void wipe(char* to, unsigned bytes) { std::memset(to, 0, bytes); }
              void f() { wipe(reinterpret_cast<char*>(make_node()), sizeof(Node)); })",
       }) {
    EXPECT_TRUE(has_barrier({kMakesNodes + store, kPromise})) << store;
  }
}

TEST(RawBarrier, ComesAfterTheCallWhoseResultIsStored) {
  for (const std::string result : {"long* at; long* end;", "long* many[9];"}) {
    const Outcome assembly = assembly_of({"struct Range { " + result + R"( };
      struct Guard { ~Guard(); };
      extern "C" Range next_range();
      void advance(Range* range) { const Guard guard; *range = next_range(); })",
                                          {"-fchecking"}});
    ASSERT_TRUE(assembly.mentions("stw_marking")) << assembly.output;
    EXPECT_LT(assembly.output.find("next_range"), assembly.output.find("stw_marking"))
        << assembly.output;
  }
}

TEST(RawBarrier, IsLeftOutWhereNoOtherGoroutineCanHoldThePlace) {
  EXPECT_FALSE(has_barrier(R"(
    #include <string>
    #include <vector>
    struct Item { long value; };
    struct Cursor { Item* at; void advance() { ++at; } };
    long sum(Item* first, Item* last) {
      long total = 0;
      for (Cursor cursor{first}; cursor.at != last; cursor.advance()) total += cursor.at->value;
      return total;
    }
    long sum(const std::vector<Item>& items) {
      long total = 0;
      for (const Item& item : items) total += item.value;
      return total;
    }
    void grow(std::vector<Item>& items, std::string& text) { items.push_back({}); text += "x"; }
    void set(void (**callback)()) { *callback = nullptr; })"));
}

TEST(RawBarrier, TheLinkerRefusesAFalsePromise) {
  const std::string other_maker =
      "#include <stwlab/gc.h>\nlong* f() { return stw::gc::make<long>(); }";
  for (const std::string& promiser : {std::string(), kMakesNodes}) {
    const Outcome outcome = build_module({{promiser, kPromise}, other_maker});
    EXPECT_FALSE(outcome.succeeded);
    EXPECT_TRUE(outcome.mentions("but another makes heap objects; drop that option"))
        << outcome.output;
  }
  EXPECT_EQ(build_module({{kMakesNodes, kPromise}, "void f() {}"}).output, "");
  EXPECT_EQ(build_module({"void f() {}", "void g() {}"}, kPromise).output, "");
}

}  // namespace
}  // namespace stw::testing
