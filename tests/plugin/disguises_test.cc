// Heap pointers in packed members and in integers.
#include <gtest/gtest.h>

#include <set>
#include <sstream>

#include "tests/plugin/compiler.h"

namespace stw::testing {
namespace {

const std::string kPrelude = R"(
  #include <stwlab/gc.h>
  #include <atomic>
  #include <bit>
  using namespace stw::gc;
  using Word = std::uintptr_t;
  struct Node { long value; };
  Node* make_node() { return make<Node>(); }
)";

// The lines of `code` that end in "// refused" must get an error that begins with `message`, and no
// other line may get one.
void expect_refusals(const std::string& code, const std::string& message) {
  const Outcome outcome = build_module({kPrelude + code});
  std::set<int> expected;
  std::istringstream source(kPrelude + code);
  int number = 1;
  for (std::string line; std::getline(source, line); ++number) {
    if (line.ends_with("// refused")) expected.insert(number);
  }
  std::set<int> refused;
  std::istringstream output(outcome.output);
  for (std::string line; std::getline(output, line);) {
    if (line.find("error: ") == std::string::npos) continue;
    EXPECT_NE(line.find(message), std::string::npos) << line;
    const std::string file = "file0.cc:";
    refused.insert(std::stoi(line.substr(line.find(file) + file.size())));
  }
  EXPECT_EQ(refused, expected) << outcome.output;
}

TEST(PackedMembers, ThatCanPointToTheHeapAreRefused) {
  expect_refusals(R"(
    struct [[gnu::packed]] Raw { char tag; Node* node; };                       // refused
    struct [[gnu::packed]] First { Node* node; char tag; };                     // refused
    struct Inner { Node* node; };
    struct Outer { long id; char tag; [[gnu::packed]] Inner inner; };           // refused
    struct [[gnu::packed]] Untyped { char tag; void* node; };                   // refused
    #pragma pack(push, 4)
    struct Managed { int tag; Ptr<Node> node; };                                // refused
    #pragma pack(pop)
    struct [[gnu::packed, gnu::aligned(8)]] Aligned { Node* node; char tag; int count; };
    struct [[gnu::packed]] Header { char tag; const char* name; short* lengths; };
    void f(Raw& raw, First& first, Outer& outer, Untyped& untyped, Aligned& aligned, Header& header) {
      raw.node = first.node = outer.inner.node = aligned.node = make_node();
      untyped.node = make_node();
      make<Managed>()->node = make_node();
      header.name = "name";
      header.lengths = nullptr;
    })",
                  "is packed and can point to the heap");
}

TEST(PackedMembers, ThatPointToATypeMadeElsewhereAreCaughtByTheLinker) {
  const std::string packed = R"(struct Node;
    struct __attribute__((packed)) Entry { char tag; struct Node* node; };
    void set(struct Entry* entry, struct Node* node) { entry->node = node; })";
  for (const Source& user : {Source(packed), c_source(packed)}) {
    const Outcome outcome = build_module({user, kPrelude});
    EXPECT_FALSE(outcome.succeeded);
    EXPECT_TRUE(outcome.mentions("a packed member points to the heap type Node; align it"))
        << outcome.output;
    EXPECT_TRUE(outcome.mentions(user.is_c ? "file0.c:2" : "file0.cc:2")) << outcome.output;
  }
}

TEST(AddressesInIntegers, ThatNoCollectorRecognisesAreRefused) {
  expect_refusals(R"(
    struct XorLink { Word both; };
    void join(XorLink& link, Node* a, Node* b) { link.both = Word(a) ^ Word(b); }     // refused
    Node* other(XorLink& link, Node* a) { return (Node*)(link.both ^ Word(a)); }      // refused

    std::atomic<Word> top;
    void push(Node* node, Word version) { top = Word(node) | version << 48; }
    Node* peek() { return (Node*)(top.load() & 0xffff'ffff'ffff); }                   // refused

    Word base;
    unsigned compress(Node* node) { return unsigned(Word(node) - base); }             // refused
    Node* expand(unsigned handle) { return (Node*)(base + handle); }
    unsigned handle;
    Node* round_trip() { handle = compress(make_node()); return expand(handle); }

    Word shifted;
    void keep(Node* node) { shifted = Word(node) << 16; }                             // refused
    Node* fetch() { return (Node*)(shifted >> 16); }                                  // refused
    )",
                  "is kept in a form that no collector recognises");
}

TEST(AddressesInIntegers, OnTheHeapAreRefused) {
  expect_refusals(R"(
    Word box(Node* node) { return Word(node) | 1; }
    Node* unbox(Word value) { return (Node*)(value & ~Word{7}); }

    struct Pair { Word first; Word length; std::atomic<Word> next; };
    Node* f(Word* stack) {
      Pair* pair = make<Pair>();
      pair->first = box(make_node());                                                 // refused
      pair->length = 3;
      pair->next.store(Word(make_node()));                                            // refused
      stack = make_array<Word>(8);
      stack[1] = box(make_node());                                                    // refused
      return unbox(pair->length ? pair->first : pair->next.load() ? pair->next.load() : stack[1]);
    })",
                  "is stored as a number in a heap object");
}

TEST(AddressesInIntegers, ThatStayWholeOrNeverComeBackAreAllowed) {
  expect_refusals(R"(
    struct Entry { Word hash; Word identity; unsigned bucket; };
    void index(Node* node) {
      const Word hash = (Word(node) >> 4) ^ (Word(node) >> 20);
      make<Entry>(hash, Word(node), unsigned(hash));
    }
    Word tagged;
    void flag(Node* node) { tagged = Word(node) | 1; tagged ^= 2; }
    Node* untag() { return (tagged & 3) >> 1 ? nullptr : (Node*)(tagged & ~Word{3}); }
    Node* align(Node* node, Word to) { return (Node*)((Word(node) + to - 1) / to * to); }
    Node* align(Node* node) { return (Node*)((Word(node) + 63) & -64); }
    )",
                  "");
}

}  // namespace
}  // namespace stw::testing
