#pragma once

#include <stwlab/detail/contents.h>
#include <stwlab/detail/root_block.h>
#include <stwlab/goroutine.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <new>
#include <optional>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <variant>

namespace stw {

class ChannelClosed : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

namespace detail {

struct Channel;

// One send or receive. While its goroutine is parked it is also the entry in the channel's queue.
struct ChannelOperation {
  Channel* channel = nullptr;  // null: the case that is taken when no other is ready
  void* element = nullptr;
  bool sends = false;
  bool delivered = false;  // false once it is over: the channel was closed
  void* waiter = nullptr;
  ChannelOperation* previous = nullptr;
  ChannelOperation* next = nullptr;
};

inline constexpr std::size_t kMaxSelectCases = 64;

Channel* open_channel(std::size_t element_bytes, std::size_t capacity, Contents contents,
                      void (*discard)(void* element));
void retain(Channel* channel) noexcept;
void release(Channel* channel) noexcept;
void send(Channel* channel, const void* element);
bool receive(Channel* channel, void* element);
void close(Channel* channel);
void close_after(Channel* channel, std::chrono::nanoseconds duration);
std::size_t size(Channel* channel);
std::size_t capacity(const Channel* channel);
std::size_t select(ChannelOperation* operations, std::size_t count);

// A value on its way through a channel: the value itself if it is plain bytes, else its box.
template <class T>
class Parcel {
 public:
  using Bytes = std::conditional_t<kPlainBytes<T>, T, T*>;

  Parcel() = default;
  explicit Parcel(T&& value) : full_(true) {
    if constexpr (kPlainBytes<T>) {
      ::new (bytes_) T(value);
    } else {
      ::new (bytes_) T*(make_box<T>(std::move(value)).release());
    }
  }
  Parcel(const Parcel&) = delete;
  Parcel& operator=(const Parcel&) = delete;
  ~Parcel() {
    if (full_) discard(bytes_);
  }

  void* bytes() { return bytes_; }
  void sent() { full_ = false; }

  std::optional<T> open(bool delivered) {
    if (!delivered) return std::nullopt;
    Bytes& content = *std::launder(reinterpret_cast<Bytes*>(bytes_));
    if constexpr (kPlainBytes<T>) {
      return content;
    } else {
      return unbox(content);
    }
  }

  static void discard([[maybe_unused]] void* bytes) {
    if constexpr (!kPlainBytes<T>) RootBlockDeleter<T>()(*static_cast<T**>(bytes));
  }

  static constexpr std::size_t kValueBytes = sizeof(std::array<Bytes, 1>);
  static constexpr Contents kContents =
      !kPlainBytes<T> || kValueBytes < sizeof(void*) || std::is_floating_point_v<T>
          ? Contents::kNoPointers
      : std::is_integral_v<T> ? Contents::kIntegers
                              : Contents::kPointers;
  // A collector reads whole words, so each value that it may scan starts on one.
  static constexpr std::size_t kUnit = kContents == Contents::kPointers ? sizeof(void*) : 1;
  static constexpr std::size_t kBytes = (kValueBytes + kUnit - 1) / kUnit * kUnit;

 private:
  alignas(Bytes) alignas(void*) std::byte bytes_[kBytes];
  bool full_ = false;
};

}  // namespace detail

// A handle: its copies are the same channel, which lives as long as any of them.
template <class T>
class Chan {
 public:
  explicit Chan(std::size_t capacity = 0)
      : channel_(
            detail::open_channel(Parcel::kBytes, capacity, Parcel::kContents, Parcel::discard)) {}
  Chan(const Chan& other) noexcept : channel_(other.channel_) { detail::retain(channel_); }
  Chan(Chan&& other) noexcept : channel_(std::exchange(other.channel_, nullptr)) {}
  Chan& operator=(Chan other) noexcept {
    std::swap(channel_, other.channel_);
    return *this;
  }
  ~Chan() {
    if (channel_ != nullptr) detail::release(channel_);
  }

  // Throws ChannelClosed.
  void send(T value) const {
    Parcel parcel(std::move(value));
    detail::send(channel_, parcel.bytes());
    parcel.sent();
  }

  // Empty once the channel is closed and drained.
  std::optional<T> recv() const {
    Parcel parcel;
    return parcel.open(detail::receive(channel_, parcel.bytes()));
  }

  // Throws ChannelClosed the second time.
  void close() const { detail::close(channel_); }

  std::size_t size() const { return detail::size(channel_); }
  std::size_t capacity() const { return detail::capacity(channel_); }

  // For the cases of select().
  detail::Channel* channel() const { return channel_; }

 private:
  using Parcel = detail::Parcel<T>;

  detail::Channel* channel_;
};

namespace detail {

template <class T, class F>
struct ReceiveCase {
  ChannelOperation operation() { return {.channel = channel, .element = parcel.bytes()}; }
  void finish(bool delivered) { handler(parcel.open(delivered)); }

  Channel* channel;
  F handler;
  Parcel<T> parcel;
};

template <class T, class F>
struct SendCase {
  ChannelOperation operation() {
    return {.channel = channel, .element = parcel.bytes(), .sends = true};
  }
  void finish(bool /*delivered*/) {
    parcel.sent();
    handler();
  }

  Channel* channel;
  F handler;
  Parcel<T> parcel;
};

template <class F>
struct OtherwiseCase {
  static ChannelOperation operation() { return {}; }
  void finish(bool /*delivered*/) { handler(); }

  F handler;
};

}  // namespace detail

// `handler` takes a std::optional<T>, as recv() gives it.
template <class T, class F>
detail::ReceiveCase<T, F> on_recv(const Chan<T>& chan, F handler) {
  return {chan.channel(), std::move(handler), {}};
}

template <class T, class F>
detail::SendCase<T, F> on_send(const Chan<T>& chan, std::type_identity_t<T> value, F handler) {
  return {chan.channel(), std::move(handler), detail::Parcel<T>(std::move(value))};
}

template <class F>
detail::OtherwiseCase<F> otherwise(F handler) {
  return {std::move(handler)};
}

// Waits until a case is ready, picks one of the ready ones at random, runs its handler and returns
// its index. With an otherwise() case it does not wait.
template <class... Cases>
std::size_t select(Cases&&... cases) {
  static_assert(sizeof...(Cases) >= 1 && sizeof...(Cases) <= detail::kMaxSelectCases);
  std::array<detail::ChannelOperation, sizeof...(Cases)> operations{cases.operation()...};
  const std::size_t chosen = detail::select(operations.data(), operations.size());
  std::size_t index = 0;
  ((index++ == chosen ? cases.finish(operations[chosen].delivered) : void()), ...);
  return chosen;
}

// A channel that closes after `duration`: a time-out for select(). It costs nothing while nobody
// waits on it.
template <class Rep, class Period>
Chan<std::monostate> after(std::chrono::duration<Rep, Period> duration) {
  Chan<std::monostate> elapsed;
  detail::close_after(elapsed.channel(), detail::to_nanoseconds(duration));
  return elapsed;
}

}  // namespace stw
