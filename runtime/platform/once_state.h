#pragma once

#include <mutex>

namespace stw::rt {

// std::call_once passes its callable to pthread_once in two thread-locals. This carries them to
// whichever thread the goroutine is on at the end of the scope.
class OnceState {
 public:
  [[gnu::noipa]] OnceState() : callable_(std::__once_callable), call_(std::__once_call) {}
  [[gnu::noipa]] ~OnceState() {
    std::__once_callable = callable_;
    std::__once_call = call_;
  }
  OnceState(const OnceState&) = delete;
  OnceState& operator=(const OnceState&) = delete;

 private:
  void* callable_;
  void (*call_)();
};

}  // namespace stw::rt
