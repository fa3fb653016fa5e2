// Pointers to the heap that live in memory from malloc and operator new.
#include <any>
#include <coroutine>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <future>
#include <list>
#include <map>
#include <memory>
#include <memory_resource>
#include <random>
#include <thread>
#include <unordered_map>

#include "runtime/roots/malloc_roots.h"
#include "tests/gc/heap_test.h"

namespace stw::test {
namespace {

constexpr std::size_t kLists = 64;
constexpr std::size_t kLength = 20;

// Keeps a list in some way, and gives it back when it is called.
using Kept = std::function<Link*()>;

template <class Container>
Kept in_sequence(Link* list) {
  Container container;
  container.push_back(list);
  for (int i = 0; i < 100; ++i) container.push_back(nullptr);
  return [held = std::make_shared<Container>(std::move(container))]() -> Link* {
    return held->front();
  };
}

template <class Map>
Kept in_map(Link* list) {
  return [map = Map{{1, list}}]() -> Link* { return map.at(1); };
}

template <class Element>
Kept as_bytes_of(Link* list) {
  std::vector<Element> buffer(64);
  std::memcpy(buffer.data(), &list, sizeof(void*));
  return [buffer] {
    Link* kept = nullptr;
    std::memcpy(&kept, buffer.data(), sizeof(void*));
    return kept;
  };
}

struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    static std::suspend_always initial_suspend() { return {}; }
    static std::suspend_always final_suspend() noexcept { return {}; }
    void return_value(Link* list) { result = list; }
    static void unhandled_exception() { std::abort(); }

    Link* result = nullptr;
  };
  std::coroutine_handle<promise_type> handle;
};

Task give_back(Link* list) { co_return list; }

struct Base {
  long number = 0;
};
struct Derived : Base {
  Link* list = nullptr;
};

const std::map<std::string, Kept (*)(Link*)> kPlaces = {
    {"vector", in_sequence<std::vector<Link*>>},
    {"vector of Ptr", in_sequence<std::vector<gc::Ptr<Link>>>},
    {"deque", in_sequence<std::deque<Link*>>},
    {"list", in_sequence<std::list<gc::Ptr<Link>>>},
    {"pmr", in_sequence<std::pmr::vector<Link*>>},
    {"map", in_map<std::map<int, Link*>>},
    {"unordered_map", in_map<std::unordered_map<int, gc::Ptr<Link>>>},
    {"chars", as_bytes_of<char>},
    {"bytes", as_bytes_of<std::byte>},
    {"void*", as_bytes_of<void*>},
    {"max_align_t", as_bytes_of<std::max_align_t>},
    {"integers",
     [](Link* list) -> Kept {
       return [words = std::vector{reinterpret_cast<std::uintptr_t>(list)}] {
         return reinterpret_cast<Link*>(words[0]);
       };
     }},
    {"function",
     [](Link* list) -> Kept { return [held = std::array<Link*, 8>{list}] { return held[0]; }; }},
    {"any",
     [](Link* list) -> Kept {
       using Pair = std::pair<Link*, long>;
       return [held = std::any(Pair(list, 0))] { return std::any_cast<Pair>(held).first; };
     }},
    {"shared_ptr",
     [](Link* list) -> Kept { return [held = std::make_shared<Link*>(list)] { return *held; }; }},
    {"new, seen as its base",
     [](Link* list) -> Kept {
       Base* base = new Derived;
       static_cast<Derived*>(base)->list = list;
       return [base] { return std::unique_ptr<Derived>(static_cast<Derived*>(base))->list; };
     }},
    {"new[]",
     [](Link* list) -> Kept {
       using Pair = std::pair<std::string, Link*>;
       const std::shared_ptr<Pair[]> pairs = std::make_unique<Pair[]>(3);
       pairs[2].second = list;
       return [pairs] { return pairs[2].second; };
     }},
    {"future",
     [](Link* list) -> Kept {
       std::promise<Link*> promise;
       promise.set_value(list);
       return [future = promise.get_future().share()] { return future.get(); };
     }},
    {"exception",
     [](Link* list) -> Kept {
       return [thrown = std::make_exception_ptr(Derived{{}, list})]() -> Link* {
         try {
           std::rethrow_exception(thrown);
         } catch (const Derived& caught) {
           return caught.list;
         }
       };
     }},
    {"coroutine",
     [](Link* list) -> Kept {
       return [task = give_back(list)] {
         task.handle.resume();
         Link* result = task.handle.promise().result;
         task.handle.destroy();
         return result;
       };
     }},
    {"realloc, behind a header",
     [](Link* list) -> Kept {
       auto* header = static_cast<long*>(std::malloc(2 * sizeof(long)));
       std::memcpy(header + 1, &list, sizeof(void*));
       const std::shared_ptr<void> block(std::realloc(header, 200 * kKiB), std::free);
       return [block] { return static_cast<Link**>(block.get())[1]; };
     }},
    {"vector in a channel",
     [](Link* list) -> Kept {
       const Chan<std::vector<Link*>> channel(1);
       channel.send({list});
       return [channel] { return channel.recv().value_or(std::vector<Link*>(1))[0]; };
     }},
    {"bytes in a channel", [](Link* list) -> Kept {
       using Bytes = std::array<char, 11>;
       const Chan<Bytes> channel(2);
       Bytes bytes{};
       channel.send(bytes);
       std::memcpy(bytes.data(), &list, sizeof(void*));
       channel.send(bytes);
       return [channel] {
         channel.recv();
         Link* kept = nullptr;
         std::memcpy(&kept, channel.recv().value_or(Bytes{}).data(), sizeof(void*));
         return kept;
       };
     }}};

STW_TEST_SUITE(OffHeap, .policies = {"adaptive"}, .procs = {2}, .collectors = kFreeingCollectors);

TEST_P(OffHeap, KeepsObjectsUntilItIsFreed) {
  run([] {
    constexpr std::size_t kAllBytes = kLists * kLength * sizeof(Link);
    for (const auto& entry : kPlaces) {
      SCOPED_TRACE(entry.first);
      const std::uint64_t before = live_after_collecting();
      std::vector<Kept> kept;
      for (std::size_t i = 0; i < kLists; ++i) kept.push_back(entry.second(make_list(kLength)));
      EXPECT_GE(live_after_collecting(), kAllBytes);
      churn(sizeof(Link) - 1, 4 * kAllBytes);
      for (const Kept& each : kept) ASSERT_TRUE(is_whole_list(each(), kLength));
      kept.clear();
      EXPECT_LT(live_after_collecting(), before + kAllBytes / 2);
    }
  });
}

// Stops catch the goroutine inside memmove, realloc and both sorts, while a plain thread frees
// blocks that are large enough to be unmapped.
TEST_P(OffHeap, KeepsObjectsWhileBlocksMove) {
  std::atomic<bool> done{false};
  std::thread freeing([&] {
    while (!done) {
      keep(std::vector<Link*>(40 * kKiB).data());
      std::this_thread::sleep_for(50us);
    }
  });
  run([] {
    constexpr std::size_t kCount = 1000;
    constexpr int kCollections = kThreadSanitizer ? 30 : 150;
    std::atomic<int> collections{0};
    WaitGroup collector;
    collector.add(1);
    go([&] {
      for (; collections < kCollections; ++collections, sleep(100us)) gc::collect();
      collector.done();
    });
    for (std::mt19937 random; collections < kCollections;) {
      std::vector<Link*> links;
      Link** block = nullptr;
      for (std::size_t i = 0; i < kCount; ++i) {
        links.insert(links.begin(), gc::make<Link>(nullptr, i));
        block = static_cast<Link**>(std::realloc(block, (i + 1) * sizeof(void*)));
        block[i] = gc::make<Link>(nullptr, kCount - 1 - i);
      }
      std::shuffle(links.begin(), links.end(), random);
      std::stable_sort(links.begin(), links.end(),
                       [](Link* a, Link* b) { return a->value < b->value; });
      std::qsort(block, kCount, sizeof(void*), [](const void* a, const void* b) {
        return (*static_cast<Link* const*>(a))->value < (*static_cast<Link* const*>(b))->value ? -1
                                                                                               : 1;
      });
      churn(sizeof(Link) - 1, 4 * kCount * sizeof(Link));
      std::size_t wrong = 0;
      for (std::size_t i = 0; i < kCount; ++i)
        wrong += links[i]->value != i || block[i]->value != i ? 1 : 0;
      std::free(block);
      EXPECT_EQ(wrong, 0U);
    }
    collector.wait();
  });
  done = true;
  freeing.join();
}

template <class T>
bool is_root(const std::vector<T>& elements) {
  return rt::followed_bytes(elements.data()) != 0;
}

TEST(Blocks, AreRootsUnlessTheirTypeHoldsNoPointer) {
  struct Particle {
    double place[3];
    char tag[4];
    std::string name;
  };
  EXPECT_FALSE(is_root(std::vector<double>(9)));
  EXPECT_FALSE(is_root(std::vector<int>(9)));
  EXPECT_FALSE(is_root(std::vector<Particle>(9)));
  EXPECT_FALSE(is_root(std::vector<std::chrono::nanoseconds>(9)));
  EXPECT_FALSE(is_root(std::vector<std::vector<Link*>>(9)));
  EXPECT_TRUE(is_root(std::vector<double*>(9)));
  EXPECT_TRUE(is_root(std::vector<char>(9)));

  EXPECT_EQ(rt::followed_bytes(std::make_unique<Particle>().get()), 0U);
  EXPECT_EQ(rt::followed_bytes(std::make_unique<Particle[]>(3).get()), 0U);
  EXPECT_EQ(rt::followed_bytes(std::make_unique<Derived>().get()), sizeof(Derived));
  auto* numbers = static_cast<double*>(std::malloc(80));
  EXPECT_EQ(rt::followed_bytes(numbers = static_cast<double*>(std::realloc(numbers, 800))), 0U);
  std::free(numbers);
}

std::size_t bytes_of_malloc_roots() {
  std::size_t bytes = 0;
  rt::visit_malloc_roots([&](const void* begin, const void* end) {
    bytes += static_cast<const char*>(end) - static_cast<const char*>(begin);
  });
  return bytes;
}

TEST(Blocks, StopBeingRootsWhenALibraryFreesThem) {
  const std::size_t before = bytes_of_malloc_roots();
  try {
    throw std::array<char, 100 * kKiB>{};
  } catch (...) {
    EXPECT_GE(bytes_of_malloc_roots(), before + 100 * kKiB);
  }
  EXPECT_EQ(bytes_of_malloc_roots(), before);
}

double numbers[kMiB];

STW_TEST_SUITE(Scanning, .policies = {"prologue"}, .procs = {1}, .collectors = {"parallel"});

using Visit = void (*)(const rt::WorldStop&, rt::RangeVisitor);

std::size_t bytes_scanned(Visit visit) {
  std::size_t bytes = 0;
  rt::stop_the_world({}, [&](const rt::WorldStop& stop) {
    visit(stop, [&](const void* begin, const void* end) {
      bytes += static_cast<const char*>(end) - static_cast<const char*>(begin);
    });
  });
  return bytes;
}

TEST_P(Scanning, SkipsGlobalsThatHoldNoPointer) {
  run([] {
    keep(numbers);
    EXPECT_GT(bytes_scanned(rt::visit_globals), 0U);
    EXPECT_LT(bytes_scanned(rt::visit_globals), sizeof(numbers));
  });
}

TEST_P(Scanning, FollowsTheRootsThatAreLiveNow) {
  run([] {
    constexpr std::size_t kCount = 100'000;
    std::vector<gc::Root<Link>> roots(kCount);
    EXPECT_GE(bytes_scanned(rt::visit_root_blocks), kCount * sizeof(void*));
    const gc::Root<Link> last = std::move(roots.back());
    roots.clear();
    EXPECT_LT(bytes_scanned(rt::visit_root_blocks), kKiB);
  });
}

}  // namespace
}  // namespace stw::test
