// Sockets that park the goroutine on epoll instead of blocking its thread.
// Errors are thrown as std::system_error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace stw::net {

// One goroutine may read or accept while another writes. Any goroutine may close.
class Socket {
 public:
  Socket() = default;
  // Takes over any descriptor that epoll accepts, and makes it non-blocking.
  explicit Socket(int descriptor);
  Socket(Socket&& other) noexcept : poll_(std::exchange(other.poll_, nullptr)) {}
  Socket& operator=(Socket other) noexcept {
    std::swap(poll_, other.poll_);
    return *this;
  }
  ~Socket();

  // Waits for at least one byte. Returns 0 at the end of the stream.
  std::size_t read(void* buffer, std::size_t bytes) const;
  // Returns false if the stream ends first.
  bool read_exactly(void* buffer, std::size_t bytes) const;
  // Writes everything.
  void write(const void* buffer, std::size_t bytes) const;
  Socket accept() const;
  // Calls that are waiting, and later ones, throw with EBADF.
  void close() const;

  std::uint16_t port() const;

 private:
  friend Socket connect(std::uint16_t port);

  void* poll_ = nullptr;
};

// TCP on 127.0.0.1, with Nagle's algorithm off. Port 0 picks a free one.
Socket listen(std::uint16_t port = 0);
Socket connect(std::uint16_t port);

}  // namespace stw::net
