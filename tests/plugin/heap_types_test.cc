#include <gtest/gtest.h>

#include "tests/plugin/compiler.h"

namespace stw::testing {
namespace {

const std::string kPrelude = R"(
  #include <stwlab/gc.h>
  using namespace stw::gc;
)";

TEST(HeapTypes, RawPointersBetweenThemAreRefusedWhereverTheyHide) {
  const Outcome outcome = build_module({kPrelude + R"(
    #include <array>
    #include <atomic>
    struct Leaf { long value; };
    using Alias = const Leaf;
    struct Direct { Direct* direct; };
    struct Reference { Alias& reference; };
    struct Base { Leaf* inherited; };
    struct Derived : Base { virtual void f() {} };
    struct Array { Leaf* elements[2][2]; };
    struct Nested { struct { union { long bits; Leaf* nested; }; } inner; };
    struct Standard { std::array<Leaf*, 2> array; };
    struct Atomic { std::atomic<Leaf*> atomic; };
    struct Untyped { void* untyped; };
    struct Numbers { double* numbers; };
    struct Link { long key; };
    struct Intrusive { Link link; Link* interior; };
    void f() {
      Leaf* leaf = make<Leaf>();
      make<Direct>(); make<Reference>(*leaf); make<Derived>(); make<Array>(); make<Nested>();
      make<Standard>(); make<Atomic>(); make<Untyped>(); make<Intrusive>();
      make<Numbers>(make_array<double>(4));
      auto closure = [leaf] { return leaf; };
      make<decltype(closure)>(closure);
    })"});
  EXPECT_FALSE(outcome.succeeded);
  for (const std::string type : {"Direct", "Reference", "Derived", "Array", "Nested", "Standard",
                                 "Atomic", "Untyped", "Numbers", "Intrusive", "f()::<lambda()>"}) {
    EXPECT_TRUE(outcome.mentions("error: stwlab: '" + type + "' is made on the heap")) << type;
  }
  EXPECT_TRUE(outcome.mentions("note: it is 'Base::inherited'")) << outcome.output;
}

TEST(HeapTypes, APtrThatNoBarrierOrScanCoversIsRefused) {
  const Outcome outcome = build_module({kPrelude + R"(
    #include <optional>
    struct Maybe { Ptr<long> sure; std::optional<Ptr<long>> maybe; };
    struct Pixel { Ptr<long> palette; };
    template <> inline constexpr bool stw::gc::kPointerFree<Pixel> = true;
    void f() { make<Maybe>(); make_array<Pixel>(4); })"});
  EXPECT_FALSE(outcome.succeeded);
  EXPECT_TRUE(outcome.mentions("file0.cc:9:27: error: stwlab: 'Maybe' holds a 'Ptr' in a union"))
      << outcome.output;
  EXPECT_TRUE(outcome.mentions("'Pixel' is declared pointer-free")) << outcome.output;
}

TEST(HeapTypes, RawPointersIntoThemAreRefused) {
  const Outcome outcome = build_module({kPrelude + R"(
    struct View { float* data; };
    struct Counter { long count; };
    struct Watcher { long* count; };
    struct Overlay { short* samples; };
    void f() {
      make<View>(make<std::array<float, 4>>()->data());
      make<Watcher>(&make<Counter>()->count);
      make<Overlay>(reinterpret_cast<short*>(make_array<unsigned char>(8)));
    })"});
  for (const std::string type : {"View", "Watcher", "Overlay"}) {
    EXPECT_TRUE(outcome.mentions("error: stwlab: '" + type + "' is made on the heap")) << type;
  }
}

TEST(HeapTypes, PointersInUnscannedMemoryAreRefused) {
  const std::string node = kPrelude + "#include <sys/mman.h>\nstruct Node { Ptr<Node> next; };\n";
  for (const char* use : {"thread_local Node* last; void f() { last = make<Node>(); }",
                          "thread_local Ptr<Node> last; void f() { last = nullptr; }",
                          "thread_local void* last; void f() { last = make<Node>(); }",
                          "thread_local char* last; void f() { last = make_array<char>(8); }",
                          "Node* f() { return static_cast<Node*>(mmap(0, 4096, 3, 34, -1, 0)); }",
                          "Node* f() { return reinterpret_cast<Node*>(make_array<char>(64)); }"}) {
    const Outcome outcome = build_module({node + use});
    EXPECT_FALSE(outcome.succeeded);
    EXPECT_TRUE(outcome.mentions("file0.cc:6:") && outcome.mentions("no collector scans"))
        << outcome.output;
  }
}

TEST(HeapTypes, OtherPointersStayUsable) {
  const std::string source = kPrelude + R"(
    #include <stwlab/sync.h>
    #include <cstdio>
    #include <mutex>
    struct Settings;
    struct Node {
      virtual void f() {}
      Ptr<Node> next, children[2];
      char tag[4];
      const char* name;
      std::FILE* log;
      const Settings* settings;
      void (*callback)(Node*);
      long Node::*member;
      static Node* first;
      std::mutex standard_mutex;
      stw::Mutex mutex;
    };
    inline void f() { make<Node>(); make_array<Ptr<Node>>(4); }
    static auto* keep __attribute__((used)) = f;)";
  const Outcome outcome = build_module({source, source});
  EXPECT_TRUE(outcome.succeeded);
  EXPECT_EQ(outcome.output, "");
}

TEST(HeapTypes, ATypeMadeInAnotherFileIsCaughtByTheLinker) {
  const Outcome outcome = build_module(
      {kPrelude + "struct Leaf; struct Holder { const Leaf* leaf; }; void f() { make<Holder>(); }",
       kPrelude + "struct Leaf { long value; }; void g() { make<Leaf>(); }"});
  EXPECT_FALSE(outcome.succeeded);
  EXPECT_TRUE(outcome.mentions("raw pointer to the heap type Leaf; use stw::gc::Ptr"))
      << outcome.output;
}

TEST(HeapTypes, AThreadLocalPointerToATypeMadeElsewhereIsCaughtByTheLinker) {
  const Outcome outcome =
      build_module({"struct Leaf;\nthread_local Leaf* last;",
                    kPrelude + "struct Leaf { long value; }; void g() { make<Leaf>(); }"});
  EXPECT_FALSE(outcome.succeeded);
  EXPECT_TRUE(outcome.mentions("thread-local variable points to the heap type Leaf; use"))
      << outcome.output;
  EXPECT_TRUE(outcome.mentions("file0.cc:2")) << outcome.output;
}

TEST(HeapTypes, AThreadLocalStreamOrLiteralIsAllowedBesideHeapText) {
  const Outcome outcome = build_module({kPrelude + R"(
    #include <sstream>
    thread_local std::ostringstream out;
    thread_local const char* name;
    void* f() { out << name; return make_array<char>(8); })"},
                                       {"-fplugin-arg-stwcheck-allow-thread-local"});
  EXPECT_EQ(outcome.output, "");
}

TEST(HeapTypes, ARawPointerThatComesByWayOfAVoidPointerIsRefused) {
  const Outcome outcome = build_module({kPrelude + R"(
    struct Buffer { long length; };
    struct Holder { Buffer* buffer; };
    void* from_arena(unsigned bytes) { return make_array<char>(bytes); }
    void f() { make<Holder>(static_cast<Buffer*>(from_arena(sizeof(Buffer)))); })"});
  EXPECT_TRUE(outcome.mentions("file0.cc:8:28: error: stwlab: 'Holder' is made on the heap"))
      << outcome.output;
}

TEST(HeapTypes, TypesThatPrintAlikeAreKeptApart) {
  const Outcome outcome = build_module({kPrelude + R"(
    struct Node {
      struct { int x; } first;
      struct { int y; } second;
      union { int i; float f; };
      union { long l; double d; };
    };
    template <auto> struct Tag { int value; };
    struct Größe { int value; };
    void f() {
      make<Node>(); make<Größe>();
      make<Tag<1>>(); make<Tag<1L>>(); make<Tag<';'>>(); make<Tag<'"'>>(); make<Tag<'\n'>>();
    })"});
  EXPECT_TRUE(outcome.succeeded) << outcome.output;
}

TEST(HeapTypes, PrivateTypesOfOneNameAreKeptApart) {
  const std::string leaf = kPrelude + "namespace { struct Leaf { long value; }; }";
  const Outcome outcome = build_module(
      {leaf + "namespace { struct Holder { Leaf* leaf; }; } void f() { make<Holder>(); }",
       leaf + "void g() { make<Leaf>(); }"});
  EXPECT_TRUE(outcome.succeeded) << outcome.output;
}

}  // namespace
}  // namespace stw::testing
