// Stores that bypass Ptr's assignment must not hide an object from concurrent marking. Each test
// takes lists out of their only slots while marking is on, and the heap check looks for them.
#include "tests/gc/hiding.h"
#include "tests/plugin/erasers.h"

namespace stw::test {
namespace {

class Overwriting : public Hiding {
 protected:
  // The slots are on the stack of another goroutine, which is parked.
  template <class T, class Put, class Take>
  void take_from_other_stack(Put put, Take take) {
    run([=] {
      const Chan<T*> lent;
      go([&] {
        std::array<T, kLists> own{};
        lent.send(own.data());
        lent.recv();
      });
      T* slots = lent.recv().value_or(nullptr);
      hide_from_marker([=](std::size_t i, Link* list) { put(slots[i], list); },
                       [=](std::size_t i) { return take(slots[i]); });
      lent.close();
    });
  }

  // The same, for a T that converts to and from a Link*.
  template <class T, class Erase>
  void erase_on_other_stack(Erase erase) {
    take_from_other_stack<T>([](T& slot, Link* list) { slot = list; },
                             [=](T& slot) {
                               auto* list = static_cast<Link*>(slot);
                               erase(slot);
                               return list;
                             });
  }

  void erase_on_heap(void (*erase)(void* target, std::size_t bytes)) {
    run([=] {
      auto* holders = gc::make_array<Link>(kLists);
      hide_from_marker([=](std::size_t i, Link* list) { holders[i].next = list; },
                       [=](std::size_t i) {
                         Link* list = holders[i].next;
                         erase(&holders[i], sizeof(Link));
                         return list;
                       });
    });
  }
};
STW_INSTANTIATE(Overwriting, .policies = {"none"}, .procs = {1}, .collectors = {"concurrent"});

TEST_P(Overwriting, APointerInAnotherFileLosesNothing) {
  erase_on_other_stack<Link*>([](Link*& slot) { erase_pointer(&slot); });
}

TEST_P(Overwriting, AStructInAnotherFileLosesNothing) {
  take_from_other_stack<Slot>([](Slot& slot, Link* list) { slot.list = list; },
                              [](Slot& slot) {
                                Link* list = slot.list;
                                erase_struct(&slot);
                                return list;
                              });
}

TEST_P(Overwriting, AVoidPointerLosesNothing) {
  erase_on_other_stack<void*>([](void*& slot) { erase_untyped(&slot); });
}

TEST_P(Overwriting, AnAtomicByStoreLosesNothing) {
  erase_on_other_stack<std::atomic<Link*>>(erase_with_store);
}

TEST_P(Overwriting, AnAtomicByExchangeLosesNothing) {
  erase_on_other_stack<std::atomic<Link*>>(erase_with_exchange);
}

TEST_P(Overwriting, AnAtomicByCompareExchangeLosesNothing) {
  erase_on_other_stack<std::atomic<Link*>>(erase_with_compare_exchange);
}

TEST_P(Overwriting, ATaggedIntegerLosesNothing) {
  struct Tagged {
    std::uintptr_t bits;
  };
  take_from_other_stack<Tagged>(
      [](Tagged& slot, Link* list) { slot.bits = reinterpret_cast<std::uintptr_t>(list) | 1; },
      [](Tagged& slot) {
        auto* list = reinterpret_cast<Link*>(slot.bits & ~std::uintptr_t{1});
        slot.bits = 0;
        return list;
      });
}

TEST_P(Overwriting, APtrByMemsetLosesNothing) { erase_on_heap(erase_with_memset); }
TEST_P(Overwriting, APtrByMemcpyLosesNothing) { erase_on_heap(erase_with_memcpy); }
TEST_P(Overwriting, APtrByMemmoveLosesNothing) { erase_on_heap(erase_with_memmove); }

TEST_P(Overwriting, APtrByAnInlinedMemcpyLosesNothing) {
  erase_on_heap([](void* target, std::size_t) { erase_word(target); });
}

TEST_P(Overwriting, APtrAsCharactersLosesNothing) {
  erase_on_heap([](void* target, std::size_t bytes) {
    erase_as_characters(static_cast<char*>(target), bytes);
  });
}

}  // namespace
}  // namespace stw::test
