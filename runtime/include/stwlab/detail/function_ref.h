#pragma once

#include <memory>
#include <type_traits>
#include <utility>

namespace stw::detail {

template <class Signature>
class FunctionRef;

// A borrowed callable. Unlike std::function it never allocates, so it is usable during a stop.
template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <class F, class = std::enable_if_t<!std::is_same_v<std::decay_t<F>, FunctionRef>>>
  FunctionRef(F&& callable)
      : callable_(const_cast<void*>(static_cast<const void*>(std::addressof(callable)))),
        call_([](void* erased, Args... args) -> Result {
          return (*static_cast<std::remove_reference_t<F>*>(erased))(std::forward<Args>(args)...);
        }) {}

  Result operator()(Args... args) const { return call_(callable_, std::forward<Args>(args)...); }

 private:
  void* callable_;
  Result (*call_)(void*, Args...);
};

}  // namespace stw::detail
