// Random programs run on the real heap and on a model of it. RC_PARAMS="seed=N" picks others.
#include <rapidcheck.h>

#include <array>
#include <cstdlib>
#include <set>

#include "tests/gc/heap_test.h"

namespace stw::test {
namespace {

// An object is an array of these. Each names the object, so that any overlap shows.
struct Field {
  gc::Ptr<Field> target;
  std::size_t owner = 0;
};

// An operation and three operands, each taken modulo what it selects from.
using Step = std::array<std::uint16_t, 4>;

class Machine {
 public:
  void execute(const Step& step) {
    const auto [operation, a, b, c] = step;
    const std::size_t first = a % kRegisters;
    const std::size_t second = b % kRegisters;
    const std::size_t id = ids_[first];
    const std::size_t field = id == kNull ? 0 : c % objects_[id].size();
    switch (operation % 16) {
      case 0: compare_after_collecting(); break;
      // Lets the heap start, or go on with, a cycle of its own.
      case 1: churn(48 + b % 512, c * 8); break;
      case 2: set(first, nullptr, kNull); break;
      case 3:
      case 4:
      case 5:
        if (id != kNull) set(second, registers_[first][field].target, objects_[id][field]);
        break;
      case 6:
      case 7:
      case 8:
      case 9: allocate(first, 1 + c % (b % 8 == 0 ? 5000 : 6)); break;
      default:
        if (id == kNull) break;
        registers_[first][field].target = registers_[second];
        objects_[id][field] = ids_[second];
    }
  }

  // Everything that the model reaches is there and unchanged, and counted as live.
  void compare_after_collecting() {
    const std::uint64_t live = live_after_collecting();
    std::uint64_t reachable = 0;
    std::set<std::size_t> seen;
    std::vector<std::pair<const Field*, std::size_t>> pending;
    for (std::size_t i = 0; i < kRegisters; ++i) pending.emplace_back(registers_[i], ids_[i]);
    while (!pending.empty()) {
      const auto [object, id] = pending.back();
      pending.pop_back();
      RC_ASSERT((object == nullptr) == (id == kNull));
      if (id == kNull) continue;
      RC_ASSERT(object->owner == id);
      if (!seen.insert(id).second) continue;
      reachable += objects_[id].size() * sizeof(Field);
      for (std::size_t i = 0; i < objects_[id].size(); ++i) {
        if (object[i].owner != id) RC_FAIL("an object was overwritten");
        if (object[i].target == nullptr && objects_[id][i] == kNull) continue;
        pending.emplace_back(object[i].target, objects_[id][i]);
      }
    }
    RC_ASSERT(live >= reachable);
  }

 private:
  static constexpr std::size_t kRegisters = 6;
  static constexpr std::size_t kNull = 0;

  void set(std::size_t index, Field* object, std::size_t id) {
    registers_[index] = object;
    ids_[index] = id;
  }

  void allocate(std::size_t index, std::size_t fields) {
    Field* object = gc::make_array<Field>(fields);
    std::for_each(object, object + fields, [&](Field& field) { field.owner = objects_.size(); });
    set(index, object, objects_.size());
    objects_.emplace_back(fields, kNull);
  }

  std::array<Field*, kRegisters> registers_{};
  // The model: each object is a list of the ids that its fields point to.
  std::array<std::size_t, kRegisters> ids_{};
  std::vector<std::vector<std::size_t>> objects_{1};
};

STW_TEST_SUITE(Model, .policies = {"adaptive"}, .procs = {1, 2}, .collectors = kFreeingCollectors);

TEST_P(Model, AgreesWithTheHeap) {
  setenv("RC_PARAMS", "seed=1 max_size=400", /*overwrite=*/0);
  config.verify_heap = true;
  config.heap_limit = 3 * kMiB;
  // RapidCheck keeps its context in thread-local storage, so the goroutine must stay on its thread.
  config.time_slice = 1h;
  run([] {
    const auto step = rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<Step>());
    EXPECT_TRUE(rc::check([&] {
      Machine machine;
      for (const Step& each : *rc::gen::container<std::vector<Step>>(step)) machine.execute(each);
      machine.compare_after_collecting();
    }));
    // Nothing is left of all those programs, but for what a stale word or two points to.
    EXPECT_LT(live_after_collecting(), kMiB);
  });
}

}  // namespace
}  // namespace stw::test
