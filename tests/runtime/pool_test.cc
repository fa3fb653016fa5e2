#include "runtime/base/pool.h"

#include <gtest/gtest.h>

#include <array>
#include <set>
#include <thread>
#include <vector>

namespace stw::rt {
namespace {

struct Object {
  std::array<void*, 2> pool_links;
  int uses;
};

class Pools : public testing::Test {
 protected:
  static constexpr std::size_t kBatches = 10;

  void give_all(Pool::Cache& cache) {
    for (Object& object : objects) pool.give(cache, &object);
  }

  // Fails if one comes twice.
  std::size_t take_all(Pool::Cache& cache) {
    const std::size_t before = taken.size();
    while (void* object = pool.take(cache)) EXPECT_TRUE(taken.insert(object).second);
    return taken.size() - before;
  }

  Pool pool;
  Pool::Cache mine;
  Pool::Cache theirs;
  std::vector<Object> objects = std::vector<Object>(kBatches * Pool::kBatch);
  std::set<void*> taken;
};

TEST_F(Pools, ReuseTheLatestObjectFirst) {
  EXPECT_EQ(pool.take(mine), nullptr);
  give_all(mine);
  EXPECT_EQ(pool.take(mine), &objects.back());
}

TEST_F(Pools, ShareAllButTwoBatches) {
  give_all(mine);
  EXPECT_EQ(pool.batches(), kBatches - 2);
  EXPECT_EQ(take_all(theirs), (kBatches - 2) * Pool::kBatch);
  EXPECT_EQ(take_all(mine), 2U * Pool::kBatch);
}

TEST_F(Pools, RememberHowFewBatchesTheyHaveHad) {
  give_all(mine);
  EXPECT_EQ(pool.take_fewest_batches(), 0U);
  for (int i = 0; i < 3 * Pool::kBatch; ++i) taken.insert(pool.take(theirs));
  for (void* object : taken) pool.give(mine, object);
  EXPECT_EQ(pool.take_fewest_batches(), kBatches - 5);
  EXPECT_EQ(pool.take_fewest_batches(), kBatches - 2);
}

TEST_F(Pools, LoseNothingBetweenThreads) {
  give_all(mine);
  std::atomic<int> uses = 0;
  const auto churn = [&](Pool::Cache& cache) {
    std::vector<Object*> held;
    for (int round = 0; round < 2000; ++round) {
      while (held.size() < 5U * Pool::kBatch) {
        void* object = pool.take(cache);
        if (object == nullptr) break;
        held.push_back(static_cast<Object*>(object));
        ++held.back()->uses;
      }
      uses += static_cast<int>(held.size());
      for (Object* object : held) pool.give(cache, object);
      held.clear();
    }
  };
  {
    const std::jthread other(churn, std::ref(theirs));
    churn(mine);
  }
  for (const Object& object : objects) uses -= object.uses;
  EXPECT_EQ(uses, 0);
  EXPECT_EQ(take_all(mine) + take_all(theirs), objects.size());
}

}  // namespace
}  // namespace stw::rt
