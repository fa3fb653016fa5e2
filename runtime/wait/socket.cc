#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stwlab/net.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <mutex>
#include <system_error>

#include "runtime/scheduler/poller.h"

namespace stw::net {
namespace {

using rt::PollEntry;

rt::SpinLock free_lock;
rt::Pool free_entries;
rt::Pool::Cache free_cache;  // under free_lock

[[noreturn]] void throw_error(int error, const char* action) {
  throw std::system_error(error, std::generic_category(), action);
}

// Opaque, since the goroutine may have changed threads since errno's address was last taken.
[[gnu::noipa]] int last_error() { return errno; }

PollEntry* new_entry() {
  {
    const rt::Region region;
    const std::lock_guard guard(free_lock);
    if (void* entry = free_entries.take(free_cache)) return static_cast<PollEntry*>(entry);
  }
  return new PollEntry{};
}

// Applies `change` under the lock. Then closes the descriptor, and frees the entry, once each has
// no user left.
template <class Change>
void update(PollEntry& entry, Change change) {
  const rt::Region region;
  std::unique_lock guard(entry.lock);
  const bool was_open = !entry.closed || entry.calls != 0;
  change();
  const bool closes = was_open && entry.closed && entry.calls == 0;
  const bool frees = entry.abandoned && entry.calls == 0;
  const int descriptor = entry.descriptor;
  guard.unlock();
  if (closes) {
    rt::unwatch(descriptor);
    ::close(descriptor);
  }
  if (frees) {
    const std::lock_guard free_guard(free_lock);
    free_entries.give(free_cache, &entry);
  }
}

void shut(PollEntry& entry, bool abandon) {
  const rt::Region region;
  rt::GoroutineList woken;
  update(entry, [&] {
    entry.closed = true;
    entry.abandoned = abandon;
    take_waiters(entry, rt::kRead, woken);
    take_waiters(entry, rt::kWrite, woken);
  });
  resume_waiters(nullptr, woken);
}

// One call on a socket. It keeps the descriptor's number from being reused under it.
class Call {
 public:
  Call(void* entry, const char* action) : entry_(static_cast<PollEntry*>(entry)), action_(action) {
    if (entry_ == nullptr) throw_error(EBADF, action);
    bool open = false;
    update(*entry_, [&] {
      open = !entry_->closed;
      if (open) ++entry_->calls;
    });
    if (!open) throw_error(EBADF, action);
  }
  ~Call() {
    update(*entry_, [&] { --entry_->calls; });
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  int descriptor() const { return entry_->descriptor; }

  void await(rt::Direction direction) const {
    if (!await_ready(*entry_, direction)) throw_error(EBADF, action_);
  }

  // Repeats a syscall on the descriptor until it would not block.
  template <class Syscall>
  long complete(rt::Direction direction, Syscall syscall) const {
    for (;;) {
      const long result = blocking([&]() -> long {
        const long count = syscall(descriptor());
        return count < 0 ? -errno : count;
      });
      if (result >= 0) return result;
      if (result == -EAGAIN) {
        await(direction);
      } else if (result != -EINTR && result != -ECONNABORTED) {
        throw_error(static_cast<int>(-result), action_);
      }
    }
  }

 private:
  PollEntry* entry_;
  const char* action_;
};

// A pipe has no MSG_NOSIGNAL. Its SIGPIPE goes to the thread that wrote, which takes it here.
ssize_t write_without_signal(int descriptor, const void* buffer, std::size_t bytes) {
  sigset_t broken_pipe;
  sigset_t before;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
  const ssize_t count = ::write(descriptor, buffer, bytes);
  const int error = errno;
  // The reader may also go in the midst of a write, which then succeeds in part.
  constexpr timespec kAtOnce{};
  if (count != static_cast<ssize_t>(bytes)) sigtimedwait(&broken_pipe, nullptr, &kAtOnce);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  errno = error;
  return count;
}

sockaddr_in loopback(std::uint16_t port) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(port);
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  return address;
}

// Accepted sockets inherit the options.
int open_tcp() {
  const int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (descriptor < 0) throw_error(last_error(), "socket");
  const int on = 1;
  setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  return descriptor;
}

}  // namespace

Socket::Socket(int descriptor) {
  rt::require_goroutine("opening a socket");
  PollEntry& entry = *new_entry();
  {
    const rt::Region region;
    const std::lock_guard guard(entry.lock);
    entry.descriptor = descriptor;
    entry.closed = false;
    entry.abandoned = false;
  }
  fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) | O_NONBLOCK);
  if (const int error = watch(entry); error != 0) {
    shut(entry, true);
    throw_error(error, "epoll_ctl");
  }
  poll_ = &entry;
}

Socket::~Socket() {
  if (poll_ != nullptr) shut(*static_cast<PollEntry*>(poll_), true);
}

void Socket::close() const {
  if (poll_ != nullptr) shut(*static_cast<PollEntry*>(poll_), false);
}

std::size_t Socket::read(void* buffer, std::size_t bytes) const {
  return Call(poll_, "read").complete(rt::kRead, [&](int descriptor) {
    const ssize_t count = recv(descriptor, buffer, bytes, 0);
    return count < 0 && errno == ENOTSOCK ? ::read(descriptor, buffer, bytes) : count;
  });
}

bool Socket::read_exactly(void* buffer, std::size_t bytes) const {
  for (std::size_t done = 0; done < bytes;) {
    const std::size_t count = read(static_cast<char*>(buffer) + done, bytes - done);
    if (count == 0) return false;
    done += count;
  }
  return true;
}

void Socket::write(const void* buffer, std::size_t bytes) const {
  const Call call(poll_, "write");
  for (std::size_t done = 0; done < bytes;) {
    done += call.complete(rt::kWrite, [&](int descriptor) {
      const char* rest = static_cast<const char*>(buffer) + done;
      // A peer that has gone is an error here, not a SIGPIPE.
      const ssize_t count = send(descriptor, rest, bytes - done, MSG_NOSIGNAL);
      return count < 0 && errno == ENOTSOCK ? write_without_signal(descriptor, rest, bytes - done)
                                            : count;
    });
  }
}

Socket Socket::accept() const {
  return Socket(static_cast<int>(Call(poll_, "accept").complete(rt::kRead, [](int descriptor) {
    return accept4(descriptor, nullptr, nullptr, SOCK_CLOEXEC);
  })));
}

std::uint16_t Socket::port() const {
  sockaddr_in address{};
  socklen_t length = sizeof address;
  const Call call(poll_, "getsockname");
  if (getsockname(call.descriptor(), reinterpret_cast<sockaddr*>(&address), &length) != 0) {
    throw_error(last_error(), "getsockname");
  }
  return ntohs(address.sin_port);
}

Socket listen(std::uint16_t port) {
  const int descriptor = open_tcp();
  Socket listener(descriptor);
  const sockaddr_in address = loopback(port);
  if (bind(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      ::listen(descriptor, SOMAXCONN) != 0) {
    throw_error(last_error(), "listen");
  }
  return listener;
}

Socket connect(std::uint16_t port) {
  Socket connection(open_tcp());
  const sockaddr_in address = loopback(port);
  // Asking again gives the outcome of the attempt that is in progress.
  Call(connection.poll_, "connect").complete(rt::kWrite, [&](int descriptor) {
    const int result =
        ::connect(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof address);
    if (result != 0 && (errno == EINPROGRESS || errno == EALREADY)) errno = EAGAIN;
    return result;
  });
  return connection;
}

}  // namespace stw::net
