#pragma once

#include <stwlab/detail/attributes.h>
#include <stwlab/detail/function_ref.h>
#include <stwlab/detail/root_block.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

namespace stw {
namespace detail {

struct alignas(16) InlineClosure {
  std::byte bytes[48];
};

template <class F>
InlineClosure make_closure(F&& body) {
  InlineClosure closure{};
  ::new (closure.bytes) std::decay_t<F>(std::forward<F>(body));
  return closure;
}

template <class Body>
void call_closure(void* bytes) {
  (*std::launder(static_cast<Body*>(bytes)))();
}

template <class Body>
inline constexpr bool kFitsInline =
    kPlainBytes<Body> && sizeof(Body) <= sizeof(InlineClosure::bytes) &&
    std::alignment_of_v<Body> <= alignof(InlineClosure);

// Rounds up, and saturates.
template <class Rep, class Period>
std::chrono::nanoseconds to_nanoseconds(std::chrono::duration<Rep, Period> duration) {
  using std::chrono::nanoseconds;
  const bool fits = std::chrono::duration<long double>(duration) < nanoseconds::max();
  return fits ? std::chrono::ceil<nanoseconds>(duration) : nanoseconds::max();
}

void spawn(std::string_view name, void (*entry)(void*), const InlineClosure& closure);
void sleep_for(std::chrono::nanoseconds duration);
void call_blocking(FunctionRef<void()> call);

}  // namespace detail

// Starts `body` as a goroutine. Records and messages show the first 63 bytes of `name`.
template <class F>
void go(std::string_view name, F&& body) {
  using Body = std::decay_t<F>;
  if constexpr (detail::kFitsInline<Body>) {
    detail::spawn(name, detail::call_closure<Body>, detail::make_closure(std::forward<F>(body)));
  } else {
    // The body moves to the new stack, where it may change without a write barrier.
    go(name, [boxed = detail::make_box<Body>(std::forward<F>(body)).release()] {
      Body own = detail::unbox(boxed);
      own();
    });
  }
}

template <class F>
void go(F&& body) {
  go({}, std::forward<F>(body));
}

// Goes to the back of the global run queue.
void yield();

template <class Rep, class Period>
void sleep(std::chrono::duration<Rep, Period> duration) {
  detail::sleep_for(detail::to_nanoseconds(duration));
}

// Runs `call` as a syscall: no stop waits for it to end, no policy's signal interrupts it, and
// sysmon may hand its P on. It may use heap objects, but not allocate on the heap, assign to a Ptr,
// or use goroutines, channels or stw's locks.
template <class F>
decltype(auto) blocking(F&& call) {
  using Returned = std::invoke_result_t<F&>;
  if constexpr (std::is_void_v<Returned>) {
    detail::call_blocking([&] { call(); });
  } else if constexpr (std::is_reference_v<Returned>) {
    return static_cast<Returned>(*blocking([&] {
      auto&& result = call();
      return std::addressof(result);
    }));
  } else {
    std::optional<Returned> result;
    detail::call_blocking([&] { result.emplace(call()); });
    return Returned(std::move(*result));
  }
}

// Ends the run as failed. Callable from any thread while the run lasts.
[[noreturn]] void fail(std::string_view message);

std::uint64_t goroutine_id();
// The P that runs the caller at this moment, from 0 to procs() - 1.
int processor_id();
int procs();

}  // namespace stw
